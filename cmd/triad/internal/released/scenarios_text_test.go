package released

import (
	"strings"

	"triad/adapters/scripted"
)

var pipelineScenarios = []scenario{{
	tool: "tri_run", name: "rework", halted: true,
	config: `layers: [{id: plan, model: planner}, {id: draft, model: writer}, {id: review, model: judge, gate: {reworkTo: draft}}]`,
	models: map[string]script{
		"planner": say("a plan"),
		"writer":  when("too plain", say("second try"), say("first try")),
		"judge":   when("second try", passes, fails(issue("too plain", "", ""))),
	},
	arguments: object{"task": "写一行诗", "files": []string{"notes.txt"}, "outputFile": "out/poem.txt"},
	ends:      object{"verdict": "pass", "product": "second try", "rounds": 1.0},
}, {
	tool: "tri_run", name: "panel",
	config: `layers: [{id: draft, model: down, fallbackModelId: writer}, {id: review, models: [judge, second, down]}]`,
	models: map[string]script{
		"down": noBalance, "writer": say("a line"), "judge": passes, "second": fails(issue("it does not rhyme", "", "")),
	},
	arguments: object{"task": "write a line"},
	ends:      object{"verdict": "pass"},
}, {
	tool: "tri_run", name: "candidates",
	config: `layers: [{id: draft, models: [writer, rival]}, {id: judge, model: judge}]`,
	models: map[string]script{
		"writer": say("a dull line"), "rival": say("a bright line"),
		"judge": when("Several candidates", picks("a bright line", "a dull line"), passes),
	},
	arguments: object{"task": "write a line"},
	ends:      object{"verdict": "pass", "product": "a bright line"},
}, {
	tool: "tri_run", name: "route",
	config: `layers: [{id: route, model: planner, choices: [{model: writer, when: easy}, {model: strong, when: hard}]}, {id: draft, model: writer}]`,
	models: map[string]script{
		"planner": say(`{"reason": "it is hard", "choice": "strong"}`), "writer": say("a weak line"), "strong": say("a strong line"),
	},
	arguments: object{"task": "write a line", "layers": []string{"route", "draft"}},
	ends:      object{"verdict": "unreviewed", "product": "a strong line"},
}, {
	tool: "tri_run", name: "cut-off",
	config:    `layers: [{id: draft, model: writer}]`,
	models:    map[string]script{"writer": always(scripted.Reply{Text: "half a li", Truncated: true, Usage: usage})},
	arguments: object{"task": "write a line"},
	ends:      object{"verdict": "inconclusive"},
}, {
	tool: "tri_doctor", name: "all",
	models:    map[string]script{"writer": say("OK"), "strong": say("OK")},
	arguments: object{},
	ends:      object{"status": "done"},
}}

// picks chooses the better of two drafts, in whichever order they are shown.
func picks(better, worse string) script {
	return func(request scripted.Request) scripted.Reply {
		choice := "B"
		if strings.Index(request.Prompt(), better) < strings.Index(request.Prompt(), worse) {
			choice = "A"
		}
		return say(encode(object{"reason": "it is brighter", "choice": choice}))(request)
	}
}

var reviewScenarios = []scenario{{
	tool: "tri_review", name: "text", halted: true,
	models:    map[string]script{"judge": turns(say("Hard to say."), passes)},
	arguments: object{"content": "Two and two make four.", "reviewer": "judge"},
	ends:      object{"verdict": "pass"},
}, {
	tool: "tri_review", name: "segments",
	models:    map[string]script{"narrow": when("five", fails(issue("the sum is wrong", "", "")), passes)},
	arguments: object{"content": strings.Repeat("Two and two make four.\n", 120) + "Two and two make five.\n", "reviewer": "narrow"},
	ends:      object{"verdict": "fail"},
}, {
	tool: "tri_review", name: "files",
	models: map[string]script{
		"judge":  fails(issue("the word is broken", "word.txt", "broken")),
		"second": when("Another reviewer", fails(issue("the word is broken", "word.txt", "broken")), passes),
	},
	arguments: object{"files": []string{"word.txt", "check.sh"}, "task": "check the word", "reviewers": []string{"judge", "second"}},
	ends:      object{"verdict": "fail"},
}, {
	tool: "tri_review", name: "git", git: true,
	config:    `layers: [{id: draft, model: judge}, {id: review, model: judge}]`,
	models:    map[string]script{"judge": fails(issue("the word is broken", "word.txt", "broken"))},
	arguments: object{"git": "working"},
	ends:      object{"verdict": "fail"},
}}

package released

import (
	"maps"
	"slices"
	"strings"

	"triad/adapters/scripted"
)

// scenario is a call that TestFreeze has a release carry out.
type scenario struct {
	tool, name string
	// config holds the layers and roles. Endpoints, models and settings are added to it.
	config string
	models map[string]script
	// earlier is a call that is carried out first, and that becomes the prior.
	earlier, arguments object
	// ends holds the values that the finished run must have, which shows that the scenario does what it is for.
	ends    object
	carried []string
	// racing is for candidates of which one passes; halted also stops the run in each of the ways of halts.
	racing, halted, git bool
}

// project is the workspace of every scenario. No scenario may change notes.txt.
var project = tree{
	"AGENTS.md": {Text: "Keep every word in lower case.\n"},
	"word.txt":  {Text: "broken\n"},
	"notes.txt": {Text: "not to be changed\n"},
	"旧.sh":      {Text: "\ufeffecho old\r\necho unused", Executable: true},
	"check.sh":  {Text: "echo \"ran $WHEN\"\ngrep -q right word.txt || { echo \"word.txt says $(cat word.txt)\"; exit 1; }\n"},
}

// endpointOf spreads the models over the four wires. The others are on chat, which has the stored key.
var endpointOf = map[string]string{
	"planner": "messages", "strong": "messages", "rival": "generate", "explorer": "generate", "second": "responses", "tester": "responses",
}

func (sc scenario) configFile() string {
	text := `version: 1
endpoints:
  - {id: chat, baseUrl: "@URL@/v1"}
  - {id: messages, baseUrl: "@URL@/v1", protocol: anthropic}
  - {id: generate, baseUrl: "@URL@/v1beta", protocol: gemini}
  - {id: responses, baseUrl: "@URL@/v1", protocol: openai-responses}
settings: {inlineBytes: 100000, waitSeconds: 150, sandbox: {mode: "off", env: [WHEN]}}
models:
`
	caps := map[string]object{"plain": {"tools": false}, "narrow": {"chunkChars": 2000}, "visioner": {"vision": true}}
	for _, id := range slices.Sorted(maps.Keys(sc.models)) {
		model := object{"id": id, "model": id, "endpoint": "chat", "inputPrice": 1, "outputPrice": 2}
		if endpoint, ok := endpointOf[id]; ok {
			model["endpoint"] = endpoint
		}
		if caps[id] != nil {
			model["caps"] = caps[id]
		}
		text += "  - " + encode(model) + "\n"
	}
	return text + sc.config + "\n"
}

func (sc scenario) script(request scripted.Request) scripted.Reply {
	return sc.models[request.Model](request)
}

func scenarios() []scenario {
	return slices.Concat(pipelineScenarios, reviewScenarios, delegateScenarios, stageScenarios)
}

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

func delegation(more object) object {
	arguments := object{
		"role": "worker", "task": "mend the word", "acceptance": "word.txt says right",
		"files": []string{"word.txt"}, "commands": []string{"sh check.sh"},
	}
	maps.Copy(arguments, more)
	return arguments
}

func wholeFile(text string) script { return say("```\n" + text + "\n```") }

// writes has a worker change word.txt and then end as told.
func writes(text string, ending script) script {
	return turns(use(write("word.txt", text+"\n")), ending)
}

var delegateScenarios = []scenario{{
	tool: "team_delegate", name: "tools", halted: true,
	config: `roles: [{name: worker, modelId: worker}]`,
	// The judge is never called: a release that knew no default verifier must not gain one on a resume.
	models: map[string]script{"judge": passes, "worker": turns(
		use(read("word.txt"), tool("grep", object{"pattern": "broken"})),
		use(tool("edit", object{"path": "word.txt", "old": "broken", "new": "right"}), write("notes.txt", "not listed\n")),
		use(write("new/file.txt", "new\n"), tool("delete", object{"path": "旧.sh"})),
		say("The word is mended."),
	)},
	arguments: delegation(object{"files": []string{"word.txt", "new/file.txt", "旧.sh"}, "context": "it broke yesterday"}),
	ends:      object{"accepted": true, "changes": object{"applied": true, "files": []any{"new/file.txt", "word.txt", "旧.sh"}}},
}, {
	tool: "team_delegate", name: "whole-file",
	config:    `roles: [{name: worker, modelId: plain}]`,
	models:    map[string]script{"plain": wholeFile("right")},
	arguments: delegation(object{"apply": "never"}),
	ends:      object{"accepted": true, "changes": object{"applied": false}},
}, {
	tool: "team_delegate", name: "tools-refused",
	config: `roles: [{name: worker, modelId: worker}]`,
	models: map[string]script{"worker": func(request scripted.Request) scripted.Reply {
		if len(request.Tools) > 0 {
			return scripted.Reply{Status: 400, Body: `{"error": {"message": "worker does not support tools"}}`}
		}
		return wholeFile("right")(request)
	}},
	arguments: delegation(object{"commands": []string{"true"}}),
	ends:      object{"accepted": nil, "changes": object{"applied": false, "files": []any{"word.txt"}}},
}, {
	tool: "team_delegate", name: "retry-and-fallback",
	config: `roles: [{name: worker, modelId: plain, fallbackModelId: strong}]`,
	models: map[string]script{
		"plain":  when("was not accepted", wholeFile("worse"), wholeFile("wrong")),
		"strong": writes("right", say("The word is mended.")),
	},
	arguments: delegation(nil),
	ends:      object{"accepted": true, "attempts": []any{object{"modelId": "plain"}, object{"modelId": "plain"}, object{"modelId": "strong"}}},
}, {
	tool: "team_delegate", name: "verifier",
	config: `roles: [{name: worker, modelId: plain, verifierModelId: judge}]`,
	models: map[string]script{
		"plain": when("no shouting", wholeFile("right"), wholeFile("right!!!")),
		"judge": when("right!!!", fails(issue("no shouting", "", "")), passes),
	},
	arguments: delegation(nil),
	ends:      object{"accepted": true, "attempts": []any{object{}, object{}}},
}, {
	tool: "team_delegate", name: "candidates", racing: true,
	config:    `roles: [{name: worker, modelId: plain}]`,
	models:    map[string]script{"plain": wholeFile("right")},
	arguments: delegation(object{"candidates": 2, "commands": []string{"grep -q right word.txt"}}),
	ends:      object{"accepted": true},
}, {
	tool: "team_delegate", name: "rejected",
	config:    `roles: [{name: worker, modelId: plain}]`,
	models:    map[string]script{"plain": wholeFile("wrong")},
	arguments: delegation(nil),
	ends:      object{"accepted": false},
}, {
	tool: "team_delegate", name: "own-role",
	config:    `roles: [{name: poet, modelId: worker, system: You are a poet., toolAllow: [glob, write]}]`,
	models:    map[string]script{"worker": turns(use(tool("glob", object{"pattern": "*.txt"}), write("poem.txt", "rain\n")), say("It is written."))},
	arguments: object{"role": "poet", "task": "write a poem", "acceptance": "there is a poem"},
	ends:      object{"accepted": nil, "changes": object{"applied": false, "files": []any{"poem.txt"}}},
}}

const (
	stageRoles = `roles: [{name: explorer, modelId: explorer}, {name: worker, modelId: worker}, {name: tester, modelId: tester},
  {name: reviewer, modelId: reviewer}, {name: scribe, modelId: scribe}, {name: visioner, modelId: visioner}, {name: researcher, modelId: explorer}]`
	explored = "the word lives in word.txt"
	// mended is how the read tool shows the changed word.txt.
	mended = "1\tright"
	pixel  = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)

// team has a model for each role, with some of them replaced.
func team(own map[string]script) map[string]script {
	models := map[string]script{
		"visioner": use(report("done", "the picture is one green dot")),
		"explorer": use(report("done", explored)),
		"worker":   writes("right", use(report("done", "mended the word"))),
		"tester":   use(report("failed", "the word is still wrong")),
		"reviewer": use(report("clean", "nothing to mend")),
		"scribe":   turns(use(write("NEWS.md", "The word is right.\n")), use(report("done", "wrote the news"))),
	}
	maps.Copy(models, own)
	return models
}

func implementation(more object) object {
	arguments := object{
		"task": "mend the word", "prior": object{"rootPlan": "write right"}, "testCommands": []string{"sh check.sh"},
		"workTasks": []object{{"objective": "mend it", "files": []string{"word.txt"}}},
	}
	maps.Copy(arguments, more)
	return arguments
}

func stagesEnd(verdict string, canAccept, applied bool) object {
	return object{"result": object{"verdict": verdict, "canAccept": canAccept, "changes": object{"applied": applied}}}
}

var stageScenarios = []scenario{{
	tool: "agent_delegate", name: "worker", config: stageRoles,
	models: team(map[string]script{
		"worker": turns(use(write("word.txt", "right\n"), write("unlisted.txt", "not listed\n")), use(report("done", "mended the word"))),
	}),
	arguments: object{"role": "worker", "task": "mend the word", "files": []string{"word.txt"}, "constraints": []string{"be brief"}},
	ends:      stagesEnd("passed", false, false), carried: []string{mended},
}, {
	tool: "agent_delegate", name: "visioner", config: stageRoles, models: team(nil),
	arguments: object{"role": "visioner", "task": "say what this is", "visionInputs": []string{pixel, "it is small"}},
	ends:      stagesEnd("passed", true, false), carried: []string{"one green dot"},
}, {
	tool: "agent_orchestrate", name: "explore", config: stageRoles, models: team(nil),
	arguments: object{"task": "mend the word", "plan": []string{"explore", "research"}, "researchQuestions": []string{"which word is right?"}},
	ends:      stagesEnd("passed", true, false), carried: []string{explored},
}, {
	tool: "agent_orchestrate", name: "all-stages", config: stageRoles, halted: true,
	models:  team(map[string]script{"reviewer": turns(use(read("word.txt")), use(report("clean", "nothing to mend")))}),
	earlier: object{"task": "mend the word"},
	arguments: implementation(object{
		"plan": []string{"implement", "test", "review", "scribe"}, "scribeFiles": []string{"NEWS.md"}, "acceptanceCriteria": []string{"it says right"},
	}),
	ends: stagesEnd("passed", true, true), carried: []string{explored, mended},
}, {
	tool: "agent_orchestrate", name: "test-rework", config: stageRoles,
	models: team(map[string]script{"worker": when("was not accepted",
		use(write("word.txt", "right\n"), report("done", "mended the word")), use(write("word.txt", "wrong\n"), report("done", "changed the word")))}),
	arguments: implementation(object{"plan": []string{"implement", "test"}, "apply": "never"}),
	ends:      stagesEnd("passed", true, false), carried: []string{mended},
}, {
	tool: "agent_orchestrate", name: "review-rework", config: stageRoles,
	models: team(map[string]script{
		"worker": when("no shouting",
			use(write("word.txt", "right\n"), report("done", "mended the word")), use(write("word.txt", "right!!!\n"), report("done", "changed the word"))),
		"reviewer": when("+right!!!", use(report("findings", "it is loud", "no shouting")), use(report("clean", "nothing to mend"))),
	}),
	arguments: implementation(object{"plan": []string{"implement", "review"}, "testCommands": nil}),
	ends:      stagesEnd("passed", true, true), carried: []string{mended},
}}

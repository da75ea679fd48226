package released

import (
	"maps"

	"triad/adapters/scripted"
)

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
	models: map[string]script{"judge": passes, "worker": turns(
		use(read("word.txt"), tool("grep", object{"pattern": "broken"})),
		use(tool("edit", object{"path": "word.txt", "old": "broken", "new": "right"}), write("notes.txt", "not listed\n")),
		use(write("new/file.txt", "new\n"), tool("delete", object{"path": "旧.sh"})),
		say("The word is mended."),
	)},
	arguments: delegation(object{"files": []string{"word.txt", "new/file.txt", "旧.sh"}, "context": "it broke yesterday"}),
	ends:      object{"accepted": true, "changes": object{"applied": true, "files": []any{"new/file.txt", "word.txt", "旧.sh"}}},
}, {
	tool: "team_delegate", name: "tasks",
	config: `roles: [{name: worker, modelId: worker}]`,
	models: map[string]script{"judge": passes, "worker": when("add a file",
		turns(use(write("new.txt", "new\n")), say("The file is added.")), writes("right", say("The word is mended.")))},
	arguments: delegation(object{"tasks": []object{
		{"id": "word", "task": "mend the word"},
		{
			"task": "add a file", "files": []string{"new.txt"},
			"commands": []string{"test -f new.txt"}, "after": []string{"word"},
		},
	}}),
	ends: object{"accepted": true, "changes": object{"applied": true, "files": []any{"new.txt", "word.txt"}}},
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
	tool: "team_delegate", name: "context-full",
	config: `roles: [{name: worker, modelId: worker}]`,
	models: map[string]script{"worker": when("started afresh", say("The word is mended."), writes("right", always(scripted.Reply{
		Status: 400, Body: `{"error": {"code": "context_length_exceeded", "message": "The prompt is past the maximum context length."}}`,
	})))},
	arguments: delegation(nil),
	ends:      object{"accepted": true, "output": "The word is mended.", "attempts": []any{object{}}},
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
		"reviewer": reviews(use(report("clean", "nothing to mend")), passes),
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

// onlyRead leaves canAccept open, which was true in the first release for a run that changed and checked nothing.
var onlyRead = object{"result": object{"verdict": "passed", "changes": object{"applied": false}}}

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
	ends:      onlyRead, carried: []string{"one green dot"},
}, {
	tool: "agent_orchestrate", name: "explore", config: stageRoles, models: team(nil),
	arguments: object{"task": "mend the word", "plan": []string{"explore", "research"}, "researchQuestions": []string{"which word is right?"}},
	ends:      onlyRead, carried: []string{explored},
}, {
	tool: "agent_orchestrate", name: "all-stages", config: stageRoles, halted: true,
	models:  team(map[string]script{"reviewer": turns(use(read("word.txt")), reviews(use(report("clean", "nothing to mend")), passes))}),
	earlier: object{"task": "mend the word"},
	arguments: implementation(object{
		"plan": []string{"implement", "test", "review", "scribe"}, "scribeFiles": []string{"NEWS.md"}, "acceptanceCriteria": []string{"it says right"},
	}),
	ends: stagesEnd("passed", true, true), carried: []string{explored, mended},
}, {
	tool: "agent_orchestrate", name: "test-rework", config: stageRoles, byResumeFrom: true,
	models: team(map[string]script{"worker": when("was not accepted",
		use(write("word.txt", "right\n"), report("done", "mended the word")), use(write("word.txt", "wrong\n"), report("done", "changed the word")))}),
	arguments: implementation(object{"plan": []string{"implement", "test"}, "apply": "never"}),
	ends:      stagesEnd("passed", true, false), carried: []string{mended},
}, {
	tool: "agent_orchestrate", name: "needs-decision", config: stageRoles,
	models:    team(map[string]script{"worker": use(write("word.txt", "right\n"), report("needs_decision", "the notes must change too"))}),
	arguments: implementation(nil),
	ends:      stagesEnd("blocked", false, false), carried: []string{mended},
}, {
	tool: "agent_orchestrate", name: "review-rework", config: stageRoles,
	models: team(map[string]script{
		"worker": when("no shouting",
			use(write("word.txt", "right\n"), report("done", "mended the word")), use(write("word.txt", "right!!!\n"), report("done", "changed the word"))),
		"reviewer": when("right!!!",
			reviews(use(report("findings", "it is loud", "no shouting")), fails(issue("no shouting", "", ""))),
			reviews(use(report("clean", "nothing to mend")), passes)),
	}),
	arguments: implementation(object{"plan": []string{"implement", "review"}, "testCommands": nil}),
	ends:      stagesEnd("passed", true, true), carried: []string{mended},
}}

package released

import (
	"maps"
	"slices"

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
	// racing is for candidates of which one passes.
	racing bool
	// halted also stops the run in each of the ways that halts lists.
	halted bool
	// byResumeFrom resumes with that argument, and not with tri_job.
	byResumeFrom bool
	// git makes the workspace a repository with uncommitted changes.
	git bool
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
	if offers(request, "write_test") {
		return say("The project's check covers the task.")(request)
	}
	if checksAChange(request) && request.Model != "judge" && request.Model != "reviewer" {
		return passes(request) // a default verifier
	}
	return sc.models[request.Model](request)
}

func scenarios() []scenario {
	return slices.Concat(pipelineScenarios, reviewScenarios, delegateScenarios, stageScenarios)
}

func scenarioNamed(tool, name string) scenario {
	all := scenarios()
	return all[slices.IndexFunc(all, func(sc scenario) bool { return sc.tool == tool && sc.name == name })]
}

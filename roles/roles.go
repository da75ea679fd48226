// Package roles describes the seven built-in roles as data: what each is told, which tools it gets,
// whose evidence it receives and how it may end.
package roles

import (
	"embed"
	"slices"
	"strings"
)

// A prompt says what the job is and never how to call a tool or shape an answer, so that it also
// suits a model without tools.
//
//go:embed prompts/*.md
var prompts embed.FS

// Role is one kind of agent.
type Role struct {
	Name string `json:"Name"`
	// Stage is the role's name in a plan, and HandoffKey the key of its report in a handoff.
	Stage      string `json:"Stage"`
	HandoffKey string `json:"HandoffKey"`
	// Description tells a caller when to choose the role; Prompt tells the model how to play it.
	Description string `json:"Description"`
	Prompt      string `json:"Prompt"`
	// Receives names the earlier stages whose reports the role is shown.
	Receives []string `json:"Receives"`
	// Tools lacks report, which every role has in a stage.
	Tools []string `json:"Tools"`
	// Statuses are the ways in which the role may end, the good one first.
	Statuses []string `json:"Statuses"`
	// UsesMainModel says that, given no model of its own, the role takes the main one and not the worker's.
	UsesMainModel bool `json:"UsesMainModel"`
}

// All returns the built-in roles in the order of their stages. The caller may modify them.
func All() []Role {
	all := []Role{{
		Name: "visioner", Stage: "vision", HandoffKey: "vision", UsesMainModel: true,
		Description: "Describes screenshots, diagrams and other images for the roles that cannot see them.",
		Statuses:    []string{"done", "blocked"},
	}, {
		Name: "explorer", Stage: "explore", HandoffKey: "explore",
		Description: "Finds where and how the repository does something, with files and lines. Changes nothing.",
		Receives:    []string{"vision"},
		Tools:       readingAnd(),
		Statuses:    []string{"done", "blocked"},
	}, {
		Name: "researcher", Stage: "research", HandoffKey: "research",
		Description: "Answers a question from allowed web pages and the repository, with sources. Changes nothing.",
		Receives:    []string{"vision"},
		Tools:       readingAnd("fetch"),
		Statuses:    []string{"done", "blocked"},
	}, {
		Name: "worker", Stage: "implement", HandoffKey: "impl",
		Description: "Makes one bounded change in the files that it is given.",
		Receives:    []string{"vision", "explore", "research"},
		Tools:       readingAnd("edit", "write", "delete", "move", "replace", "check", "shell"),
		Statuses:    []string{"done", "blocked", "needs_decision", "failed"},
	}, {
		Name: "tester", Stage: "test", HandoffKey: "test",
		Description: "Diagnoses a failing command. triad runs the commands, and their exit codes alone decide.",
		Receives:    []string{"implement"},
		Tools:       readingAnd(),
		Statuses:    []string{"passed", "failed", "blocked"},
	}, {
		Name: "reviewer", Stage: "review", HandoffKey: "review", UsesMainModel: true,
		Description: "Looks for defects in the real diff, with the test results at hand. Changes nothing.",
		Receives:    []string{"implement", "test"},
		Tools:       readingAnd(),
		Statuses:    []string{"clean", "findings", "blocked"},
	}, {
		Name: "scribe", Stage: "scribe", HandoffKey: "scribe",
		Description: "Brings the documents that it is given up to date with what was done.",
		Receives:    []string{"vision", "explore", "research", "implement", "test", "review"},
		Tools:       readingAnd("edit", "write", "replace", "shell"),
		Statuses:    []string{"done", "blocked"},
	}}
	for i := range all {
		all[i].Prompt = prompt(all[i].Name)
	}
	return all
}

// ByName returns the built-in role of that name, in any letter case.
func ByName(name string) (Role, bool) {
	return find(name, func(r Role) string { return r.Name })
}

// ByStage returns the role that runs a stage, in any letter case.
func ByStage(stage string) (Role, bool) {
	return find(stage, func(r Role) string { return r.Stage })
}

// Custom returns a role of the user's own: the worker's tools and statuses, a general prompt and no stage.
func Custom(name string) Role {
	worker, _ := ByName("worker")
	return Role{
		Name:        name,
		Description: "A role from config.yaml. It can read, and change the files that it is given.",
		Prompt:      prompt("custom"),
		Tools:       worker.Tools,
		Statuses:    worker.Statuses,
	}
}

func find(wanted string, key func(Role) string) (Role, bool) {
	all := All()
	i := slices.IndexFunc(all, func(r Role) bool { return strings.EqualFold(key(r), strings.TrimSpace(wanted)) })
	if i < 0 {
		return Role{}, false
	}
	return all[i], true
}

func readingAnd(more ...string) []string {
	return append([]string{"read", "glob", "grep"}, more...)
}

func prompt(name string) string {
	text, _ := prompts.ReadFile("prompts/" + name + ".md") // embedded, so it cannot fail for a known name
	return strings.TrimSpace(string(text))
}

package e2e

import (
	"slices"
	"testing"

	"triad/adapters/scripted"
)

func TestInitKeepsTheModelThatAnsweredForADefault(t *testing.T) {
	t.Parallel()
	for name, served := range map[string][]string{"the small one": {"gemini-3.8-flash"}, "the next large one": {"gemini-3.1-pro-preview", "gemini-3.8-flash"}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, `endpoints: [{id: gemini, preset: gemini, baseUrl: "$URL"}]`, func(request scripted.Request) scripted.Reply {
				if !slices.Contains(served, request.Model) {
					return scripted.Reply{Status: 404}
				}
				return scripted.Reply{Text: `{"pass": true, "score": 9}`}
			})
			w.provider.SetModels(served...)
			triad := func(args ...string) string {
				out, err := w.command(binary, args...).CombinedOutput()
				if err != nil {
					t.Fatalf("%v: %v: %s", args, err, out)
				}
				return string(out)
			}
			w.contains(triad("init", "--vendor", "gemini", "--base-url", w.provider.URL), served[0]+" takes its place")
			w.contains(triad("run", "a task"), "verdict pass")
			triad("doctor")
		})
	}
}

package agent_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"triad/adapters/scripted"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/work/agent"
)

func TestAVerySmallLocalModelStartsInWholeFileModeUnlessTheUserSaysOtherwise(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		parameters int64
		caps       string
		tools      bool
	}{{1_711_376_384, "{}", false}, {1_711_376_384, "{tools: true}", true}, {7_615_616_512, "{}", true}, {0, "{}", true}} {
		w := newWorld(t, func(scripted.Request) scripted.Reply { return scripted.Reply{Text: "```python\n" + newCalc + "```"} })
		provider, err := url.Parse(w.provider.URL)
		w.must(err)
		routes := http.NewServeMux()
		routes.Handle("/v1/", httputil.NewSingleHostReverseProxy(provider))
		routes.HandleFunc("/api/show", func(out http.ResponseWriter, _ *http.Request) {
			fmt.Fprintf(out, `{"model_info": {"general.parameter_count": %d}}`, c.parameters)
		})
		ollama := httptest.NewServer(routes)
		t.Cleanup(ollama.Close)
		w.must(os.WriteFile(filepath.Join(w.home, "config.yaml"), fmt.Appendf(nil,
			"endpoints: [{id: ollama, preset: ollama, baseUrl: %s/v1}]\nmodels: [{id: cheap, endpoint: ollama, model: cheap, caps: %s}]\n", ollama.URL, c.caps), 0o600))
		_, err = w.run(t.Context(), agent.Job{ModelID: "cheap", Brief: "Mend add.", Tools: []string{"read", "write"}, May: workspace.Writable{Files: []string{"calc.py"}}})
		if w.must(err); (len(w.request(0).Tools) > 0) != c.tools {
			t.Errorf("%+v: offered %v", c, w.request(0).Tools)
		}
	}
}

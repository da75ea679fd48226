package released

import (
	"bufio"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"
)

// routes are the page's requests. RUN stands for a run's id.
var routes = []string{
	"GET /", "GET /api/runs", "GET /api/graph?run=RUN", "GET /api/box?run=RUN&key=/before", "GET /api/box?run=RUN&key=/attempt/0/worker/0",
	"GET /api/stats", "DELETE /api/key?endpoint=chat",
}

// pageCalls are the tools and actions that the page may send to /api/call.
var pageCalls = map[string][]string{
	"team_roles": {""},
	"tri_doctor": {""},
	"tri_job":    {"wait", "cancel", "resume", "apply", "undo"},
	"tri_config": {
		"show", "presets", "list-models", "set-endpoint", "remove-endpoint", "add-model", "update-model", "remove-model",
		"add-layer", "update-layer", "remove-layer", "move-layer", "set-role", "remove-role", "set-settings",
	},
}

func takeRoutes(t *testing.T, s subject) string {
	site, runID := s.open(t)
	page := site.servePage()
	var found facts
	// The page's statistics cover only the last days, so they need a run that passed today.
	site.answer(passes)
	site.run("", s.binary, "review", "--content", "a text", "--reviewer", "judge")
	// A call that lacks its other arguments is refused with status 200, and one that the page may not make with 403.
	for tool, actions := range pageCalls {
		for _, action := range actions {
			status, _ := site.request(page, "POST /api/call", encode(object{"tool": tool, "arguments": object{"action": action}}))
			found.add(strings.TrimSpace("POST /api/call "+tool+" "+action), status)
		}
	}
	for _, route := range routes {
		status, result := site.request(page, strings.Replace(route, "RUN", runID, 1), "")
		found.add(route, status)
		if result != nil {
			found.addFields(route+" result", result)
		}
	}
	return found.String()
}

// servePage starts the page on a free loopback port, and returns the address that it printed.
func (s *site) servePage() *url.URL {
	s.t.Helper()
	cmd := s.command(s.binary, "ui", "--no-open")
	out, err := cmd.StdoutPipe()
	must(s.t, err)
	must(s.t, cmd.Start())
	s.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	line, err := bufio.NewReader(out).ReadString('\n')
	must(s.t, err)
	address, err := url.Parse(strings.TrimSpace(line))
	must(s.t, err)
	return address
}

// request returns a route's status and, if it answers in JSON, its result.
func (s *site) request(page *url.URL, route, body string) (status string, result any) {
	s.t.Helper()
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, "http://"+page.Host+path, strings.NewReader(body))
	must(s.t, err)
	if token := page.Query().Get("token"); strings.HasPrefix(path, "/api/") {
		request.Header.Set("X-Triad-Token", token)
	} else {
		request.URL.RawQuery = "token=" + token
	}
	response, err := http.DefaultClient.Do(request)
	must(s.t, err)
	defer response.Body.Close()
	if response.Header.Get("Content-Type") == "application/json" {
		must(s.t, json.NewDecoder(response.Body).Decode(&result))
	}
	return response.Status, result
}

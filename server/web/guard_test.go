package web_test

import (
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"testing"

	"triad/adapters/scripted"
	"triad/server/web"
)

type headers = map[string]string

type response struct {
	status  int
	header  http.Header
	cookies []*http.Cookie
	body    string
}

func (w *world) fetch(method, path, body string, with headers) response {
	w.Helper()
	request, err := http.NewRequestWithContext(w.Context(), method, w.origin+path, strings.NewReader(body))
	w.must(err)
	for name, value := range with {
		request.Header.Set(name, value)
	}
	request.Host = with["Host"]
	reply, err := http.DefaultClient.Do(request)
	w.must(err)
	defer reply.Body.Close()
	data, err := io.ReadAll(reply.Body)
	w.must(err)
	return response{reply.StatusCode, reply.Header, reply.Cookies(), string(data)}
}

func (w *world) get(path string) response {
	return w.fetch(http.MethodGet, path, "", headers{"X-Triad-Token": w.token})
}

func (w *world) post(tool string, arguments object) response {
	return w.fetch(http.MethodPost, "/api/call", encode(object{"tool": tool, "arguments": arguments}), headers{"X-Triad-Token": w.token})
}

func (w *world) assets() []string {
	paths := []string{"/"}
	w.must(fs.WalkDir(os.DirFS("page"), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			paths = append(paths, "/"+path)
		}
		return err
	}))
	return paths
}

func TestEveryPathNeedsTheToken(t *testing.T) {
	t.Parallel()
	w, neighbour := newWorld(t, team, agreeable), newWorld(t, team, agreeable)
	paths := append(w.assets(), "/nothing", "/favicon.ico", "/api", "/api/runs", "/api/graph", "/api/box", "/api/stats", "/api/call", "/api/edit", "/api/key", "/api/keys")
	wrong := headers{"X-Triad-Token": neighbour.token, "Cookie": w.get("/?token=" + w.token).cookies[0].Name + "="}
	for _, path := range paths {
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete, http.MethodOptions} {
			if bare, other := w.fetch(method, path, "", nil), w.fetch(method, path+"?token="+neighbour.token, "", wrong); bare.status != 401 || other.status != 401 {
				t.Errorf("%s %s: %d without a token, %d with another page's", method, path, bare.status, other.status)
			}
		}
	}
}

func TestTheCookieOpensOnlyThePagesOwnFiles(t *testing.T) {
	t.Parallel()
	w := newWorld(t, team, agreeable)
	cookie := w.fetch(http.MethodGet, "/?token="+w.token, "", nil).cookies[0]
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteStrictMode || !strings.HasSuffix(w.origin, strings.TrimPrefix(cookie.Name, "triad-")) {
		t.Errorf("the cookie is %s", cookie)
	}
	with := headers{"Cookie": cookie.Name + "=" + cookie.Value, "X-Triad-Token": cookie.Value}
	for _, path := range w.assets() {
		got := w.fetch(http.MethodGet, path, "", with)
		policy := got.header.Get("Content-Security-Policy")
		w.contains(policy, "default-src 'none'", "script-src 'self';", "connect-src 'self';", "frame-ancestors 'none'", "trusted-types 'none'")
		if got.status != 200 || strings.Contains(got.body, w.token) || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: status %d, policy %q", path, got.status, policy)
		}
	}
	for _, path := range []string{"/api/runs", "/api/runs?token=" + w.token} {
		if got := w.fetch(http.MethodGet, path, "", with); got.status != 401 {
			t.Errorf("%s with the cookie: %d", path, got.status)
		}
	}
}

func TestHostAndOriginMustBeThePagesOwn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, team, agreeable)
	port := strings.TrimPrefix(w.origin, "http://127.0.0.1")
	for _, c := range []struct {
		host, origin string
		status       int
	}{
		{"127.0.0.1" + port, w.origin, 200},
		{"localhost" + port, "http://localhost" + port, 200},
		{"site.example" + port, "", 403},
		{"site.example" + port, "http://site.example" + port, 403},
		{"127.0.0.1:1", "", 403},
		{"127.0.0.1" + port, "http://site.example", 403},
		{"127.0.0.1" + port, "http://127.0.0.1:1", 403},
		{"127.0.0.1" + port, "null", 403},
	} {
		// Only the headers name these hosts; each request goes to the test's own page.
		if got := w.fetch(http.MethodGet, "/api/runs", "", headers{"X-Triad-Token": w.token, "Host": c.host, "Origin": c.origin}); got.status != c.status {
			t.Errorf("Host %q, Origin %q: %d, want %d", c.host, c.origin, got.status, c.status)
		}
	}
}

func (w *world) edit(edit object) response {
	return w.fetch(http.MethodPost, "/api/edit", encode(edit), headers{"X-Triad-Token": w.token})
}

func TestOnlyThePagesCallsAreAllowed(t *testing.T) {
	t.Parallel()
	w := newWorld(t, team, agreeable)
	before := w.config()
	for body, status := range map[string]int{
		`{"tool": "tri_run", "arguments": {"task": "x"}}`:                            403,
		`{"tool": "team_delegate", "arguments": {}}`:                                 403,
		`{"tool": "tri_job", "arguments": {"action": "list"}}`:                       403,
		`{"tool": "tri_config", "arguments": {"action": "reset"}}`:                   403,
		`{"tool": "tri_config", "arguments": {"action": "reset", "Action": "show"}}`: 200,
		`{"tool": "tri_config"`:                                                      400,
		`{"tool": "` + strings.Repeat("x", 2<<20) + `"}`:                             413,
	} {
		if got := w.fetch(http.MethodPost, "/api/call", body, headers{"X-Triad-Token": w.token}); got.status != status {
			t.Errorf("%.80s: %d %s, want %d", body, got.status, got.body, status)
		}
	}
	if got := w.edit(object{"action": " Reset"}); got.status != 403 {
		t.Errorf("a reset: %d %s, want 403", got.status, got.body)
	}
	if len(w.provider.Requests()) > 0 || w.config() != before {
		t.Error("a call that is not allowed had an effect")
	}
}

func TestNoResponseHoldsAKey(t *testing.T) {
	t.Parallel()
	w := newWorld(t, team, func(r scripted.Request) scripted.Reply {
		echo := "You sent " + r.Header.Get("Authorization")
		if r.Model == "critic" {
			return scripted.Reply{Status: http.StatusUnauthorized, Body: encode(object{"error": object{"message": echo}})}
		}
		return scripted.Reply{Text: echo}
	})
	responses := []response{
		w.edit(object{"action": "set-endpoint", "id": "local", "spec": object{"apiKey": apiKey}}),
		w.edit(object{"action": "set-endpoint", "id": "local", "spec": object{"label": apiKey}}),
		w.post("tri_config", object{"action": "show"}), w.post("tri_config", object{"action": "list-models"}),
		w.post("team_roles", object{}), w.post("tri_doctor", object{}),
	}
	w.call("tri_run", object{"task": "Why is " + apiKey + " refused?", "layers": "draft"})
	responses = append(responses, w.get("/api/runs"), w.get("/api/stats"), w.get("/api/keys"))
	list, err := w.other.Runs(0, "")
	w.must(err)
	for _, run := range list.Runs {
		graph, err := w.other.Graph(run.RunID)
		w.must(err)
		responses = append(responses, w.get("/api/graph?run="+run.RunID), w.post("tri_job", object{"action": "wait", "runId": run.RunID}))
		for _, box := range graph.Boxes {
			responses = append(responses, w.get("/api/box?run="+run.RunID+"&key="+url.QueryEscape(box.Key)))
		}
	}
	echoes := 0
	for _, got := range responses {
		echoes += strings.Count(got.body, "You sent Bearer")
		if got.status != 200 || strings.Contains(got.body, apiKey) {
			t.Errorf("status %d: %s", got.status, got.body)
		}
	}
	if echoes == 0 || w.provider.Requests()[0].Header.Get("Authorization") != "Bearer "+apiKey {
		t.Error("the provider never echoed the key, so nothing was shown")
	}

	w.fetch(http.MethodDelete, "/api/key?endpoint=local", "", headers{"X-Triad-Token": w.token})
	if keys, err := w.other.Keys(); err != nil || keys[0].Status == "stored" {
		t.Errorf("after erasing the key: %v, %v", keys, err)
	}
}

func TestAPortInUseIsExplained(t *testing.T) {
	t.Parallel()
	w := newWorld(t, team, agreeable)
	port, err := strconv.Atoi(strings.TrimPrefix(w.origin, "http://127.0.0.1:"))
	w.must(err)
	if err := web.Serve(t.Context(), w.other, port, func(string) { t.Fatal("served") }); !strings.Contains(err.Error(), "choose another port") {
		t.Error(err)
	}
}

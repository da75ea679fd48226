package web

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"triad/engine"
	"triad/engine/api"
)

const (
	// bodyLimit is twice the largest config, which leaves room for JSON's escapes.
	bodyLimit  = 2 << 20
	pageOfRuns = 50
	chartDays  = 30
)

// routes answer with a result or an api.Refusal, both with status 200 as in MCP. Other statuses
// are for requests that the page itself never makes.
func routes(e *engine.Engine) http.Handler {
	mux := http.NewServeMux()
	answer := func(pattern string, get func(*http.Request) (any, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			result, err := get(r)
			if err != nil {
				result = api.Refusal{Status: api.StatusError, Error: e.Explain(err)}
			}
			writeJSON(w, http.StatusOK, result)
		})
	}
	answer("GET /api/runs", func(r *http.Request) (any, error) { return e.Search(queryOf(r)) })
	answer("GET /api/brief", func(r *http.Request) (any, error) { return e.Brief(r.FormValue("run")) })
	answer("GET /api/graph", func(r *http.Request) (any, error) { return e.Graph(r.FormValue("run")) })
	answer("GET /api/box", func(r *http.Request) (any, error) { return e.Box(r.FormValue("run"), r.FormValue("key")) })
	answer("GET /api/transcript", func(r *http.Request) (any, error) {
		return e.Transcript(r.FormValue("run"), r.FormValue("key"))
	})
	answer("GET /api/outputs", func(r *http.Request) (any, error) {
		return e.Outputs(r.FormValue("run"), r.FormValue("key"))
	})
	answer("GET /api/changes", func(*http.Request) (any, error) { return e.ChangeSpends(chartDays) })
	answer("GET /api/stats", func(*http.Request) (any, error) {
		stats, err := e.Stats(chartDays)
		stats.Passed = nil // a line for each passed run, which the page does not show
		return stats, err
	})
	answer("GET /api/keys", func(*http.Request) (any, error) { return e.Keys() })
	answer("DELETE /api/key", func(r *http.Request) (any, error) {
		return struct{}{}, e.RemoveKey(r.Context(), r.FormValue("endpoint"))
	})
	mux.HandleFunc("POST /api/call", posted(func(r *http.Request, c call) any {
		return e.Call(c.context(r), c.request()).Structured
	}))
	mux.HandleFunc("POST /api/edit", posted(func(r *http.Request, change edit) any {
		edited, err := e.EditConfig(context.WithoutCancel(r.Context()), api.Edit(change))
		if err != nil {
			return api.Refusal{Status: api.StatusError, Error: e.Explain(err)}
		}
		return edited
	}))
	mux.HandleFunc("GET /", serveAsset)
	return mux
}

func queryOf(r *http.Request) api.RunQuery {
	// The page makes these from its date fields. One that is absent sets no bound.
	since, _ := time.Parse(time.RFC3339, r.FormValue("since"))
	until, _ := time.Parse(time.RFC3339, r.FormValue("until"))
	return api.RunQuery{
		Text: r.FormValue("text"), Tool: r.FormValue("tool"), Outcome: r.FormValue("outcome"),
		Workspace: r.FormValue("project"),
		Since:     since, Until: until, Before: r.FormValue("before"), Limit: pageOfRuns,
	}
}

// call is the page's call of a tool. Its arguments are encoded afresh for the engine, which
// therefore sees the very action that was allowed, and no argument that is not listed here.
type call struct {
	Tool      string `json:"tool"`
	Arguments struct {
		Action string          `json:"action,omitempty"`
		ID     json.RawMessage `json:"id,omitempty"`
		Model  json.RawMessage `json:"model,omitempty"`
		RunID  json.RawMessage `json:"runId,omitempty"`
		File   json.RawMessage `json:"file,omitempty"`
		Offset json.RawMessage `json:"offset,omitempty"`
		Budget json.RawMessage `json:"budget,omitempty"`
	} `json:"arguments"`
}

func (c call) allowed() bool {
	actions := map[string][]string{
		"team_roles": {""},
		"tri_doctor": {""},
		"tri_job":    {"wait", "read", "cancel", "resume", "apply", "undo"},
		"tri_config": {"show", "presets", "list-models"},
	}
	return slices.Contains(actions[c.Tool], c.Arguments.Action)
}

func (c call) request() engine.Request {
	wait := engine.ToTheEnd
	if c.Arguments.Action == "resume" || c.Arguments.Action == "wait" {
		wait = 0 // the page follows a run through its graph
	}
	arguments, _ := json.Marshal(c.Arguments) // they were decoded from JSON
	return engine.Request{Tool: c.Tool, Arguments: arguments, Wait: &wait, AsUser: true, Whole: true}
}

// context lets the page stop a test of a connection. Anything else goes on when the tab is closed,
// which must not cut off an apply, or cancel a run that was just resumed.
func (c call) context(r *http.Request) context.Context {
	if c.Tool == "tri_doctor" || c.Arguments.Action == "list-models" {
		return r.Context()
	}
	return context.WithoutCancel(r.Context())
}

// edit is the page's change of the config.
type edit api.Edit

func (e edit) allowed() bool { return strings.Contains(e.Action, "-") } // all but a reset

// posted reads a request's body, and answers it if the page may ask for that.
func posted[T interface{ allowed() bool }](answer func(*http.Request, T) any) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var body T
		err := json.NewDecoder(http.MaxBytesReader(w, r.Body, bodyLimit)).Decode(&body)
		_, tooLarge := errors.AsType[*http.MaxBytesError](err)
		switch {
		case tooLarge:
			refuse(w, http.StatusRequestEntityTooLarge, "limit", "a request may be 2 MiB at most; shorten the text")
		case err != nil:
			refuse(w, http.StatusBadRequest, "invalid_argument", "send a JSON object with an action's arguments")
		case !body.allowed():
			refuse(w, http.StatusForbidden, "guard", "the page cannot call this; use MCP or the command line")
		default:
			writeJSON(w, http.StatusOK, answer(r, body))
		}
	}
}

func refuse(w http.ResponseWriter, status int, kind, message string) {
	writeJSON(w, status, api.Refusal{Status: api.StatusError, Error: api.Error{Kind: kind, Message: message}})
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // it fails only when the browser has gone
}

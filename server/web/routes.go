package web

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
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
	answer("GET /api/runs", func(r *http.Request) (any, error) {
		list, err := e.Runs(pageOfRuns+1, r.FormValue("before"))
		return map[string]any{"runs": list.Runs[:min(len(list.Runs), pageOfRuns)], "more": len(list.Runs) > pageOfRuns}, err
	})
	answer("GET /api/graph", func(r *http.Request) (any, error) { return e.Graph(r.FormValue("run")) })
	answer("GET /api/box", func(r *http.Request) (any, error) { return e.Box(r.FormValue("run"), r.FormValue("key")) })
	answer("GET /api/stats", func(*http.Request) (any, error) {
		stats, err := e.Stats(chartDays)
		stats.Passed = nil // a line for each passed run, which the page does not show
		return stats, err
	})
	answer("DELETE /api/key", func(r *http.Request) (any, error) {
		return struct{}{}, e.RemoveKey(r.Context(), r.FormValue("endpoint"))
	})
	mux.HandleFunc("POST /api/call", func(w http.ResponseWriter, r *http.Request) { serveCall(e, w, r) })
	mux.HandleFunc("GET /", serveAsset)
	return mux
}

// call is the page's call of a tool.
type call struct {
	Tool      string          `json:"tool"`
	Arguments json.RawMessage `json:"arguments"`
	Revision  string          `json:"revision"`
}

// action returns the call's action, and whether the page has a use for it. The page starts no work.
func (c call) action() (action string, allowed bool) {
	var arguments struct {
		Action string `json:"action"`
	}
	err := json.Unmarshal(c.Arguments, &arguments)
	actions := map[string][]string{
		"team_roles": {""},
		"tri_doctor": {""},
		"tri_job":    {"wait", "cancel", "resume", "apply", "undo"},
		"tri_config": {
			"show", "presets", "list-models", "set-endpoint", "remove-endpoint", "add-model", "update-model", "remove-model",
			"add-layer", "update-layer", "remove-layer", "move-layer", "set-role", "remove-role", "set-settings",
		},
	}
	return arguments.Action, err == nil && slices.Contains(actions[c.Tool], arguments.Action)
}

func serveCall(e *engine.Engine, w http.ResponseWriter, r *http.Request) {
	var c call
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, bodyLimit)).Decode(&c)
	action, allowed := c.action()
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case tooLarge:
		refuse(w, http.StatusRequestEntityTooLarge, "limit", "a request may be 2 MiB at most; shorten the text")
	case err != nil:
		refuse(w, http.StatusBadRequest, "invalid_argument", "send a JSON object with tool and arguments")
	case !allowed:
		refuse(w, http.StatusForbidden, "guard", fmt.Sprintf("the page cannot call %.40q with action %.40q; use MCP or the command line", c.Tool, action))
	default:
		wait := engine.ToTheEnd
		if action == "resume" || action == "wait" {
			wait = time.Duration(0)
		}
		// Closing the tab must not cut off an apply, or cancel a run that was just resumed.
		reply := e.Call(context.WithoutCancel(r.Context()), engine.Request{
			Tool: c.Tool, Arguments: c.Arguments, Revision: c.Revision, Wait: &wait, AsUser: true, Whole: true,
		})
		writeJSON(w, http.StatusOK, reply.Structured)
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

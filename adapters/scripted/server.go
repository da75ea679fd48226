package scripted

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"triad/adapters"
)

// Server is a running provider.
type Server struct {
	// URL has no path: clients add /v1 or /v1beta.
	URL string

	script func(Request) Reply
	http   *http.Server
	serial atomic.Int64

	mu       sync.Mutex
	requests []Request
	models   []string
}

// Start serves on a free loopback port, and panics if there is none. The script is called
// concurrently, once for each model call.
func Start(script func(Request) Reply) *Server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		panic(fmt.Sprintf("scripted: cannot listen on loopback: %v", err))
	}
	s := &Server{URL: "http://" + listener.Addr().String(), script: script, models: []string{"scripted"}}
	s.http = &http.Server{Handler: http.HandlerFunc(s.serve), ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }() // it ends with Close
	return s
}

// Close stops the server and ends the calls under way.
func (s *Server) Close() { _ = s.http.Close() }

// Requests returns the model calls so far, in order of arrival.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// SetModels sets the list of models, which starts as "scripted". Calls are answered under any name.
func (s *Server) SetModels(ids ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.models = slices.Clone(ids)
}

// dialect is the provider's side of one wire.
type dialect struct {
	protocol adapters.Protocol
	decode   func(*Request) error
	// stream and whole write a reply as events, or as one body.
	stream func(turn, *events)
	whole  func(turn) object
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	req := Request{Header: r.Header, Body: body, Context: r.Context()}
	var options struct{ Stream bool }
	_ = json.Unmarshal(body, &options) // the wire's own decoder reports a bad body
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/chat/completions"):
		s.call(w, req, options.Stream, dialect{adapters.OpenAI, decodeChat, streamChat, wholeChat})
	case strings.HasSuffix(path, "/responses"):
		s.call(w, req, options.Stream, dialect{adapters.Responses, decodeResponses, streamResponses, wholeResponses})
	case strings.HasSuffix(path, "/messages"):
		s.call(w, req, options.Stream, dialect{adapters.Anthropic, decodeAnthropic, streamAnthropic, wholeAnthropic})
	case strings.HasSuffix(path, ":streamGenerateContent"), strings.HasSuffix(path, ":generateContent"):
		_, name, _ := strings.Cut(path, "/models/")
		req.Model = name[:max(strings.LastIndexByte(name, ':'), 0)]
		streams := strings.HasSuffix(path, ":streamGenerateContent")
		s.call(w, req, streams, dialect{adapters.Gemini, decodeGemini, streamGemini, wholeGemini})
	case strings.HasSuffix(path, "/count_tokens"), strings.HasSuffix(path, ":countTokens"):
		writeJSON(w, http.StatusOK, object{"input_tokens": tokens(len(body)), "totalTokens": tokens(len(body))})
	case strings.HasSuffix(path, "/models"):
		writeJSON(w, http.StatusOK, s.list(strings.HasSuffix(path, "/v1beta/models")))
	default:
		writeError(w, http.StatusNotFound, "the scripted provider has no "+path)
	}
}

func (s *Server) call(w http.ResponseWriter, req Request, stream bool, d dialect) {
	req.Protocol = d.protocol
	if err := d.decode(&req); err != nil {
		writeError(w, http.StatusBadRequest, err.Error())
		return
	}
	nameResults(req.Messages)
	s.mu.Lock()
	s.requests = append(s.requests, req)
	s.mu.Unlock()

	reply := s.script(req)
	select {
	case <-time.After(reply.Delay):
	case <-req.Context.Done():
		return
	}
	for name, values := range reply.Header {
		w.Header()[http.CanonicalHeaderKey(name)] = values
	}
	switch {
	case reply.Status != 0:
		w.WriteHeader(reply.Status)
		_, _ = io.WriteString(w, reply.Body)
	case stream:
		w.Header().Set("Content-Type", "text/event-stream")
		d.stream(s.turn(req, reply), &events{out: w})
	case reply.Drop:
		panic(http.ErrAbortHandler)
	default:
		writeJSON(w, http.StatusOK, d.whole(s.turn(req, reply)))
	}
}

// turn is a Reply with its blanks filled in.
type turn struct {
	Reply
	id, model string
}

func (s *Server) turn(req Request, reply Reply) turn {
	size := len(reply.Text)
	reply.ToolCalls = slices.Clone(reply.ToolCalls)
	for i := range reply.ToolCalls {
		call := &reply.ToolCalls[i]
		call.ID = cmp.Or(call.ID, fmt.Sprintf("call%05d", s.serial.Add(1)))
		call.Arguments = cmp.Or(call.Arguments, "{}")
		size += len(call.Name) + len(call.Arguments)
	}
	if reply.Usage == nil {
		reply.Usage = &adapters.Usage{Input: tokens(len(req.Body)), Output: tokens(size)}
		if req.MaxTokens > 0 {
			reply.Usage.Output = min(reply.Usage.Output, int64(req.MaxTokens-1))
		}
	}
	return turn{reply, fmt.Sprintf("scripted%d", s.serial.Add(1)), req.Model}
}

// reason picks a wire's word for why the turn ended.
func (t turn) reason(stop, tools, length string) string {
	switch {
	case t.Truncated:
		return length
	case len(t.ToolCalls) > 0:
		return tools
	}
	return stop
}

// withUsage adds the usage to a body, unless the script withholds it.
func (t turn) withUsage(body object, field string, usage object) object {
	if !t.NoUsage {
		body[field] = usage
	}
	return body
}

func tokens(bytes int) int64 { return int64(bytes+3) / 4 }

func (s *Server) list(gemini bool) object {
	s.mu.Lock()
	defer s.mu.Unlock()
	entries := []object{}
	for _, id := range s.models {
		entry := object{"id": id, "object": "model", "type": "model", "created": 0, "owned_by": "scripted"}
		if gemini {
			entry = object{"name": "models/" + id, "supportedGenerationMethods": []string{"generateContent"}}
		}
		entries = append(entries, entry)
	}
	if gemini {
		return object{"models": entries}
	}
	return object{"object": "list", "data": entries, "has_more": false}
}

type object = map[string]any

func writeJSON(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // a client that has left needs no answer
}

func writeError(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, object{"type": "error", "error": object{"type": "invalid_request_error", "message": message}})
}

// events writes server-sent events.
type events struct {
	out      io.Writer
	sequence int
}

func (e *events) data(body object) {
	data, _ := json.Marshal(body) // bodies hold only strings, numbers and checked JSON
	fmt.Fprintf(e.out, "data: %s\n\n", data)
}

// typed writes an event that has its type both as its name and in its body.
func (e *events) typed(name string, body object) {
	body["type"] = name
	fmt.Fprintf(e.out, "event: %s\n", name)
	e.data(body)
}

// numbered writes a typed event with its place in the stream.
func (e *events) numbered(name string, body object) {
	body["sequence_number"] = e.sequence
	e.sequence++
	e.typed(name, body)
}

// halves splits a text, so that a client has deltas to join.
func halves(text string) []string {
	middle := len(text) / 2
	for middle > 0 && !utf8.RuneStart(text[middle]) {
		middle--
	}
	switch {
	case text == "":
		return nil
	case middle == 0:
		return []string{text}
	}
	return []string{text[:middle], text[middle:]}
}

// argumentsValue is for wires that carry arguments as JSON. Malformed ones go as a string.
func argumentsValue(arguments string) any {
	if json.Valid([]byte(arguments)) {
		return json.RawMessage(arguments)
	}
	return arguments
}

package adapters_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"triad/adapters"
	"triad/adapters/scripted"
)

func TestEachWireMakesARoundTripThroughTheScriptedProvider(t *testing.T) {
	eachWire(t, func(t *testing.T, p adapters.Protocol) {
		usage := &adapters.Usage{Input: 11, CacheRead: 22, Output: 33}
		server := provider(t, scripted.Reply{Text: "先读 <a>", Usage: usage,
			ToolCalls: []adapters.ToolCall{{Name: "read", Arguments: `{"path":"一"}`}, {Name: "read", Arguments: `{"path":"b"}`}}})
		model, req := modelAt(p, server.URL, ""), askAll()
		req.Messages[0].Images = []adapters.Image{picture}
		reply := replyOf(t, model, req)
		same(t, []any{reply.Message.Text, len(reply.Message.ToolCalls), reply.Bill.Usage}, []any{"先读 <a>", 2, usage})

		req = continued(req, reply.Message)
		replyOf(t, model, req)
		req.Messages[1].Replay = nil
		got := server.Requests()[1]
		same(t, got.Messages, req.Messages)
		same(t, []any{got.Protocol, got.Model, got.Tools, got.MaxTokens, got.Last(), got.Prompt()},
			[]any{p, "m", []string{"read"}, 4000, "result\nresult", "be brief\nhi\n先读 <a>\nresult\nresult"})

		server.SetModels("a", "b")
		models, err := model.List(t.Context())
		same(t, []any{models, err}, []any{[]adapters.Listed{{ID: "a"}, {ID: "b"}}, nil})
		same(t, replyOf(t, modelAt(p, provider(t, scripted.Reply{Text: "a", NoUsage: true}).URL, ""), ask()).Bill.Usage, nil)
	})
}

func TestCancellingClosesTheUpstreamRequest(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server := scripted.Start(func(scripted.Request) scripted.Reply {
		cancel()
		return scripted.Reply{Delay: time.Hour}
	})
	defer server.Close()
	model := modelAt(chat, server.URL, "")
	body, _ := model.Encode(ask())
	_, err := model.Send(ctx, body)
	same(t, failed(t, err, adapters.Cancelled).Unbilled, false)
	<-server.Requests()[0].Context.Done()

	_, err = model.Send(ctx, body)
	same(t, failed(t, err, adapters.Cancelled).Unbilled, true)
}

// stalling sends some frames and then holds the connection open.
func stalling(t *testing.T, silence time.Duration, frames ...string) adapters.Model {
	return wires[chat](adapters.Endpoint{Silence: silence, BaseURL: serve(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		for _, frame := range frames {
			fmt.Fprint(w, events(frame))
			w.(http.Flusher).Flush()
		}
		<-r.Context().Done()
	})})
}

func TestSilenceEndsACallButLosesNoFinishedReply(t *testing.T) {
	const silence = 300 * time.Millisecond
	for _, model := range []adapters.Model{stalling(t, silence), stalling(t, silence, delta(`"content":"a"`))} {
		failure := failureOf(t, model, ask(), adapters.Timeout)
		same(t, []bool{failure.Retryable, failure.Unbilled}, []bool{true, false})
		holds(t, failure.Message, "timeoutMs")
	}
	same(t, replyOf(t, stalling(t, silence, delta(`"content":"a"`), finish("stop")), ask()).Message.Text, "a")
	same(t, replyOf(t, stalling(t, 0, delta(`"content":"a"`), "[DONE]"), ask()).Message.Text, "a")
}

func TestSlowReplyIsNotSilent(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		for range 35 {
			fmt.Fprint(w, events(delta(`"content":"a"`)))
			w.(http.Flusher).Flush()
			time.Sleep(20 * time.Millisecond)
		}
		fmt.Fprint(w, events(finish("stop")))
	})
	same(t, len(replyOf(t, wires[chat](adapters.Endpoint{BaseURL: url, Silence: 500 * time.Millisecond}), ask()).Message.Text), 35)
}

func TestUnreachableEndpointBillsNothing(t *testing.T) {
	server := provider(t, scripted.Reply{})
	server.Close()
	failure := failureOf(t, modelAt(chat, server.URL, ""), ask(), adapters.Unavailable)
	same(t, []bool{failure.Retryable, failure.Unbilled}, []bool{true, true})
}

func TestRedirectStaysWithinTheOrigin(t *testing.T) {
	other := provider(t, scripted.Reply{Text: "leaked"})
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away/chat/completions":
			http.Redirect(w, r, other.URL+"/v1/chat/completions", http.StatusTemporaryRedirect)
		case "/near/chat/completions":
			http.Redirect(w, r, "/moved", http.StatusTemporaryRedirect)
		default:
			fmt.Fprint(w, events(finish("stop")))
		}
	})
	holds(t, failureOf(t, modelAt(chat, url+"/away", ""), ask(), adapters.BadRequest).Message, other.URL)
	same(t, len(other.Requests()), 0)
	same(t, replyOf(t, modelAt(chat, url+"/near", ""), ask()).FinishReason, "stop")
}

func TestEndlessReplyStopsAtTheLimit(t *testing.T) {
	comment := append(bytes.Repeat([]byte(":"), 1<<20), '\n')
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(comment)
		}
	})
	holds(t, failureOf(t, modelAt(chat, url, ""), ask(), adapters.BadReply).Message, "64 MiB")
}

func TestParallelCallsReuseTheirConnections(t *testing.T) {
	const calls = 200
	var arrived sync.WaitGroup
	var mu sync.Mutex
	peers := map[string]bool{}
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		peers[r.RemoteAddr] = true
		mu.Unlock()
		arrived.Done()
		arrived.Wait()
		fmt.Fprint(w, events(finish("stop"), "[DONE]"))
	})
	for range 2 {
		var callers sync.WaitGroup
		mu.Lock()
		arrived.Add(calls)
		mu.Unlock()
		for range calls {
			callers.Go(func() {
				if _, err := try(t, modelAt(chat, url, ""), ask()); err != nil {
					t.Error(err)
				}
			})
		}
		callers.Wait()
	}
	if len(peers) > calls*3/2 {
		t.Errorf("two rounds of %d calls used %d connections", calls, len(peers))
	}
}

// BenchmarkCall times encoding a 16 KiB prompt, the exchange, and reading a 2 KiB reply, with the
// provider's bytes made beforehand.
func BenchmarkCall(b *testing.B) {
	req := ask()
	req.Messages[0].Text = strings.Repeat("a line of code\n.", 1024)
	paths := map[adapters.Protocol]string{chat: "/chat/completions", resp: "/responses", claude: "/messages", google: "/models/m:streamGenerateContent"}
	for protocol, path := range paths {
		b.Run(string(protocol), func(b *testing.B) {
			source := provider(b, scripted.Reply{Text: strings.Repeat("word", 512)})
			body, _ := modelAt(protocol, source.URL, "").Encode(req)
			response, err := http.Post(source.URL+path, "application/json", bytes.NewReader(body.JSON))
			if err != nil {
				b.Fatal(err)
			}
			defer response.Body.Close()
			stream, _ := io.ReadAll(response.Body)
			model := modelAt(protocol, serve(b, func(w http.ResponseWriter, r *http.Request) {
				_, _ = io.Copy(io.Discard, r.Body)
				_, _ = w.Write(stream)
			}), "")
			b.ReportAllocs()
			for b.Loop() {
				replyOf(b, model, req)
			}
		})
	}
}

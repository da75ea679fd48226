package adapters_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"triad/adapters"
	"triad/adapters/scripted"
)

func TestKeyTravelsInTheVendorsHeaderOnly(t *testing.T) {
	server := provider(t, scripted.Reply{Text: "ok"})
	for i, c := range []struct {
		protocol       adapters.Protocol
		vendor, header string
	}{{chat, "", "Authorization"}, {resp, "azure", "Api-Key"}, {claude, "", "X-Api-Key"}, {google, "", "X-Goog-Api-Key"}} {
		replyOf(t, wires[c.protocol](adapters.Endpoint{BaseURL: server.URL, Vendor: c.vendor, Key: " the-key\r\n", Headers: map[string]string{"x-team": "blue"}}), ask())
		header := server.Requests()[i].Header
		same(t, []any{strings.TrimPrefix(header.Get(c.header), "Bearer "), header.Get("X-Team"), strings.Count(fmt.Sprint(header), "the-key")}, []any{"the-key", "blue", 1})
	}
}

func TestListingFollowsPagesAndStopsAtARepeatedCursor(t *testing.T) {
	pages := map[string]string{
		"limit=1000":                `{"data":[{"id":"a","display_name":"A","max_input_tokens":9,"max_tokens":3}],"has_more":true,"last_id":null}`,
		"after_id=a&limit=1000":     `{"data":[{"id":"b"}],"has_more":true,"last_id":"a"}`,
		"pageSize=1000":             `{"models":[{"name":"models/a","displayName":"A","inputTokenLimit":9,"outputTokenLimit":3}],"nextPageToken":"n"}`,
		"pageSize=1000&pageToken=n": `{"models":[{"name":"models/b"},{"name":"models/e","supportedGenerationMethods":["embedContent"]}]}`,
		"":                          `[{"id":"a","name":"A","context_length":9,"top_provider":{"max_completion_tokens":3}},{"id":"b"}]`,
	}
	url := serve(t, func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, pages[r.URL.RawQuery]) })
	eachWire(t, func(t *testing.T, p adapters.Protocol) {
		models, err := modelAt(p, url, "").List(t.Context())
		same(t, []any{models, err}, []any{[]adapters.Listed{{ID: "a", Name: "A", ContextTokens: 9, MaxTokens: 3}, {ID: "b"}}, nil})
	})
}

func TestResponsesOutputAtTheCapMeansCutOff(t *testing.T) {
	for output, cut := range map[int64]bool{3999: false, 4000: true} {
		server := provider(t, scripted.Reply{Text: "a", Usage: &adapters.Usage{Input: 1, Output: output}})
		same(t, replyOf(t, modelAt(resp, server.URL, ""), ask()).Truncated, cut)
	}
}

func TestOllamaIsAskedBeforeItGetsAnImage(t *testing.T) {
	req := ask()
	req.Messages[0].Images = []adapters.Image{picture}
	ollama := func(capability string) adapters.Model {
		return modelAt(chat, serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/api/show" {
				fmt.Fprintf(w, `{"capabilities":[%q]}`, capability)
			} else {
				fmt.Fprint(w, events(delta(`"content":"a cat"`), finish("stop")))
			}
		})+"/v1", "ollama")
	}
	same(t, failureOf(t, ollama("completion"), req, adapters.NoVision).Unbilled, true)
	same(t, replyOf(t, ollama("vision"), req).Message.Text, "a cat")
	same(t, replyOf(t, ollama("completion"), ask()).Message.Text, "a cat")
}

func TestLocalServersRefusalsAreUnderstood(t *testing.T) {
	noImages := answering(t, chat, 500, `{"error":{"code":500,"message":"image input is not supported","type":"server_error"}}`)
	same(t, failureOf(t, noImages, ask(), adapters.NoVision).Retryable, false)
	failureOf(t, answering(t, chat, 400, refusal("smol:latest does not support tools")), askAll(), adapters.NoTools)
	req := ask()
	req.Effort = "low"
	refused(t, chat, req, refusal(`"smol" does not support thinking`), "reasoning_effort")
	refused(t, resp, req, refusal(`"smol" does not support thinking`), "reasoning")
}

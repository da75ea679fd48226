package web_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"triad/adapters/scripted"
)

func TestAnEndpointIsAddedAndTestedOnEachWire(t *testing.T) {
	t.Parallel()
	w := newWorld(t, "", func(scripted.Request) scripted.Reply { return scripted.Reply{Text: "OK"} })
	p := w.open("endpoints")
	for _, wire := range []struct{ protocol, path, header string }{
		{"openai", "/v1", "Authorization"}, {"openai-responses", "/v1", "Authorization"}, {"anthropic", "", "X-Api-Key"}, {"gemini", "", "X-Goog-Api-Key"},
	} {
		id, key := "my-"+wire.protocol, apiKey+wire.protocol
		p.click("#add", "")
		p.fill(field("endpoints:", "label"), id)
		p.fill(field("endpoints:", "baseUrl"), w.provider.URL+wire.path)
		p.fill(field("endpoints:", "apiKey"), key)
		p.click(card("endpoints:")+"summary", "")
		p.choose(field("endpoints:", "protocol"), wire.protocol)
		p.click(card("endpoints:")+"button", "Save and test")
		p.see(card("endpoints:"+id)+".notice.good", "Models on its list: 1")

		w.call("tri_config", object{"action": "add-model", "id": id, "spec": object{"endpoint": id, "model": "scripted"}})
		p.returnToWindow()
		p.click(card("endpoints:"+id)+"button", "Test connection")
		p.see(card("endpoints:"+id)+".notice.good", id+" answered in")
		requests := w.provider.Requests()
		if last := requests[len(requests)-1]; string(last.Protocol) != wire.protocol || !strings.HasSuffix(last.Header.Get(wire.header), key) {
			t.Errorf("%s was asked on the wire %s, with the headers %v", id, last.Protocol, last.Header)
		}
	}
}

func TestTheCatalogueStandsInWhenAListingFails(t *testing.T) {
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no list here", http.StatusNotFound) }))
	t.Cleanup(down.Close)
	// Azure is the one vendor of the catalogue whose address the user gives.
	t.Setenv("AZURE_OPENAI_ENDPOINT", down.URL)
	t.Setenv("AZURE_OPENAI_API_KEY", apiKey)
	w := newWorld(t, "endpoints: [{id: azure}]\nmodels: []\n", agreeable)
	p := w.open("endpoints")
	p.click(".fold", "")
	p.click("button", "Test connection")
	p.see(".notice.bad", "no list here")
	p.see(".notice.info", "The catalogue stands in")
	p.goTo("models")
	p.click("#add", "")
	p.see(".vendor", "the catalogue, as its own list failed")
	p.press(kb.ArrowDown)
	p.enter()
	chosen := evaluate[string](p, `document.querySelector('[role=option][aria-selected=true] span').textContent`)
	p.click("[type=submit]", "")
	p.see(".notice.good", "Saved.")
	w.contains(w.config(), "model: "+chosen)
}

func TestEnterTakesTheVeryIdThatWasTyped(t *testing.T) {
	t.Parallel()
	w := newWorld(t, team, agreeable)
	w.provider.SetModels("writer-mini", "writer", "writer-max")
	p := w.open("models")
	p.click("#add", "")
	p.count("[role=option]", 3)
	for _, id := range []string{"writer", "writer-m"} {
		p.fill("#search", id)
		p.enter()
		p.holds(field("models:", "model"), id)
	}
}

func TestATestThatHangsLeavesItsCardFreeAndCanBeStopped(t *testing.T) {
	t.Parallel()
	asked, left := make(chan struct{}, 1), make(chan struct{}, 1)
	w := newWorld(t, team, func(r scripted.Request) scripted.Reply {
		asked <- struct{}{}
		<-r.Context.Done()
		left <- struct{}{}
		return scripted.Reply{}
	})
	p := w.open("models")
	p.click(".fold", "cheap")
	p.click("button", "Test model")
	<-asked
	p.click("button", "Stop the test")
	<-left

	p.click("button", "Test model")
	<-asked
	p.fill(field("models:cheap", "label"), "Small")
	p.save("models:cheap", "models:cheap")
	<-left
	p.count(".notice.bad", 0)
}

func TestAShortKeyIsNotQuotedBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t, team, func(r scripted.Request) scripted.Reply {
		return scripted.Reply{Status: http.StatusUnauthorized, Body: encode(object{"error": object{"message": "Wrong: " + r.Header.Get("Authorization")}})}
	})
	p := w.open("endpoints")
	p.click(".fold", "")
	p.fill(field("endpoints:local", "apiKey"), "hunter")
	p.click("button", "Save and test")
	p.see(".notice.bad", "Bearer [redacted]")
}

func TestAnAgentProgramIsAddedAsAnEndpoint(t *testing.T) {
	t.Parallel()
	w := newWorld(t, team, agreeable)
	p := w.open("endpoints")
	p.click("#add", "")
	p.fill(field("endpoints:", "baseUrl"), "http://left.over")
	p.click(card("endpoints:")+"summary", "")
	p.choose(field("endpoints:", "protocol"), "cli")
	p.fill(field("endpoints:", "command"), "my-agent\n--model\n{{model}}")
	p.count(field("endpoints:", "apiKey"), 0)
	p.save("endpoints:", "endpoints:custom")
	p.see(card("endpoints:custom")+".summary", "my-agent --model {{model}}")
	p.goTo("limits")
	p.fill(field("limits:caps", "dailyCliRuns"), "5")
	p.save("limits:caps", "limits:caps")
	w.contains(w.config(), "protocol: cli", "dailyCliRuns: 5")
}

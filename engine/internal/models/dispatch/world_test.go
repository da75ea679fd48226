package dispatch

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/settings/catalog"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/settings/secret"
)

// TestMain hides the machine's own keys and relays.
func TestMain(m *testing.M) {
	for _, p := range catalog.Presets() {
		for _, name := range []string{p.EnvKey, p.EnvURL, p.SpareKey} {
			_ = os.Unsetenv(name) // an empty name fails, and has nothing to unset
		}
	}
	os.Exit(m.Run())
}

// fakeClock moves only when someone waits on it.
type fakeClock struct {
	start   time.Time
	elapsed atomic.Int64
}

func (c *fakeClock) Now() time.Time { return c.start.Add(time.Duration(c.elapsed.Load())) }

func (c *fakeClock) After(wait time.Duration) <-chan time.Time {
	c.elapsed.Add(int64(wait))
	return time.After(0)
}

// world is a dispatcher with a real home and journal, and a scripted provider on loopback.
type world struct {
	testing.TB
	*Dispatcher
	provider *scripted.Server
	time     *fakeClock
	home     string
	places   atomic.Int64

	mu     sync.Mutex
	script func(scripted.Request) scripted.Reply
}

// plain defines the model m, whose output costs a dollar for a thousand tokens and whose input is free.
const plain = `
endpoints: [{id: e, baseUrl: "$URL"}]
models:
  - {id: m, endpoint: e, model: m, inputPrice: 0, outputPrice: 1000}
  - {id: spare, endpoint: e, model: spare, inputPrice: 0, outputPrice: 1000}
  - {id: thinker, endpoint: e, model: thinker, inputPrice: 0, outputPrice: 1000, caps: {thinking: true}}
settings: {runBudget: 0, dailyBudget: 0}
`

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newWorld(t testing.TB, file string) *world {
	w := &world{TB: t, home: t.TempDir()}
	// The clock starts on the day of the built-in prices, so that they are never old.
	listed, _ := catalog.Find("openai", "gpt-6-luna")
	w.time = &fakeClock{start: must(time.Parse(time.DateOnly, listed.Tariff.Date))}
	w.provider = scripted.Start(func(request scripted.Request) scripted.Reply {
		w.mu.Lock()
		script := w.script
		w.mu.Unlock()
		return script(request)
	})
	t.Cleanup(w.provider.Close)
	keys, store := secret.NewKeys(w.home), must(journal.Open(w.home))
	t.Cleanup(func() { _ = store.Close() })
	w.Dispatcher = &Dispatcher{Configs: config.NewStore(w.home, keys), Keys: keys, Journal: store, clock: w.time}
	w.configure(file)
	w.answers(says("fine"))
	return w
}

func (w *world) write(name, content string) {
	if err := os.WriteFile(filepath.Join(w.home, name), []byte(content), 0o600); err != nil {
		w.Fatal(err)
	}
}

func (w *world) configure(file string) {
	w.write("config.yaml", strings.ReplaceAll(file, "$URL", w.provider.URL))
}

func (w *world) answers(script func(scripted.Request) scripted.Reply) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.script = script
}

func always(reply scripted.Reply) func(scripted.Request) scripted.Reply {
	return func(scripted.Request) scripted.Reply { return reply }
}

func says(text string) func(scripted.Request) scripted.Reply {
	return always(scripted.Reply{Text: text})
}

// trial is one run in a world.
type trial struct {
	*world
	id      string
	account Account
	ctx     context.Context
	seen    int
}

// start begins a run, with a budget unless that is empty.
func (w *world) start(budget string) *trial {
	run, owner, err := w.Journal.Start(journal.NewRun{Tool: "test"})
	if err != nil {
		w.Fatal(err)
	}
	account := Account{Owner: owner, Config: must(w.Configs.Load()), Progress: func(string) {}, Secrets: w.Keys.Redactor(nil)}
	if budget != "" {
		account.Budget = new(decimal.RequireFromString(budget))
	}
	for _, e := range account.Config.Endpoints {
		if url := must(account.Config.EndpointTarget(e.ID)).Endpoint.BaseURL; !strings.HasPrefix(url, w.provider.URL) {
			w.Fatalf("endpoint %s is at %s, and not at the test's provider", e.ID, url)
		}
	}
	return &trial{w, run.ID, account, w.Context(), len(w.provider.Requests())}
}

func user(text string) []adapters.Message {
	return []adapters.Message{{Role: adapters.User, Text: text}}
}

// do makes a call at a new place.
func (r *trial) do(call Call) (Answer, error) {
	account := r.account
	account.Step = fmt.Sprint("/", r.places.Add(1))
	if call.Request.Messages == nil {
		call.Request.Messages = user("hi")
	}
	return r.Do(r.ctx, account, call)
}

func (r *trial) ask(call Call) Answer {
	r.Helper()
	answer, err := r.do(call)
	if err != nil {
		r.Fatal(err)
	}
	return answer
}

// sent lists the model and output cap of each request since it was last called.
func (r *trial) sent() string {
	var words []string
	for _, request := range r.provider.Requests()[r.seen:] {
		words, r.seen = append(words, fmt.Sprintf("%s:%d", request.Model, request.MaxTokens)), r.seen+1
	}
	return strings.Join(words, " ")
}

func (r *trial) totals() journal.Totals { return must(r.Journal.Get(r.id)).Totals }

func (w *world) equal(got, want any) {
	w.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		w.Errorf("got %v, want %v", got, want)
	}
}

func (w *world) holds(text any, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(text), part) {
			w.Errorf("%q is missing from %v", part, text)
		}
	}
}

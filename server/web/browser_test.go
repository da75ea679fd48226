package web_test

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/css"
	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// patience is long because a loaded machine is slow; a test that passes never waits it out.
// The tests in Chromium take more than a minute of two cores.
var inBrowser = flag.Bool("browser", os.Getenv("CI") != "", "also run the tests that need Chromium")

var patience = flag.Duration("patience", 2*time.Minute, "how long to wait for the page")

// testsAtOnce keeps two cores busy, since a test often waits for the page's next poll.
const testsAtOnce = 3

// windows lends each test a Chromium of its own, so that its page has the focus. One is started when first needed.
var windows = func() chan *window {
	free := make(chan *window, testsAtOnce)
	for range cap(free) {
		free <- &window{stop: func() {}}
	}
	return free
}()

// window is a Chromium with one tab, which tests use in turn, since a new tab costs more than most tests.
type window struct {
	ctx  context.Context
	stop func()
}

func (w *window) start() error {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findChromium()), chromedp.WSURLReadTimeout(*patience), chromedp.DisableGPU,
		chromedp.Flag("accept-lang", "en-US"),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		// Animations, Chromium's own toolbar and a new process for each page would take much of the tests' time.
		chromedp.Flag("force-prefers-reduced-motion", true),
		chromedp.Flag("process-per-site", true),
		chromedp.Flag("disable-site-isolation-trials", true),
		chromedp.Flag("disable-features", "Translate,BackForwardCache,SpareRendererForSitePerProcess,RenderDocument,"+
			"WebUIOmniboxPopup,WebUIOmniboxAimPopup,PreloadTopChromeWebUI,InitialWebUI"),
	)
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium does not start as root without it
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stop := chromedp.NewContext(allocator)
	w.ctx, w.stop = ctx, func() { stop(); release() }
	err := chromedp.Do(ctx)
	// No test listens to these, and the page makes many events.
	for _, command := range []cdp.Command[cdp.Empty, cdp.Empty]{css.Disable, dom.Disable, network.Disable} {
		if err == nil {
			_, err = chromedp.Call(ctx, command, cdp.Empty{})
		}
	}
	return err
}

func closeWindows() {
	for range cap(windows) {
		(<-windows).stop()
	}
}

// leave takes the page away without a question about unsaved edits, and without its choice of language or theme.
const leave = `import('/settings/draft.js').then(({ unsaved, forget }) => { unsaved().forEach(forget); localStorage.clear() })`

func findChromium() string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// tab is the page in a window that the test has borrowed. It acts with real mouse and key events, and an exception or a
// breach of the content security policy fails the test.
type tab struct {
	*world
	ctx context.Context
}

// needBrowser comes first in a test, so that its runs are not made for nothing.
func needBrowser(tb testing.TB) {
	tb.Helper()
	if !*inBrowser {
		tb.Skip("give -browser to run it")
	}
}

func (w *world) open(route string) *tab {
	needBrowser(w)
	w.needs("Chromium", findChromium() != "")
	lent := <-windows
	w.Cleanup(func() {
		if w.Failed() { // its tab may be in any state
			lent.stop()
			lent.ctx = nil
		}
		windows <- lent
	})
	if lent.ctx == nil {
		w.must(lent.start())
	}
	ctx, stop := context.WithCancel(lent.ctx)
	messages, ended := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(ended)
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Source == "security") {
				w.Errorf("the page threw: %s", message.Text)
			}
		}
	}()
	p := &tab{w, ctx}
	w.Cleanup(func() { stop(); <-ended })
	w.Cleanup(func() { evaluate[chromedp.Void](p, leave) })
	p.resize(1280, 800)
	p.load(w.url + "#/" + route)
	return p
}

// resize draws few pixels unless someone will look at them. The layout is the same.
func (p *tab) resize(width, height int64) {
	p.Helper()
	scale := 0.125
	if *screenshots != "" || *pictures != "" {
		scale = 1
	}
	p.do(chromedp.EmulateViewport(width, height, chromedp.EmulateScale(scale)))
}

func (p *tab) load(url string) {
	p.Helper()
	_, err := chromedp.Call(p.ctx, page.Navigate, page.NavigateParams{URL: url})
	p.must(err)
	p.see("main", "")
}

// reload loads the page's address anew. A query makes the browser do so, which the same fragment would not.
func (p *tab) reload() {
	p.Helper()
	p.load(p.origin + "/?" + rand.Text() + evaluate[string](p, "location.hash"))
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, *patience)
	defer cancel()
	p.must(chromedp.Do(ctx, steps...))
}

func evaluate[T any](p *tab, expression string) T {
	p.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, *patience)
	defer cancel()
	value, err := chromedp.Run(ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	p.must(err)
	return value
}

func truthy(expression string) string {
	if strings.HasPrefix(expression, "{") {
		return expression // a block, which ends in a boolean
	}
	return "Boolean(" + expression + ")"
}

// until waits for an expression to be truthy.
func (p *tab) until(expression string) {
	p.Helper()
	await[bool](p, truthy(expression))
}

// await returns an expression's value as soon as that is not zero.
func await[T comparable](p *tab, expression string) T {
	p.Helper()
	var zero T
	for began := time.Now(); time.Since(began) < *patience; {
		value := evaluate[T](p, expression)
		if value != zero {
			return value
		}
		time.Sleep(5*time.Millisecond + time.Since(began)/8) // asking often would slow a loaded machine further
	}
	p.Fatalf("never true: %s\nThe page says:\n%s", expression, evaluate[string](p, "document.body.innerText"))
	return zero
}

// element is an expression for the first visible match whose text or accessible name holds text.
func element(selector, text string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%s)].find((e) => e.checkVisibility() && (e.ariaLabel + e.textContent).includes(%s))`, encode(selector), encode(text))
}

func card(key string) string { return fmt.Sprintf("[data-card=%q] ", key) }

func field(key, name string) string { return card(key) + fmt.Sprintf("[name=%q]", name) }

func (p *tab) see(selector, text string) {
	p.Helper()
	p.until(element(selector, text))
}

func (p *tab) count(selector string, wanted int) {
	p.Helper()
	p.until(fmt.Sprintf("document.querySelectorAll(%s).length === %d", encode(selector), wanted))
}

func (p *tab) holds(selector, value string) {
	p.Helper()
	p.until(element(selector, "") + "?.value === " + encode(value))
}

func (p *tab) click(selector, text string) {
	p.Helper()
	p.clickNumber(1, selector, text)
}

// clickAgain is the second click of a double click.
func (p *tab) clickAgain(selector, text string) {
	p.Helper()
	p.clickNumber(2, selector, text)
}

// agree answers the open question with yes.
func (p *tab) agree() {
	p.Helper()
	p.click("dialog[open] .danger", "")
}

func (p *tab) focus(selector string) {
	p.Helper()
	p.with(selector, "e.focus()")
}

// with waits for an element, and runs statements on it as e.
func (p *tab) with(selector, statements string) {
	p.Helper()
	p.until(`{ const e = ` + element(selector, "") + `; if (e) { ` + statements + ` } Boolean(e) }`)
}

// returnToWindow waits until the page has read the config again, as it does when the user comes back to it.
func (p *tab) returnToWindow() {
	p.Helper()
	evaluate[chromedp.Void](p, `import('/settings/store.js').then((store) => store.reload())`)
}

func (p *tab) visit(route string) {
	p.Helper()
	evaluate[chromedp.Void](p, `new Promise((shown) => { onhashchange = () => shown(); location.hash = `+encode("/"+route)+` })`)
}

func (p *tab) clickNumber(n int, selector, text string) {
	p.Helper()
	target := element(selector+`:not([aria-disabled="true"])`, text)
	// A busy card may yet move what is below it.
	at := await[[2]float64](p, `{ const e = document.querySelector('[aria-busy="true"]') ? null : `+target+`;
		e?.scrollIntoView({block: 'center', inline: 'center'});
		const r = e?.getBoundingClientRect() ?? new DOMRect(); [r.x + r.width / 2, r.y + r.height / 2] }`)
	p.do(chromedp.MouseClickXY(at[0], at[1], chromedp.ClickCount(n)))
}

func (p *tab) goTo(route string) {
	p.Helper()
	p.click(fmt.Sprintf(`nav a[href="#/%s"]`, route), "")
	p.see(fmt.Sprintf(`nav a[href="#/%s"][aria-current]`, route), "")
}

// fill replaces a field's text, as pasting does.
func (p *tab) fill(selector, text string) {
	p.Helper()
	p.with(selector, "e.focus(); e.select()")
	_, err := chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: text})
	p.must(err)
}

// choose picks from a select, whose list is no part of the page and cannot be clicked.
func (p *tab) choose(selector, value string) {
	p.Helper()
	p.with(selector, `e.value = `+encode(value)+`; e.dispatchEvent(new Event('input'))`)
	p.holds(selector, value)
}

func (p *tab) press(keys string) {
	p.Helper()
	p.do(chromedp.KeyEvent(keys))
}

// enter sends key and character as one event, as a keyboard does, so that the page can prevent both.
func (p *tab) enter() {
	p.Helper()
	_, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: "Enter", Text: "\r", WindowsVirtualKeyCode: 13})
	p.must(err)
}

// save submits a card, and waits for the card that then says so.
func (p *tab) save(key, saved string) {
	p.Helper()
	p.click(card(key)+"[type=submit]", "")
	p.see(card(saved)+".notice.good", "Saved.")
}

package web_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
)

// patience is long because a loaded machine is slow; a test that passes never waits it out.
const patience = 30 * time.Second

var closeBrowser = func() {}

// browser is the one Chromium of all tests.
var browser = sync.OnceValues(func() (context.Context, error) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(findChromium()), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("accept-lang", "en-US"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox) // Chromium does not start as root without it
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stop := chromedp.NewContext(allocator)
	closeBrowser = func() { stop(); release() }
	return ctx, chromedp.Do(ctx)
})

func findChromium() string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// tab is the page in a tab of its own. It acts with real mouse and key events, and an exception or a
// breach of the content security policy fails the test.
type tab struct {
	*world
	ctx context.Context
}

func (w *world) open(route string) *tab {
	if findChromium() == "" {
		if os.Getenv("CI") != "" {
			w.Fatal("CI needs Chromium on PATH")
		}
		w.Skip("Chromium is not on PATH")
	}
	parent, err := browser()
	w.must(err)
	ctx, closeTab := chromedp.NewContext(parent)
	w.must(chromedp.Do(ctx))
	messages, ended := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(ended)
		for message, err := range messages {
			if err == nil && (message.IsException() || message.Source == "security") {
				w.Errorf("the page threw: %s", message.Text)
			}
		}
	}()
	w.Cleanup(func() { closeTab(); <-ended })
	p := &tab{w, ctx}
	p.do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(w.url+"#/"+route))
	return p
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	p.must(chromedp.Do(ctx, steps...))
}

func evaluate[T any](p *tab, expression string) T {
	p.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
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
	for deadline := time.Now().Add(patience); !evaluate[bool](p, truthy(expression)); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.Fatalf("never true: %s\nThe page says:\n%s", expression, evaluate[string](p, "document.body.innerText"))
		}
	}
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
	p.see(selector, "")
	evaluate[chromedp.Void](p, element(selector, "")+".focus()")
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
	p.until(`!document.querySelector('[aria-busy="true"]') && ` + target) // a busy card may yet move what is below it
	at := evaluate[[2]float64](p, `{ const e = `+target+`; e.scrollIntoView({block: 'center', inline: 'center'});
		const r = e.getBoundingClientRect(); [r.x + r.width / 2, r.y + r.height / 2] }`)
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
	p.see(selector, "")
	evaluate[chromedp.Void](p, `{ const e = `+element(selector, "")+`; e.focus(); e.select() }`)
	_, err := chromedp.Call(p.ctx, input.InsertText, input.InsertTextParams{Text: text})
	p.must(err)
}

// choose picks from a select, whose list is no part of the page and cannot be clicked.
func (p *tab) choose(selector, value string) {
	p.Helper()
	p.see(selector, "")
	evaluate[chromedp.Void](p, `{ const e = `+element(selector, "")+`; e.value = `+encode(value)+`; e.dispatchEvent(new Event('input')) }`)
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

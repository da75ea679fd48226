package web_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"triad/adapters/scripted"
)

var screenshots = flag.String("screenshots", "", "save a picture of each screen that a test inspects in this `folder`")

const (
	original = "def total(prices):\n    return sum(prices[1:])\n"
	mended   = "def total(prices):\n    \"\"\"Adds up every price.\"\"\"\n    return sum(prices)\n"
)

// busyWorld has a reworked pipeline run, a delegation with commands and a diff, and a call of unknown price.
func busyWorld(t *testing.T) (w *world, pipeline, delegation string) {
	w = newWorld(t, team+"roles: [{name: visioner, modelId: unpriced}]\nsettings: {dailyBudget: 0.5, maxOutputTokens: 2000}\n", func(r scripted.Request) scripted.Reply {
		switch prompt := r.Prompt(); {
		case len(r.Tools) > 0 && r.Model == "cheap":
			return writes(r, "cart.py", "# checked\n"+original, "The function looks right, so I added a comment.")
		case len(r.Tools) > 0:
			return writes(r, "cart.py", mended, "The slice dropped the first price. The sum now covers the whole list.")
		case r.Model == "critic" && strings.Contains(prompt, "release notes") && !strings.Contains(prompt, "Upgrading"):
			return scripted.Reply{Text: `{"pass": false, "score": 5, "issues": [{"text": "It does not say how to upgrade.", "severity": "major"}]}`}
		case r.Model == "cheap" && strings.Contains(prompt, "how to upgrade"):
			return scripted.Reply{Text: "Version 2 resumes interrupted uploads.\n\nUpgrading needs no change to your config."}
		}
		return agreeable(r)
	})
	w.write("cart.py", original)
	w.call("tri_doctor", object{"model": "unpriced"})
	pipeline = w.call("tri_run", object{"task": "Write the release notes for version 2"})
	delegation = w.call("team_delegate", object{
		"role": "worker", "task": "Fix the cart's total", "acceptance": "Every price counts.", "files": "cart.py", "commands": "grep -n 'sum(prices)' cart.py", "apply": "never",
	})
	return w, pipeline, delegation
}

// flaws lists what a screen gets wrong at any size: a page that scrolls sideways, a control without
// a name or a key, text under 12 px, a box that cuts its text, a label left in English, markup
// that was taken as such, and a value that was never filled in.
const flaws = `[
	document.documentElement.scrollWidth > document.documentElement.clientWidth && 'the page scrolls sideways',
	...[...document.querySelectorAll('input, select, textarea, button, a')]
		.filter((e) => !(e.labels?.length || e.ariaLabel || (e.matches('a, button') && e.textContent))).map((e) => 'no name: ' + e.outerHTML),
	...[...document.querySelectorAll('main *')].filter((e) => parseFloat(getComputedStyle(e).fontSize) < 12).map((e) => 'tiny: ' + e.outerHTML),
	...[...document.querySelectorAll('main *:not([role=option])')].filter((e) => e.onclick && e.tabIndex < 0).map((e) => 'mouse only: ' + e.outerHTML),
	...[...document.querySelectorAll('.box')].filter((e) => e.scrollHeight > e.clientHeight).map((e) => 'overfull: ' + e.outerHTML),
	document.documentElement.lang === 'zh-CN' && [...document.querySelectorAll('main :is(.panel > header h2, .level h3, th, .facts dt, .box .badge, #tasks .badge)')]
		.find((e) => /^[a-z ]+$/.test(e.textContent.toLowerCase()) && !e.closest('#detail > header') && e.textContent !== 'Token')?.outerHTML,
	document.querySelector('main :is(img, b), main i:not([class])')?.outerHTML,
	document.body.innerText.match(/undefined|NaN|\[object|\{\d\}/)?.[0],
].filter(Boolean).join('\n')`

func TestEveryScreenFitsInBothLanguages(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	w, pipeline, delegation := busyWorld(t)
	p := w.open("runs")
	for _, screen := range []struct{ name, route, opens, shows string }{
		{"runs", "runs", "", ".runs li"},
		{"rework", "runs/" + pipeline, `.box[data-tone="bad"]`, "#detail .issues"},
		{"delegation", "runs/" + delegation, `.box[data-tone="good"]`, "#detail"},
		{"spend", "spend", "", ".plot"},
		{"endpoints", "endpoints", "#add", ".fresh"},
		{"models", "models", "#add", "[role=option]"},
		{"pipeline", "pipeline", ".box:last-child", "form"},
		{"roles", "roles", card("roles:visioner") + ".fold", "form"},
		{"projects", "projects", "#add", "textarea"},
		{"limits", "limits", card("limits:sandbox") + ".fold", "textarea"},
	} {
		p.visit(screen.route + "/")
		if screen.opens != "" {
			p.click(screen.opens, "")
		}
		p.see(screen.shows, "")
		p.inspect(screen.name)
	}
}

// inspect looks for flaws at 320 px in the dark theme, and at 1280 px in the light one, in both languages.
func (p *tab) inspect(name string) {
	p.Helper()
	for _, width := range []int64{320, 1280} {
		p.resize(width, 800)
		evaluate[chromedp.Void](p, `document.querySelector('.switches .square').click()`)
		for _, language := range []string{"zh", "en"} {
			evaluate[chromedp.Void](p, `document.querySelector('.switches [lang=`+language+`]').click()`)
			if found := evaluate[string](p, flaws); found != "" {
				p.Errorf("%s at %d px in %s: %s", name, width, language, found)
			}
			if *screenshots != "" {
				p.photograph(fmt.Sprintf("%s-%d-%s", name, width, language))
			}
		}
	}
}

func (p *tab) photograph(name string) {
	evaluate[chromedp.Void](p, `scrollTo(0, 0)`)
	picture, err := chromedp.Run(p.ctx, chromedp.FullScreenshot(100))
	p.must(err)
	p.must(os.MkdirAll(*screenshots, 0o700))
	p.must(os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o600))
}

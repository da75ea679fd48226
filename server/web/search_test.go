package web_test

import (
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

func TestTheSearchTheFiltersAndThePageAreInTheAddress(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	w := newWorld(t, team, agreeable)
	w.write("a.txt", "text\n")
	w.call("tri_review", object{"task": "The oldest " + hostile, "files": "a.txt", "reviewer": "critic"})
	for range 50 {
		w.call("tri_run", object{"task": "A later one", "layers": "draft"})
	}
	p := w.open("runs")
	oldest := func() { p.Helper(); p.see(".runs li:only-child", "The oldest") }
	p.count(".runs li", 50)
	p.click("button", "Older")
	oldest()
	p.reload()
	oldest()
	p.click("button", "Newest")
	p.count(".runs li", 50)

	for name, value := range map[string]string{"tool": "tri_review", "outcome": "passed", "project": w.workspace} {
		p.choose("#filter-"+name, value)
		oldest()
		evaluate[chromedp.Void](p, "history.back()")
		p.count(".runs li", 50)
	}
	p.focus("#filter-text")
	p.press("<B>BOLD old")
	oldest()
	p.click(".runs a", "")
	p.click("a.back", "")
	p.holds("#filter-text", "<B>BOLD old")
	oldest()
	p.inspect("search")

	p.choose("#filter-to", time.Now().Format(time.DateOnly))
	p.until(`location.hash.includes('to=')`)
	p.reload()
	oldest()
	p.choose("#filter-from", time.Now().AddDate(0, 0, 1).Format(time.DateOnly))
	p.see(".empty", "No run matches")
	p.click("button", "Clear")
	p.count(".runs li", 50)
}

func TestARunThatIsOpenedDuringASearchLeadsBackToIt(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	w := newWorld(t, team, agreeable)
	w.call("tri_run", object{"task": "A haiku", "layers": "draft"})
	p := w.open("runs")
	p.count(".runs li", 1)
	evaluate[chromedp.Void](p, `{ const field = document.querySelector('#filter-text'); field.value = 'haiku';
		field.dispatchEvent(new Event('input')); document.querySelector('.runs a').click() }`)
	p.see("h1", "A haiku")
	p.click("a.back", "")
	p.holds("#filter-text", "haiku")
}

func TestTheChartEndsOnTheHomesTodayWhereverTheBrowserIs(t *testing.T) {
	needBrowser(t)
	t.Parallel()
	w := newWorld(t, team+"settings: {timeZone: Pacific/Kiritimati}\n", agreeable)
	w.call("tri_doctor", object{"model": "strong"})
	p := w.open("runs")
	_, err := chromedp.Call(p.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "Pacific/Pago_Pago"}) // 25 hours behind
	w.must(err)
	p.goTo("spend")
	p.count(".day:nth-child(30) .bar", 1)
}

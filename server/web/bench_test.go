package web_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"triad/adapters/scripted"
)

// timeLoad times a whole load of the page, nothing cached, until a frame with all the items is painted.
func timeLoad(b *testing.B, p *tab, items string, wanted int) {
	p.count(items, wanted)
	for b.Loop() {
		p.reload()
		p.count(items, wanted)
		evaluate[chromedp.Void](p, `new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))`)
	}
}

func BenchmarkListOf10000Runs(b *testing.B) {
	w := newWorld(b, team, agreeable)
	var callers sync.WaitGroup
	for caller := range 10 {
		callers.Go(func() {
			for i := range 1000 {
				w.call("tri_run", object{"task": fmt.Sprintf("Task %d no.%d", caller, i), "layers": "draft"})
			}
		})
	}
	callers.Wait()
	p := w.open("spend")
	for _, view := range []struct {
		name, route string
		rows        int
	}{{"newest", "runs", 50}, {"search", "runs?text=task+no.999", 10}, {"attention", "runs?outcome=attention", 0}} {
		b.Run(view.name, func(b *testing.B) {
			p.visit(view.route)
			if view.rows == 0 {
				timeLoad(b, p, ".empty", 1)
			} else {
				timeLoad(b, p, ".runs li", view.rows)
			}
		})
	}
}

// BenchmarkDiffOf5000Lines opens a run whose patch replaces each of 2,500 lines.
func BenchmarkDiffOf5000Lines(b *testing.B) {
	var before, after strings.Builder
	for i := range 2500 {
		fmt.Fprintf(&before, "total_%d = add(price_%[1]d, tax)\n", i)
		fmt.Fprintf(&after, "total_%d = add(price_%[1]d, tax, rounding)\n", i)
	}
	w := newWorld(b, team+"settings: {maxOutputTokens: 100000}\n", func(r scripted.Request) scripted.Reply { return writes(r, "sums.py", after.String(), "Done.") })
	w.write("sums.py", before.String())
	timeLoad(b, w.open("runs/"+w.call("team_delegate", object{"task": "Round.", "files": "sums.py"})), "#changes .line:not(.hunk)", 5000)
}

// BenchmarkGraphOf200Boxes draws a draft and 25 panels of 8 reviewers, each joined to all of the panel before.
func BenchmarkGraphOf200Boxes(b *testing.B) {
	config, _, _ := strings.Cut(team, "layers:")
	var panel []string
	for i := range 8 {
		panel = append(panel, fmt.Sprint("critic", i))
		config += fmt.Sprintf("  - {id: %[1]s, endpoint: local, model: %[1]s, inputPrice: 0, outputPrice: 0}\n", panel[i])
	}
	config += "layers:\n  - {id: draft, kind: execute, model: cheap}\n"
	for i := range 25 {
		config += fmt.Sprintf("  - {id: panel%d, kind: review, models: %s}\n", i, encode(panel))
	}
	w := newWorld(b, config, agreeable)
	timeLoad(b, w.open("runs/"+w.call("tri_run", object{"task": "Write."})), ".box", 201)
}

package web_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
)

// timeLoad times a whole load of the page, nothing cached, until a frame with all the items is painted.
func timeLoad(b *testing.B, p *tab, items string, wanted int) {
	p.count(items, wanted)
	for b.Loop() {
		p.do(chromedp.Reload())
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
				w.call("tri_run", object{"task": fmt.Sprint("Task ", caller, i), "layers": "draft"})
			}
		})
	}
	callers.Wait()
	timeLoad(b, w.open("runs"), ".runs li", 50)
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

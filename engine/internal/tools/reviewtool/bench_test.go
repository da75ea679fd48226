package reviewtool_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"triad/adapters/scripted"
	"triad/engine/internal/project/workspace/treetest"
	"triad/engine/internal/testkit"
	"triad/handoff"
)

const uncapped = "settings: {runBudget: 0, dailyBudget: 0, runTokens: 0}\n"

func measure(b *testing.B, k *testkit.Kit, args testkit.Args, segments int) {
	b.ReportAllocs()
	for b.Loop() {
		if result := review(k, args); result.Verdict != handoff.Pass || result.Segments < segments {
			b.Fatalf("got %+v", result)
		}
	}
}

// slowly answers after half a second, or sooner for all models but "strong".
func slowly(r scripted.Request) scripted.Reply {
	if r.Model == "strong" {
		return scripted.Reply{Text: pass, Delay: 500 * time.Millisecond}
	}
	return scripted.Reply{Text: pass, Delay: 400 * time.Millisecond}
}

func BenchmarkSegments(b *testing.B) {
	for _, n := range []int{1, 10} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			content := strings.Repeat(strings.Repeat("word ", 1500)+"\n\n", n)
			measure(b, testkit.New(b, chunked(8000)+uncapped, slowly), testkit.Args{"content": content, "reviewer": "cheap"}, n)
		})
	}
}

func BenchmarkPanel(b *testing.B) {
	config := testkit.Models + "  - {id: fourth, endpoint: chat, model: fourth}\n" + uncapped
	for name, reviewers := range map[string][]string{"slowest": {"strong"}, "four": {"cheap", "strong", "other", "fourth"}} {
		b.Run(name, func(b *testing.B) {
			measure(b, testkit.New(b, config, slowly), testkit.Args{"content": code, "reviewers": reviewers}, 1)
		})
	}
}

// BenchmarkDiff counts the scripted provider's own time and memory too, as it shares the process.
func BenchmarkDiff(b *testing.B) {
	for _, changed := range []int{5000, 50_000} {
		b.Run(fmt.Sprint(changed), func(b *testing.B) {
			k := testkit.New(b, testkit.Models+uncapped, func(scripted.Request) scripted.Reply { return scripted.Reply{Text: pass} })
			write := func(version int) {
				for file := range changed / 500 {
					var text strings.Builder
					for line := range 500 {
						fmt.Fprintf(&text, "value%d_%d := compute(%d)\n", file, line, version*(line%2))
					}
					k.Write(fmt.Sprintf("f%d.go", file), text.String())
				}
			}
			git(k, "init")
			write(1)
			git(k, "add", ".")
			git(k, "commit", "-m", "first")
			write(2)
			measure(b, k, testkit.Args{"git": "working", "reviewer": "cheap"}, 2)
		})
	}
}

// BenchmarkExploringPanel gives each member three turns on a git revision: a search, a read and the verdict.
func BenchmarkExploringPanel(b *testing.B) {
	config := testkit.Models + "  - {id: fourth, endpoint: chat, model: fourth}\n" + uncapped
	script := func(r scripted.Request) scripted.Reply {
		reply := turns(testkit.Use("grep", testkit.Args{"pattern": "calls"}), read("caller.txt"), say(pass))(r)
		reply.Delay = slowly(r).Delay
		return reply
	}
	for name, reviewers := range map[string][]string{"slowest": {"strong"}, "four": {"cheap", "strong", "other", "fourth"}} {
		b.Run(name, func(b *testing.B) {
			k := repository(b, config, script)
			k.Write("lib.txt", "new\n")
			measure(b, k, testkit.Args{"git": "working", "reviewers": reviewers}, 1)
		})
	}
}

// BenchmarkFirstRequest reports the time from the call to the first request, and from there to the
// second, which follows one search of the revision. The repository has 15,000 files.
func BenchmarkFirstRequest(b *testing.B) {
	arrivals := make(chan time.Time, 2)
	k := repository(b, testkit.Models+uncapped, func(r scripted.Request) scripted.Reply {
		arrivals <- time.Now()
		return turns(testkit.Use("grep", testkit.Args{"pattern": "calls"}), say(pass))(r)
	})
	files := map[string]string{}
	for i := range 15_000 {
		files[fmt.Sprintf("pkg%d/file%d.go", i/30, i)] = strings.Repeat(fmt.Sprintf("value%d := compute()\n", i), 50)
	}
	treetest.Write(b, k.Workspace, files)
	commit(k, "many", nil)
	commit(k, "one", map[string]string{"lib.txt": "new\n"})
	k.Write("lib.txt", "newer\n")
	git(k, "add", "lib.txt")
	for _, spec := range []string{"working", "staged", "HEAD~1"} {
		b.Run(spec, func(b *testing.B) {
			var first, search time.Duration
			for b.Loop() {
				started := time.Now()
				if result := review(k, testkit.Args{"git": spec, "reviewer": "cheap"}); result.Verdict != handoff.Pass {
					b.Fatalf("got %+v", result)
				}
				arrived := <-arrivals
				first, search = first+arrived.Sub(started), search+(<-arrivals).Sub(arrived)
			}
			b.ReportMetric(float64(first.Milliseconds())/float64(b.N), "first-ms")
			b.ReportMetric(float64(search.Milliseconds())/float64(b.N), "search-ms")
		})
	}
}

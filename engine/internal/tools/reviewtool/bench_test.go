package reviewtool_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"triad/adapters/scripted"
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

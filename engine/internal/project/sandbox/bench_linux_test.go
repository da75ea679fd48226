package sandbox

import (
	"fmt"
	"os/exec"
	"testing"
)

func BenchmarkOverhead(b *testing.B) {
	b.Run("bare", func(b *testing.B) {
		for b.Loop() {
			check(exec.Command("bash", "-o", "pipefail", "-c", "true").Run())
		}
	})
	for _, size := range []int{15_000, 30_000} {
		tree := files{".git/config": "[core]\n", ".env": "KEY=x"}
		for i := range size {
			tree[fmt.Sprintf("src/area%d/package%d/file%d.go", i/500, i/10, i)] = "package p\n"
		}
		root := write(b.TempDir(), tree)
		for _, pair := range [][2]string{{"auto", "overlay"}, {"copy", "landlock"}} {
			b.Run(fmt.Sprint(pair[1], "/", size), func(b *testing.B) { runTrue(b, newBox(b, pair[0], pair[1]).Options, root) })
		}
		b.Run(fmt.Sprint("landlock-again/", size), func(b *testing.B) {
			opts := newBox(b, "copy", "landlock").Options
			opts.Views = &Views{}
			defer opts.Views.Close()
			_, _, err := Run(b.Context(), opts, root, nil, []string{"true"})
			check(err)
			runTrue(b, opts, root)
		})
	}
}

func runTrue(b *testing.B, opts Options, root string) {
	changes := changeset(files{"src/area0/package0/file0.go": "package q\n"})
	for b.Loop() {
		if results, _, err := Run(b.Context(), opts, root, changes, []string{"true"}); err != nil || results[0].Exit != 0 {
			b.Fatal(results, err)
		}
	}
}

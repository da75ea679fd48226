//go:build unix

package hosts

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// Each file of testdata is named for a host, and holds its settings before and after. Where they are
// refused, "error" takes the place of "after". "home" is a TRIAD_HOME to pass on.
func TestFlagsAfterServeOutliveAnotherCommand(t *testing.T) {
	current := entry{"command": "go", "args": []any{"run", "./cmd/triad", "serve", "--workspace", "/x"}}
	got := strings.Join(host{waitSeconds: 20, inlineBytes: 9000}.arguments(current), " ")
	if want := "serve --workspace /x --wait 20 --inline-bytes 9000"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestMerge(t *testing.T) {
	files, err := filepath.Glob("testdata/*.txtar")
	check(t, err)
	if len(files) == 0 {
		t.Fatal("no cases")
	}
	savings := map[string]func(string) string{
		"plain":   func(text string) string { return text },
		"windows": func(text string) string { return byteOrderMark + strings.ReplaceAll(text, "\n", "\r\n") },
	}
	for _, file := range files {
		archive, err := txtar.ParseFile(file)
		check(t, err)
		parts := map[string]string{}
		for _, part := range archive.Files {
			parts[part.Name] = string(part.Data)
		}
		name := strings.TrimSuffix(filepath.Base(file), ".txtar")
		host, _, _ := strings.Cut(name, "-")
		options := Options{Host: host, TriadHome: strings.TrimSpace(parts["home"])}
		for saving, save := range savings {
			t.Run(name+"/"+saving, func(t *testing.T) {
				if cause, refused := parts["error"]; refused {
					checkRefused(t, options, save(parts["before"]), strings.TrimSpace(cause))
				} else {
					checkMerged(t, options, save(parts["before"]), save(parts["after"]))
				}
			})
		}
	}
}

func checkMerged(t *testing.T, options Options, before, after string) {
	path := scratch(t, options.Host)
	write(t, path, before)
	mustInstall(t, options)
	holds(t, path, after)

	contains(t, mustInstall(t, options), "already registered")
	holds(t, path, after)
	saved := backups(t, path)
	if len(saved) != 1 {
		t.Fatalf("backups: %q", saved)
	}
	holds(t, saved[0], before)
}

func checkRefused(t *testing.T, options Options, before, cause string) {
	path := scratch(t, options.Host)
	write(t, path, before)
	out, err := install(t, options)
	if err == nil {
		t.Fatalf("accepted, giving:\n%s", read(t, path))
	}
	contains(t, err.Error(), path, "left alone", cause)
	contains(t, out, "merge this into", binary)
	holds(t, path, before)
	if saved := backups(t, path); len(saved) > 0 {
		t.Errorf("backups of a file that did not change: %q", saved)
	}
}

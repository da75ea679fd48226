package workspace

import (
	"bufio"
	"bytes"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace/gitcmd"
	"triad/engine/internal/text/redact"
)

// SecretValues reads the project's secret files, as they are and as git holds them. A value is no
// secret if it is a part of public, or if an ordinary committed file holds it.
func (w *Workspace) SecretValues(public string) *redact.Values {
	var committed []string
	var reading sync.WaitGroup
	reading.Go(func() { committed = w.committedValues() })
	top := w.project.Root
	entries, _ := os.ReadDir(top) // a folder that cannot be listed has nothing to leak
	values := w.valuesUnder(TopFolder(top), entries)
	reading.Wait()
	values = slices.DeleteFunc(append(values, committed...), func(value string) bool {
		return strings.Contains(public, value) || strings.Contains(w.Root, value)
	})
	return redact.NewValues(values, w.published)
}

func (w *Workspace) valuesUnder(f Folder, entries []fs.DirEntry) (values []string) {
	for _, entry := range entries {
		name := entry.Name()
		file := filepath.FromSlash(f.path + "/" + name)
		if !entry.IsDir() {
			guarded, passwords := f.examine(name, len(entries))
			if guarded || IsSecret(file) {
				passwords = redact.ValuesIn(readSmall(file, MaxFileBytes))
			}
			values = append(values, passwords...)
			continue
		}
		if isGitName(name) || name == "node_modules" || file == w.triadHome {
			continue
		}
		inside, _ := os.ReadDir(file) // as above
		folder := f.Enter(name, inside)
		if file == w.Root {
			folder = TopFolder(file) // the project may ignore all of the workspace
		}
		if folder.isSearched() || strings.HasPrefix(w.Root, file) {
			values = append(values, w.valuesUnder(folder, inside)...)
		}
	}
	return values
}

// git returns nothing where git has nothing to say, as outside a repository.
func (w *Workspace) git(input string, args ...string) string {
	if !present(filepath.Join(w.project.Root, ".git")) {
		return ""
	}
	cmd := gitcmd.Command(context.Background(), w.project.Root, args...)
	cmd.Stdin = strings.NewReader(input)
	out, _ := cmd.Output()
	return string(out)
}

// commitsSearched bounds the search for old secret files, which every run waits for.
const commitsSearched = 1000

// committedValues reads every version of a secret file in the index and the latest commits, on any branch.
func (w *Workspace) committedValues() (values []string) {
	objects := w.git("", "rev-list", "--objects", "--missing=allow-any", "--ignore-missing",
		"--max-count="+strconv.Itoa(commitsSearched), "--all", "--indexed-objects", "HEAD^{tree}", "--")
	var ids []string
	for row := range strings.SplitSeq(objects, "\n") {
		id, file, _ := strings.Cut(row, " ")
		if IsSecret(file) {
			ids = append(ids, id)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	blobs := bufio.NewReader(strings.NewReader(w.git(strings.Join(ids, "\n"), "cat-file", "--batch=%(objectsize)")))
	for range ids {
		values = append(values, redact.ValuesIn(decoded(nextBlob(blobs)))...)
	}
	return values
}

// published picks the values that an ordinary committed file holds. One that has only just been pasted into
// such a file is still a secret.
func (w *Workspace) published(values []string) []string {
	var lines strings.Builder
	found := w.git(strings.Join(values, "\n"), "grep", "-F", "-I", "-z", "--no-color", "-f", "-", "HEAD")
	var all folders
	for row := range strings.Lines(found) {
		file, line, _ := strings.Cut(strings.TrimPrefix(row, "HEAD:"), "\x00")
		if !IsSecret(file) && !all.of(w.project.Root, path.Dir(file)).encrypts(path.Base(file)) {
			lines.WriteString(line)
		}
	}
	return slices.DeleteFunc(values, func(value string) bool { return !strings.Contains(lines.String(), value) })
}

// decoded reads UTF-16 too, in which PowerShell writes a .env. A binary file gives no text.
func decoded(data []byte) string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if strings.Contains(text, "\x00") {
		return ""
	}
	return text
}

// hides reports whether git ignores a file that the agent must therefore not see.
func (v *View) hides(file string) bool {
	if !v.folders.of(v.w.Root, path.Dir(file)).hides(path.Base(file)) {
		return false
	}
	v.mu.RLock()
	_, changed := v.changes[file]
	v.mu.RUnlock()
	return !changed && !v.w.names(v.may, file) && !v.w.names(v.w.Named, file)
}

// names reports whether a selection names an ignored file, or an ignored folder that holds it.
func (w *Workspace) names(selected Writable, file string) bool {
	return slices.Contains(selected.Files, file) || slices.ContainsFunc(selected.Patterns, func(glob string) bool {
		return matchesGlob(glob, file) && !w.ignores(globRoot(glob), file)
	})
}

// Ignored returns the ignored files and folders that a `files` argument names.
func (w *Workspace) Ignored(names []string) Writable {
	named, _ := w.Select(names) // the tool has refused what is wrong with them
	named.Files = slices.DeleteFunc(named.Files, func(file string) bool {
		return !w.folders.of(w.Root, path.Dir(file)).ignores(path.Base(file))
	})
	named.Patterns = slices.DeleteFunc(named.Patterns, func(glob string) bool {
		return !w.folders.of(w.Root, globRoot(glob)).ignored
	})
	if named.IsEmpty() {
		return Writable{}
	}
	return named
}

// Hidden lists the files that Read refuses as secret or ignored. A folder of nothing else is one entry.
func (v *View) Hidden() []string {
	hidden, _ := v.hiddenIn(".")
	return hidden
}

func (v *View) hiddenIn(dir string) (hidden []string, whole bool) {
	folder := v.folders.of(v.w.Root, dir)
	if folder.built {
		return nil, false
	}
	entries, _ := os.ReadDir(v.w.abs(dir)) // a folder that cannot be listed shows nothing
	whole = folder.ignored
	for _, entry := range entries {
		file := path.Join(dir, entry.Name())
		switch {
		case isGitName(entry.Name()):
		case entry.IsDir():
			inside, all := v.hiddenIn(file)
			hidden = append(hidden, inside...)
			whole = whole && all
		// A link is no more than a name: what it leads to is judged in its own place.
		case v.w.isSecret(file) || entry.Type().IsRegular() && v.hides(file):
			hidden = append(hidden, file)
		default:
			whole = false
		}
	}
	if whole {
		return []string{dir}, true
	}
	return hidden, false
}

// checkShown refuses a file that exists and is hidden.
func (v *View) checkShown(name string) error {
	file, err := v.clean(name)
	if err == nil && v.hides(file) && present(v.w.abs(file)) {
		return fault.New(fault.Guard, "%s is ignored by git, so it may be private: go on without it, "+
			"or say in your report that the caller must name it in `files`", name)
	}
	return err
}

// withSecrets puts back the secrets in a file's new text.
func (v *View) withSecrets(file string, before, after []byte) ([]byte, error) {
	secrets := v.w.Secrets
	if secrets == nil || !bytes.Contains(after, []byte("[redacted")) {
		return after, nil
	}
	old, text := string(before), string(after)
	shown := secrets.Text(old)
	held := map[string]bool{}
	for _, marker := range redact.Markers(shown) {
		held[marker] = true
	}
	// A model that shortens a marker would otherwise wipe the secret.
	broken := func(text string) int { return strings.Count(text, "[redacted") - len(redact.Markers(text)) }
	usable := shown == old || broken(text) <= broken(shown)
	searched := false
	for _, marker := range redact.Markers(text) {
		secret, known := secrets.Secret(marker)
		if held[marker] || known && !secrets.IsPrivate(secret) {
			continue
		}
		if !searched {
			v.addMarkers(held)
			searched = true
		}
		usable = usable && held[marker]
	}
	if !usable {
		return nil, fault.New(fault.Argument, "%s was not changed: a marker such as [redacted:…] stands for a secret. "+
			"Copy it exactly, and only from one of the project's files", file)
	}
	return []byte(secrets.Restore(text)), nil
}

// addMarkers notes the markers in all that the agent can read. After a resume, that also tells what they stand for.
func (v *View) addMarkers(held map[string]bool) {
	add := func(data []byte) {
		for _, marker := range redact.Markers(v.w.Secrets.Text(string(data))) {
			held[marker] = true
		}
	}
	changes := v.snapshot()
	for _, e := range changes {
		add(e.Old)
	}
	// The listing fails only when its context ends.
	paths, _ := v.list(context.Background(), ".", changes, func(string) bool { return true })
	for _, file := range slices.Concat(paths, v.may.Files, v.w.Named.Files) {
		add(v.w.searchable(file, changes))
	}
}

package testreport

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Selection asks the runners for only some tests. A runner runs at least those of them that are its
// own, goes on after a failure, and passes if it has none.
type Selection struct {
	// Tests are as a report gave them. Each stands for its whole function, with all parameters and subtests,
	// and one whose Name is its File for that file. Without Files, they only narrow what the command runs.
	Tests []Test `json:"tests,omitempty"`
	// Files are slash paths from the workspace. They run whole, even if the command does not name them.
	Files []string `json:"files,omitempty"`
}

// selectionFile lies beside the logs. The hooks and wrappers select only if it exists.
const selectionFile = "selection.json"

// target is one entry of that file.
type target struct {
	// File is absolute, or empty where the runner names no file. A folder ends in a separator.
	File string `json:"file"`
	// Name is a function or title. It is empty for all the tests in File.
	Name string `json:"name"`
	// Added says that File must run whether the command names it or not.
	Added bool `json:"added"`
}

type targets []target

// targets leaves out the files that the view lacks, since a runner would refuse them.
func (w *Watcher) targets() targets {
	all := targets{}
	add := func(file, name string, added bool) {
		t := target{Name: name, Added: added}
		if file != "" {
			t.File = filepath.Join(w.View.Name(), file)
			if _, err := os.Stat(t.File); err != nil {
				return
			}
		}
		if strings.HasSuffix(file, "/") {
			t.File += string(filepath.Separator)
		}
		all = append(all, t)
	}
	for _, file := range w.Only.Files {
		add(file, "", true)
	}
	for _, test := range w.Only.Tests {
		name := strings.TrimPrefix(cmp.Or(test.Function, test.Name), test.File)
		add(test.File, strings.TrimPrefix(name, "::"), false)
	}
	return slices.Compact(all)
}

func (w *Watcher) writeSelection() error {
	if w.Only == nil {
		return nil
	}
	data, err := json.Marshal(w.targets())
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(w.Folder, selectionFile), data, 0o644)
}

// readSelection gives a wrapper the targets among files with an extension, and the folders.
func readSelection(logs string, extensions ...string) (found targets, selecting bool) {
	if json.Unmarshal(readRegular(filepath.Join(logs, "..", selectionFile)), &found) != nil {
		return nil, false
	}
	return slices.DeleteFunc(found, func(t target) bool {
		return !t.isFolder() && !slices.Contains(extensions, filepath.Ext(t.File))
	}), true
}

func (t target) isFolder() bool { return strings.HasSuffix(t.File, string(filepath.Separator)) }

// adds reports whether any file must run that the command may not name. The command's own filters are then dropped.
func (all targets) adds() bool {
	return slices.ContainsFunc(all, func(t target) bool { return t.Added })
}

// has reports whether a test, given by its absolute file and its function, is selected.
func (all targets) has(file, function string) bool {
	return slices.ContainsFunc(all, func(t target) bool {
		inFile := t.File == file || t.isFolder() && strings.HasPrefix(file, t.File)
		return inFile && (t.Name == "" || t.Name == function)
	})
}

// leftOut returns a test for the skipped tests that were not asked for. Some runners report all that a filter left out.
func (s *Selection) leftOut() func(Test) bool {
	if s == nil {
		return func(Test) bool { return false }
	}
	asked := map[string]bool{}
	for _, file := range s.Files {
		asked[file] = true
	}
	for _, test := range s.Tests {
		asked[cmp.Or(test.Function, test.Name)] = true
	}
	return func(test Test) bool {
		return test.Status == Skipped && !asked[test.File] && !asked[cmp.Or(test.Function, test.Name)]
	}
}

// within reports whether a path is a folder or lies below it.
func within(path, folder string) bool {
	fromFolder, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(fromFolder)
}

// folderWith returns the nearest folder, from dir upwards, that holds a file. It is empty if none does.
func folderWith(name, dir string) string {
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			return filepath.Clean(dir)
		}
	}
	return ""
}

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
	// Except, in the place of Tests and Files, runs the command as it is but without these tests.
	// pytest leaves out single cases, and the others whole functions. Maven does not obey it.
	Except []Test `json:"except,omitempty"`
}

// These files lie beside the logs. At most one exists, and it tells the hooks and wrappers what to run or to leave out.
const selectionFile, exceptionsFile = "selection.json", "exceptions.json"

// target is one entry of such a file.
type target struct {
	// File is absolute, or empty where the runner names no file. A folder ends in a separator.
	File string `json:"file"`
	// Name is a function or title. It is empty for all the tests in File.
	Name string `json:"name"`
	// Case is the name with its parameters.
	Case string `json:"case"`
	// Added says that File must run whether the command names it or not.
	Added bool `json:"added"`
}

type targets []target

// targets leaves out the files that the view lacks, since a runner would refuse them.
func (w *Watcher) targets() targets {
	all := targets{}
	add := func(file string, t target) {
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
		add(file, target{Added: true})
	}
	for _, test := range slices.Concat(w.Only.Tests, w.Only.Except) {
		inFile := func(name string) string { return strings.TrimPrefix(strings.TrimPrefix(name, test.File), "::") }
		add(test.File, target{Name: inFile(cmp.Or(test.Function, test.Name)), Case: inFile(test.Name)})
	}
	return all
}

func (w *Watcher) writeSelection() error {
	if w.Only == nil {
		return nil
	}
	data, err := json.Marshal(w.targets())
	if err != nil {
		return err
	}
	name := selectionFile
	if len(w.Only.Except) > 0 {
		name = exceptionsFile
	}
	return os.WriteFile(filepath.Join(w.Folder, name), data, 0o644)
}

// readTargets gives a wrapper the targets among files with an extension, and the folders.
func readTargets(logs, name string, extensions ...string) (found targets, exists bool) {
	if err := json.Unmarshal(readRegular(filepath.Join(logs, "..", name)), &found); err != nil {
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
	listed := map[string]bool{}
	for _, file := range s.Files {
		listed[file] = true
	}
	for _, test := range slices.Concat(s.Tests, s.Except) {
		listed[cmp.Or(test.Function, test.Name)] = true
	}
	return func(test Test) bool {
		isListed := listed[test.File] || listed[cmp.Or(test.Function, test.Name)]
		return test.Status == Skipped && isListed == (len(s.Except) > 0)
	}
}

func (s *Selection) wholeFiles() []string {
	if s == nil {
		return nil
	}
	files := slices.Clone(s.Files)
	for _, test := range s.Tests {
		if cmp.Or(test.Function, test.Name) == test.File {
			files = append(files, test.File)
		}
	}
	slices.Sort(files)
	return slices.Compact(files)
}

// excepts reports whether any of some tests was to be left out.
func (s *Selection) excepts(tests []Test) bool {
	return s != nil && slices.ContainsFunc(s.Except, func(unwanted Test) bool {
		return slices.ContainsFunc(tests, func(test Test) bool { return test.Name == unwanted.Name })
	})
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

// Command trials looks for doubts in the accepted patches that examples/benchmark saved in a folder,
// and counts how many of the right and of the wrong ones they flag.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"slices"

	"triad/engine/api"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/work/proof/inspect"
)

// solutionFile is the one file that the benchmark lets a worker change.
const solutionFile = "solution.py"

// trial is the part of a saved trial that is needed here.
type trial struct {
	Accepted bool              `json:"accepted"`
	Right    bool              `json:"right"`
	Command  string            `json:"command"`
	Files    map[string]string `json:"files"`
	Solution string            `json:"solution"`
}

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: trials FOLDER")
		os.Exit(2)
	}
	if err := report(os.Stdout, os.DirFS(os.Args[1])); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", os.Args[1], err)
		os.Exit(1)
	}
}

func report(out io.Writer, folder fs.FS) error {
	names, _ := fs.Glob(folder, "*.json") // only a malformed pattern is an error
	if len(names) == 0 {
		return errors.New("no trial is saved there; give the folder of the benchmark's -save")
	}
	accepted, flagged := map[bool]int{}, map[bool]int{}
	for _, name := range names {
		var t trial
		data, err := fs.ReadFile(folder, name)
		if err == nil {
			err = json.Unmarshal(data, &t)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		if !t.Accepted {
			continue
		}
		doubts := t.doubts()
		accepted[t.Right]++
		flagged[t.Right] += min(1, len(doubts))
		for _, d := range doubts {
			fmt.Fprintf(out, "%s (right: %t), line %d, %s: %q\n", name, t.Right, d.Line, d.Kind, d.Text)
		}
	}
	fmt.Fprintf(out, "%d trials. Flagged: %d of %d right patches, and %d of %d wrong ones.\n", len(names), flagged[true], accepted[true], flagged[false], accepted[false])
	return nil
}

func (t trial) doubts() []api.Doubt {
	project := inspect.Project{
		Commands: []string{t.Command},
		Read:     func(name string) (string, bool) { text, ok := t.Files[name]; return text, ok },
		List: func(dir string) []string {
			if dir != "." {
				return nil
			}
			return slices.Collect(maps.Keys(t.Files))
		},
	}
	return project.Doubts(workspace.Changeset{{Path: solutionFile, Existed: true, Old: []byte(t.Files[solutionFile]), New: []byte(t.Solution)}}, nil)
}

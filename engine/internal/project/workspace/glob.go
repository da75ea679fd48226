package workspace

import (
	"context"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"triad/engine/internal/fault"
)

// Matching backtracks, so a pattern's wildcards and alternatives are few.
const maxGlobBytes, maxGlobChoices = 1000, 12

// Glob lists the files that match pattern. One without a slash matches a name in any folder.
func (v *View) Glob(ctx context.Context, pattern string) (Effect, error) {
	matches, err := v.w.globMatcher(pattern)
	if err != nil {
		return Effect{}, err
	}
	paths, err := v.list(ctx, ".", v.snapshot(), matches)
	if err != nil {
		return Effect{}, err
	}
	if len(paths) == 0 {
		return Effect{Text: "No file matches. Try a wider pattern, such as **/*name*. " +
			"Ignored and secret files are never listed."}, nil
	}
	var out strings.Builder
	for i, path := range paths {
		if out.Len()+len(path) > maxOutputBytes {
			fmt.Fprintf(&out, "[%d of %d files. For the rest, use a narrower pattern.]\n", i, len(paths))
			break
		}
		out.WriteString(path + "\n")
	}
	return Effect{Text: out.String()}, nil
}

func (v *View) snapshot() overlay {
	v.mu.RLock()
	defer v.mu.RUnlock()
	return maps.Clone(v.changes)
}

func (w *Workspace) globMatcher(pattern string) (func(path string) bool, error) {
	pattern = filepath.ToSlash(strings.TrimSpace(pattern))
	anchored := strings.Contains(pattern, "/")
	glob := strings.TrimPrefix(strings.TrimPrefix(pattern, filepath.ToSlash(w.Root)+"/"), "./")
	if strings.HasSuffix(pattern, "/") {
		glob += "**"
	}
	if err := checkGlob(glob); err != nil {
		return nil, err
	}
	return func(name string) bool {
		if !anchored {
			name = path.Base(name)
		}
		return matchesGlob(glob, name)
	}, nil
}

func checkGlob(glob string) error {
	switch {
	case len(glob) > maxGlobBytes || strings.Count(glob, "**")+strings.Count(glob, "{") > maxGlobChoices:
		return fault.New(fault.Limit, "the glob is past the limit of %d bytes or %d uses of ** and {}: "+
			"use a simpler one", maxGlobBytes, maxGlobChoices)
	case strings.HasPrefix(glob, "/") || isWithin("..", glob):
		return fault.New(fault.Guard, "the glob %s is outside the workspace: use one relative to it, "+
			"such as src/**/*.go", glob)
	case glob == "" || !doublestar.ValidatePattern(glob):
		return fault.New(fault.Argument, "%q is not a glob: use one such as src/**/*.go, "+
			"and write \\[ for a bracket in a name", glob)
	}
	return nil
}

var bracketEscaper = strings.NewReplacer(`\[`, `\[`, `\]`, `\]`, "[", `\[`, "]", `\]`)

// matchesGlob matches a whole path against a checked glob. In app/[id]/*.tsx the brackets are far
// more often a name than a set, so both readings count.
func matchesGlob(glob, name string) bool {
	if doublestar.MatchUnvalidated(glob, name) {
		return true
	}
	if !strings.Contains(name, "[") {
		return false
	}
	matched, _ := doublestar.Match(bracketEscaper.Replace(glob), name) // a malformed reading matches nothing
	return matched
}

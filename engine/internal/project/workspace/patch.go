package workspace

import (
	"fmt"
	"slices"
	"strings"

	"triad/engine/internal/project/workspace/linediff"
)

const patchContext = 3

// Patch is the diff with paths from the top of the workspace's git repository, if it has one. In a
// subfolder, `git apply` skips any other path, and still exits 0.
func (w *Workspace) Patch(cs Changeset) string {
	if top, ok := repositoryOf(w.Root); ok {
		cs = slices.Clone(cs)
		for i := range cs {
			cs[i].Path, _ = relativeTo(top, w.abs(cs[i].Path))
		}
	}
	return cs.Diff()
}

// Diff returns the changeset in git's form, with paths from the workspace.
func (cs Changeset) Diff() string {
	var patch strings.Builder
	for _, e := range cs {
		e.writePatch(&patch)
	}
	return patch.String()
}

func (e Entry) writePatch(patch *strings.Builder) {
	from, to := patchName("a/"+e.Path), patchName("b/"+e.Path)
	fmt.Fprintf(patch, "diff --git %s %s\n", from, to)
	mode := "100644"
	if e.Mode&0o100 != 0 {
		mode = "100755"
	}
	if strings.Contains(e.Path, " ") { // a tab tells patch programs where such a name ends
		from, to = from+"\t", to+"\t"
	}
	switch {
	case !e.Existed:
		fmt.Fprintf(patch, "new file mode %s\n", mode)
		from = "/dev/null"
	case e.Deleted:
		fmt.Fprintf(patch, "deleted file mode %s\n", mode)
		to = "/dev/null"
	}
	hunks := linediff.Hunks(linediff.Split(string(e.Old)), linediff.Split(string(e.New)), patchContext)
	if len(hunks) > 0 {
		fmt.Fprintf(patch, "--- %s\n+++ %s\n", from, to)
	}
	for _, h := range hunks {
		before, after := h.Counts()
		fmt.Fprintf(patch, "@@ -%d,%d +%d,%d @@\n", h.OldStart, before, h.NewStart, after)
		for _, line := range h.Lines {
			patch.WriteByte(line.Op)
			patch.WriteString(line.Text)
			if !strings.HasSuffix(line.Text, "\n") {
				patch.WriteString("\n\\ No newline at end of file\n")
			}
		}
	}
}

// patchName quotes a name where git needs that. Clean admits no control character.
func patchName(name string) string {
	if !strings.ContainsAny(name, `"\`) {
		return name
	}
	return `"` + strings.NewReplacer(`"`, `\"`, `\`, `\\`).Replace(name) + `"`
}

package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"triad/engine/internal/fault"
)

// changed shows a view's changes as path=text, with a deleted file as path alone.
func changed(v *View) string {
	var lines []string
	for _, e := range v.Changeset() {
		if lines = append(lines, e.Path); !e.Deleted {
			lines[len(lines)-1] += "=" + string(e.New)
		}
	}
	return strings.Join(lines, "|")
}

func TestReplaceChangesEveryFileThatMayChange(t *testing.T) {
	f := newFixture(t, files{
		".gitignore": "gen.py\n", "gen.py": "add(1)\n", "other.py": "add(2)\n", "src/.env": "add(\n",
		"src/a.py": "\uFEFFadd(add(\r\nx\r\n", "src/b.go": "add(\n", "src/c.py": "addx\n", "src/d.bin": "add(\x00", "src/e.py": "add(\xff\n",
	})
	may, err := f.Expand(t.Context(), []string{"src", "gen.py"})
	must(t, err)
	v := f.View(nil, may)
	do := recorder(t, v)
	do(v.Write("src/new.py", "add(3)\n"))
	expectText(t, do(v.Replace(t.Context(), "add(", "sum(", "", "*.go")), "Replaced it in src/b.go (1).")
	expectText(t, do(v.Replace(t.Context(), "add(", "plus(", "", "")), "Replaced it in gen.py (1), src/a.py (2), src/new.py (1)."+
		" It is still in files that you may not change, or that are not UTF-8: other.py, src/e.py.")
	do(v.Replace(t.Context(), "(\nx", "(\ny\nz", "src/a.py", ""))
	expectText(t, changed(v), "gen.py=plus(1)\n|src/a.py=\uFEFFplus(plus(\r\ny\r\nz\r\n|src/b.go=sum(\n|src/new.py=plus(3)\n")

	expectFault(t, errOf(v.Replace(t.Context(), "add(2", "x", "", "")), fault.NotFound, "other.py")
	expectFault(t, errOf(v.Replace(t.Context(), "", "x", "", "")), fault.Argument, "empty")
	expectFault(t, errOf(v.Replace(t.Context(), "plus", strings.Repeat("x", 5<<20), "", "")), fault.Limit, "nothing was replaced")
}

func TestMoveKeepsBytesAndMode(t *testing.T) {
	const script = "\uFEFFecho\r\n"
	f := newFixture(t, files{"run.sh": script, "taken.sh": "x\n", "kept.sh": "y\n"})
	must(t, os.Chmod(filepath.Join(f.Root, "run.sh"), 0o755))
	v := f.View(nil, Writable{Files: []string{"run.sh", "taken.sh", "gone.sh"}, Patterns: []string{"bin/**"}})
	expectFault(t, errOf(v.Move("run.sh", "taken.sh")), fault.Argument, "already exists")
	expectFault(t, errOf(v.Move("run.sh", "elsewhere.sh")), fault.Guard, "not allowed")
	expectFault(t, errOf(v.Move("kept.sh", "bin/kept.sh")), fault.Guard, "not allowed")
	expectFault(t, errOf(v.Move("gone.sh", "bin/gone.sh")), fault.NotFound, "gone.sh")

	do := recorder(t, v)
	do(v.Move("run.sh", "bin/first.sh"))
	expectText(t, do(v.Move("bin/first.sh", "bin/run.sh")), "Moved bin/first.sh to bin/run.sh.")
	expectText(t, changed(v), "bin/run.sh="+script+"|run.sh")
	if moved := v.Changeset(); moved[0].Mode != moved[1].Mode {
		t.Errorf("the mode went from %o to %o", moved[1].Mode, moved[0].Mode)
	}
	do(v.Move("bin/run.sh", "run.sh"))
	expectText(t, changed(v), "")
}

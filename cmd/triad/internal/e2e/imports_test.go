package e2e

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// rows is the table of docs/architecture.md. A package imports only from the rows above its own, and
// from its own sub-packages and their parent. A sub-package is in its parent's row unless it has one.
var rows = []string{
	"adapters handoff roles internal/atomicfile internal/yamldoc ~fault ~text/clip ~text/prompt ~text/redact",
	"adapters/internal engine/api ~args ~settings/catalog ~settings/secret ~project/workspace ~project/testreport ~project/manifest ~fetch ~runs/journal ~work/loop",
	"adapters/openai adapters/responses adapters/anthropic adapters/gemini adapters/scripted ~settings/config ~project/sandbox ~text/notebook",
	"~work/proof ~project/git ~models/dispatch ~models/team ~runs/render",
	"~runs/run",
	"~work/agent",
	"~work/explore",
	"~work/review",
	"~work/change ~tools/pipeline ~tools/ask ~runs/upgrade",
	"~tools/delegate ~tools/orchestrate ~tools/reviewtool ~tools/admin ~tools/bench ~runs/runner",
	"engine",
	"server server/web ~testkit",
	"cmd/triad examples",
}

// place returns the entry of rows that a package belongs to, and its row.
func place(pkg string) (entry string, row int) {
	for i, entries := range rows {
		for name := range strings.FieldsSeq(entries) {
			name = "triad/" + strings.Replace(name, "~", "engine/internal/", 1)
			inside := strings.HasPrefix(pkg, name+"/") && name != "triad/engine" && name != "triad/adapters"
			if (pkg == name || inside) && len(name) > len(entry) {
				entry, row = name, i
			}
		}
	}
	return entry, row
}

func TestPackagesImportOnlyFromTheRowsAbove(t *testing.T) {
	t.Parallel()
	listed, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "triad/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listed)) {
		names := strings.Fields(line)
		pkg, imports := names[0], names[1:]
		entry, row := place(pkg)
		if entry == "" {
			t.Errorf("%s has no row", pkg)
		}
		for _, imported := range imports {
			if other, otherRow := place(imported); other != "" && other != entry && otherRow >= row {
				t.Errorf("%s (row %d) imports %s (row %d)", pkg, row, imported, otherRow)
			}
			if strings.Contains(imported, "mcp-go") && !slices.Contains([]string{"triad/server", "triad/cmd/triad/internal/demo"}, pkg) {
				t.Errorf("%s imports the MCP library", pkg)
			}
		}
	}
}

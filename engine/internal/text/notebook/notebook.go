// Package notebook shows a Jupyter notebook as the source of its cells. Outputs are mostly encoded
// images, which cost a great deal to send and tell a model nothing.
package notebook

import (
	"encoding/json"
	"fmt"
	"path"
	"strings"

	"triad/engine/api"
)

// Note says what Source has done to a file.
const Note = "its cells' source, without outputs"

// Is reports whether a file is named as a notebook.
func Is(file string) bool { return strings.EqualFold(path.Ext(file), ".ipynb") }

// Source returns a notebook's cells in the percent format. Any other file comes back as it is, and so
// does a notebook that cannot be parsed, since that may be the very fault to find.
func Source(file, text string) string {
	var book struct {
		Cells []struct {
			Type   string   `json:"cell_type"`
			Source api.List `json:"source"`
		} `json:"cells"`
	}
	if !Is(file) {
		return text
	}
	err := json.Unmarshal([]byte(strings.TrimPrefix(text, "\uFEFF")), &book)
	if err != nil || book.Cells == nil {
		return text
	}
	var source strings.Builder
	for _, cell := range book.Cells {
		fmt.Fprintf(&source, "# %%%% [%s]\n%s\n", cell.Type, strings.TrimSuffix(strings.Join(cell.Source, ""), "\n"))
	}
	return source.String()
}

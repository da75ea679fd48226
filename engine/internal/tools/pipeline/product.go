package pipeline

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/settings/config"
)

// keep saves the product with the run and, once it is final and whole, as the outputFile. It returns
// the path to show.
func (x *execution) keep(product work, final bool) (string, error) {
	if product.text == "" {
		return "", x.keepPlan()
	}
	own, err := x.scope.WriteFile("product.md", []byte(product.text))
	if err != nil || !final || x.OutputFile == "" {
		return own, err
	}
	if product.flaw != "" {
		x.scope.Warn("%s was not written, because the draft is not whole; what there is of it is in %s",
			x.OutputFile, own)
		return own, nil
	}
	written, err := run.Once(x.scope.At("outputFile"), func() (string, error) { return x.create(product.text) })
	if err != nil {
		return own, fault.New(fault.KindOf(err),
			"outputFile: %w. The product is in %s; mend that and resume the run to write it", err, own)
	}
	return written, nil
}

// keepPlan hands over a plan that was paid for and led to no draft. It is no product, so it is only named.
func (x *execution) keepPlan() error {
	if x.plan == "" {
		return nil
	}
	file, err := x.scope.WriteFile("plan.md", []byte(x.plan))
	if err == nil {
		x.scope.Warn("there is no draft; the plan is in %s", file)
	}
	return err
}

// create takes a file that already holds the product as written: a crash may have come between
// writing it and journaling that.
func (x *execution) create(product string) (string, error) {
	files := x.scope.Workspace
	product = x.scope.Secrets.Restore(product) // the files that it was made from may hold secrets
	written, err := files.CreateNew(x.OutputFile, []byte(product))
	if err == nil {
		return written, nil
	}
	there, readErr := files.View(nil, workspace.Writable{}).Bytes(x.OutputFile, int64(len(product)))
	if readErr != nil || string(there) != product {
		return "", err
	}
	name, err := files.Clean(x.OutputFile)
	return filepath.Join(files.Root, name), err
}

// writesFile reports whether a layer's text is what the outputFile will hold.
func (x *execution) writesFile(index int) bool {
	return x.OutputFile != "" && x.Layers[index].Drafts() &&
		!slices.ContainsFunc(x.Layers[index+1:], config.Layer.Drafts)
}

// unfenced takes a file's content out of the one code fence that models put around it however they
// are asked. It is done before any check, so that the verdict is on the bytes that are written.
func unfenced(text, file string) string {
	opening, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	body, closed := strings.CutSuffix(rest, "\n```")
	isMarkdown := slices.Contains([]string{".md", ".markdown", ".mdx"}, strings.ToLower(path.Ext(file)))
	if isMarkdown || !closed || !strings.HasPrefix(opening, "```") || strings.Contains("\n"+body, "\n```") {
		return text
	}
	return body + "\n"
}

package engine

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/render"
	"triad/engine/internal/runs/runner"
	"triad/engine/internal/tools/admin"
	"triad/internal/atomicfile"
)

// listedRuns keeps a list within the smallest result that hosts take.
const listedRuns = 20

func job(ctx context.Context, c *call, a *api.JobArgs) (any, error) {
	wait := c.wait(a.Poll)
	c.brief = a.Brief
	switch a.Action {
	case "list":
		return c.runner.List(listedRuns, "")
	case "read":
		return c.read(ctx, a)
	case "cancel":
		return c.runner.Cancel(ctx, a.RunID, wait)
	case "resume":
		return c.runner.Resume(ctx, a.RunID, a.Budget, wait)
	case "apply":
		return c.runner.Apply(ctx, a.RunID, wait)
	case "undo":
		return c.runner.Undo(ctx, a.RunID, wait)
	default:
		return c.runner.Wait(ctx, a.RunID, wait)
	}
}

// read returns one page of a run's whole result, or of another of its files.
func (c *call) read(ctx context.Context, a *api.JobArgs) (api.Page, error) {
	record, err := c.runner.Record(a.RunID)
	if err != nil {
		return api.Page{}, err
	}
	store, err := c.runner.Journal()
	if err != nil {
		return api.Page{}, err
	}
	ofRun := *c
	if err := ofRun.adoptStyle(record.ID); err != nil {
		return api.Page{}, err
	}
	dir := store.Dir(record.ID)
	name := cmp.Or(a.File, ofRun.style.ResultFile())
	name = strings.TrimPrefix(name, dir+string(filepath.Separator))
	if name == ofRun.style.ResultFile() && a.Offset == 0 {
		// The first page writes the file afresh; later pages then read one and the same text.
		result, err := c.runner.Wait(ctx, record.ID, runner.Wait{Progress: func(string) {}})
		if err == nil {
			_, err = ofRun.saveWhole(result)
		}
		if err != nil {
			return api.Page{}, err
		}
	}
	shown := name
	if filepath.Ext(name) == ".patch" && !c.AsUser {
		shown, err = c.redactedCopy(record, dir, name, a.Offset == 0)
		if err != nil {
			return api.Page{}, err
		}
	}
	text, size, err := readAt(dir, shown, a.Offset, c.inlineBytes())
	if err != nil {
		return api.Page{}, err
	}
	return c.fitPage(api.Page{RunID: record.ID, File: filepath.Join(dir, name), Text: text}, a.Offset, size), nil
}

// redactedCopy returns the name of a copy of a patch without its secrets, since the patch itself must stay exact.
// A page could cut a secret in two, so the whole is redacted once, and kept for the later pages.
func (c *call) redactedCopy(record journal.Run, dir, name string, afresh bool) (string, error) {
	copied := filepath.Base(name) + ".redacted"
	_, err := os.Stat(filepath.Join(dir, copied))
	if err == nil && !afresh {
		return copied, nil
	}
	exact, _, err := readAt(dir, name, 0, math.MaxInt)
	if err != nil {
		return "", err
	}
	return copied, atomicfile.WriteUnsynced(filepath.Join(dir, copied), []byte(c.runner.Redact(record, exact)), 0o600)
}

func readAt(dir, name string, offset int64, limit int) (text string, size int64, err error) {
	file, err := os.OpenInRoot(dir, name)
	var info os.FileInfo
	if err == nil {
		defer file.Close()
		info, err = file.Stat()
	}
	if err != nil || !info.Mode().IsRegular() {
		return "", 0, fault.New(fault.NotFound, "file %.200q is not one of this run's files in %s; "+
			"pass a path that its result names, or leave file out for the whole result", name, dir)
	}
	if offset > info.Size() {
		return "", 0, fault.New(fault.Argument,
			"offset %d is past the file's %d bytes; start at 0 and follow nextOffset", offset, info.Size())
	}
	page := make([]byte, min(int64(limit), info.Size()-offset))
	if _, err := file.ReadAt(page, offset); err != nil && !errors.Is(err, io.EOF) {
		return "", 0, fault.New(fault.Storage, "cannot read %s: %w", file.Name(), err)
	}
	return string(page), info.Size(), nil
}

// fitPage drops the end of a page until it fits with its escapes and ends on a whole character.
func (c *call) fitPage(page api.Page, offset, size int64) api.Page {
	const smallest = 64 // a page must make progress, however small the limit
	limit := c.inlineBytes()
	for {
		end := offset + int64(len(page.Text))
		page.NextOffset = nil
		if end < size {
			page.NextOffset = &end
		}
		over := c.style.Size(page) - limit
		last, width := utf8.DecodeLastRuneInString(page.Text)
		switch {
		case over > 0 && len(page.Text) > smallest:
			page.Text = page.Text[:max(smallest, len(page.Text)-over/6-1)] // an escape is at most six bytes
		case end < size && last == utf8.RuneError && width == 1 && len(page.Text) > 1:
			page.Text = page.Text[:len(page.Text)-1]
		default:
			return page
		}
	}
}

// The command line's exit statuses.
const (
	// ExitPassed is also for work that is done with no check asked for.
	ExitPassed = 0
	ExitFailed = 1
	// ExitUsage is for bad usage or a bad config.
	ExitUsage = 2
	// ExitUnsettled is for work that is inconclusive, paused or unfinished.
	ExitUnsettled = 3
)

func exitStatus(result any) (exit int, isError bool) {
	switch result := result.(type) {
	case api.Refusal:
		if kind := fault.Kind(result.Error.Kind); kind == fault.Capacity || kind == fault.Internal {
			return ExitUnsettled, true
		}
		return ExitUsage, true
	case admin.Validation:
		if !result.Valid {
			return ExitUsage, true
		}
	case api.Result:
		info := result.Info()
		if info.Status == api.StatusDone && info.Error == nil {
			return exitOfVerdict(result), false
		}
		usageFaults := []fault.Kind{fault.Argument, fault.Config, fault.Sandbox}
		if info.Error != nil && slices.Contains(usageFaults, fault.Kind(info.Error.Kind)) {
			return ExitUsage, true
		}
		return ExitUnsettled, info.Status == api.StatusError || info.Status == api.StatusDone
	}
	return ExitPassed, false
}

func exitOfVerdict(result api.Result) int {
	switch facts := render.FactsOf(result); {
	case facts.Failed:
		return ExitFailed
	case facts.Unsettled:
		return ExitUnsettled
	default:
		return ExitPassed
	}
}

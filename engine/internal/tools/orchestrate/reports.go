package orchestrate

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"triad/engine/api"
	"triad/engine/internal/runs/journal"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/roles"
)

// excerptBytes is the most that a handoff holds of a summary, evidence or commands.
const excerptBytes = 1600

// reportFile is a stage's whole reports on disk.
type reportFile struct {
	Stage   string            `json:"stage"`
	Reports []api.StageReport `json:"reports"`
}

func reportsOf(h *api.Handoff, stage string) *api.Items[api.StageReport] {
	return map[string]*api.Items[api.StageReport]{
		vision: &h.Vision, explore: &h.Explore, research: &h.Research, implement: &h.Impl,
		test: &h.Test, review: &h.Review, scribe: &h.Scribe,
	}[stage]
}

// clearAfter drops a stage's reports and those that rest on them, directly or not.
func clearAfter(h *api.Handoff, stage string) {
	*reportsOf(h, stage) = nil
	for _, role := range roles.All() {
		if slices.Contains(role.Receives, stage) {
			clearAfter(h, role.Stage)
		}
	}
}

// saveReports writes a stage's reports to the run's folder, and gives each its source.
func saveReports(scope run.Scope, stage string, reports []api.StageReport) error {
	path, err := saveJSON(scope, stage, reportFile{stage, reports})
	for i := range reports {
		reports[i].Source = &api.Source{Path: path, Pointer: fmt.Sprintf("/reports/%d", i)}
	}
	return err
}

func saveJSON(scope run.Scope, name string, value any) (string, error) {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return "", err
	}
	return scope.WriteFile(name+".json", data)
}

// reload replaces each excerpt with the whole report that its source names. A report without a
// source is the caller's own, and is taken as it is.
func reload(store *journal.Store, h *api.Handoff) error {
	for _, role := range roles.All() {
		reports := *reportsOf(h, role.Stage)
		for i, excerpt := range reports {
			if excerpt.Source == nil {
				continue
			}
			whole, ok := loadReport(store, role.Stage, *excerpt.Source)
			if !ok {
				return refuse(priorExample, "the source of prior.%s is not one of triad's own reports, "+
					"or has been pruned; pass the handoff back unchanged", role.HandoffKey)
			}
			reports[i] = whole
		}
	}
	return nil
}

func runOf(source api.Source) string { return filepath.Base(filepath.Dir(source.Path)) }

// loadReport never opens the path that it is given, only the one that it would itself have written.
func loadReport(store *journal.Store, stage string, source api.Source) (api.StageReport, bool) {
	dir, name := store.Dir(runOf(source)), stage+".json"
	index, err := strconv.Atoi(strings.TrimPrefix(source.Pointer, "/reports/"))
	if err != nil || index < 0 || source.Path != filepath.Join(dir, name) {
		return api.StageReport{}, false
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return api.StageReport{}, false
	}
	defer root.Close()
	data, err := fs.ReadFile(root.FS(), name)
	if err != nil {
		return api.StageReport{}, false
	}
	var file reportFile
	err = json.Unmarshal(data, &file)
	if err != nil || index >= len(file.Reports) {
		return api.StageReport{}, false
	}
	file.Reports[index].Source = &source
	return file.Reports[index], true
}

// excerpts returns the handoff as a result shows it.
func excerpts(h api.Handoff) api.Handoff {
	for _, role := range roles.All() {
		reports := slices.Clone(*reportsOf(&h, role.Stage))
		for i := range reports {
			for _, text := range []*string{&reports[i].Summary, &reports[i].Evidence, &reports[i].Commands} {
				*text = clip.Middle(*text, excerptBytes)
			}
		}
		*reportsOf(&h, role.Stage) = reports
	}
	return h
}

// keepOwnReports stores the reports that the caller wrote itself, so that their excerpts have a source too.
func keepOwnReports(scope run.Scope, h *api.Handoff) error {
	for _, role := range roles.All() {
		reports := *reportsOf(h, role.Stage)
		if slices.ContainsFunc(reports, func(r api.StageReport) bool { return r.Source == nil }) {
			if err := saveReports(scope, role.Stage, reports); err != nil {
				return err
			}
		}
	}
	return nil
}

package show

import (
	"fmt"

	"triad/engine/api"
)

// Keys says where each endpoint's key comes from.
func Keys(keys []api.KeyStatus) string {
	if len(keys) == 0 {
		return "No keys yet. Store one with `triad key set ENDPOINT`, or run `triad init`."
	}
	rows := [][]string{{"ENDPOINT", "STATUS", "KEY"}}
	for _, key := range keys {
		rows = append(rows, []string{Line(key.Endpoint), key.Status, Line(keySource(key))})
	}
	return Table(rows)
}

func keySource(key api.KeyStatus) string {
	switch key.Status {
	case "env":
		return "from " + key.Variable
	case "stored":
		return "in the " + key.Backend + " store, for " + key.Origin
	case "unbound":
		return "stored for " + key.Origin + ", so not sent; run `triad key set " + key.Endpoint + "`"
	case "missing":
		return "run `triad key set " + key.Endpoint + "`"
	case "unused":
		return "stored for an endpoint that is gone; `triad key rm " + key.Endpoint + "` erases it"
	}
	return "none is sent"
}

// Imported says what an import took and dropped.
func Imported(imported api.Imported) string {
	return "Imported the settings of " + imported.Source + ".\n" +
		section("Merged", imported.Merged) + section("Dropped", imported.Dropped) + section("Notes", imported.Notes)
}

// Prices has a row for each rate of each model.
func Prices(list api.PriceList) string {
	rows := [][]string{{"MODEL", "SOURCE", "DATE", "INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "WHEN"}}
	for _, model := range list.Models {
		head := []string{Line(model.ID), Line(model.PriceSource), Line(model.PriceDate)}
		if len(model.Rates) == 0 {
			rows = append(rows, []string{head[0], "unknown", "", "", "", "", "", ""})
		}
		for _, rate := range model.Rates {
			row := append(head, rate.Input.String(), rate.Output.String(),
				rate.CacheRead.String(), rate.CacheWrite.String(), Line(rate.When))
			rows = append(rows, row)
			head = []string{"", "", ""}
		}
	}
	return list.Currency + " for a million tokens.\n\n" + Table(rows) + section("Warnings", list.Warnings)
}

// PriceUpdate says what an update stored, and which configured models it touched.
func PriceUpdate(update api.PriceUpdate) string {
	saved := count(update.Models, "model")
	text := fmt.Sprintf("Saved the prices of %s in %s, dated %s.\n", saved, update.Path, update.PriceDate)
	if update.Kept > 0 {
		kept := count(update.Kept, "model")
		text += fmt.Sprintf("Left out a steep fall for %s that you have not configured; --yes takes it too.\n", kept)
	}
	if len(update.Moved) == 0 {
		return text + "No configured model's price moved.\n"
	}
	return text + section("Moved, for a million tokens", update.Moved)
}

// Unconfined says what a user gives up by letting a project's commands run without a sandbox.
const Unconfined = `Unconfined commands still run in a private copy of the project, and changes are proven as usual.
But code that a model wrote runs with all your rights: it can read your keys and other files,
change or delete files outside the copy, and use the network.
On Windows, running triad inside WSL keeps the sandbox. To take this back: triad project --unconfined=false`

// Project says what applies in a folder.
func Project(p api.Project) string {
	text := "No project covers " + Line(p.Dir) + ".\n"
	if p.Path != "" {
		text = "Project " + Line(p.Path) + ", whose commands run in " + Line(p.Folder) + ".\n"
	}
	s := p.Sandbox
	timeout := duration(int64(s.TimeoutMs))
	sandbox := []string{"mode " + s.Mode + ", shell " + s.Shell + ", " + timeout + " for a command"}
	switch {
	case s.Mode == "off":
		sandbox = append(sandbox, "commands are not confined")
	case s.Network:
		sandbox = append(sandbox, "the network is open")
	default:
		sandbox = append(sandbox, "the network is closed")
	}
	for _, port := range s.Ports {
		sandbox = append(sandbox, fmt.Sprintf("may reach port %d of this machine", port))
	}
	for _, path := range s.ReadPaths {
		sandbox = append(sandbox, "may read "+path)
	}
	for _, variable := range s.Env {
		sandbox = append(sandbox, "gets "+variable)
	}
	text += section("Commands", p.Commands) + section("Fix commands", p.FixCommands) +
		section("Known failures", p.KnownFailures) + section("Sandbox", sandbox) +
		section("Suggested commands", p.Suggested)
	if len(p.Commands) > 0 {
		return text
	}
	return text + fmt.Sprintf("\nSave a command with: triad project --command %q\n", append(p.Suggested, "COMMAND")[0])
}

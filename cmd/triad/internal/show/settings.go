package show

import "triad/engine/api"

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

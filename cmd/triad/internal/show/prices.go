package show

import (
	"fmt"

	"triad/engine/api"
)

// Prices has a row for each rate of each model.
func Prices(list api.PriceList) string {
	rows := [][]string{{"MODEL", "SOURCE", "DATE", "INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "WHEN"}}
	for _, model := range list.Models {
		head := []string{Line(model.ID), Line(model.PriceSource), Line(model.PriceDate)}
		if len(model.Rates) == 0 {
			rows = append(rows, []string{head[0], "unknown", "", "", "", "", "", ""})
		}
		for _, rate := range model.Rates {
			rows = append(rows, append(head, rate.Input.String(), rate.Output.String(), rate.CacheRead.String(), rate.CacheWrite.String(), Line(rate.When)))
			head = []string{"", "", ""}
		}
	}
	return list.Currency + " for a million tokens.\n\n" + Table(rows) + section("Warnings", list.Warnings)
}

// PriceUpdate says what an update stored, and which configured models it touched.
func PriceUpdate(update api.PriceUpdate) string {
	text := fmt.Sprintf("Saved the prices of %s in %s, dated %s.\n", count(update.Models, "model"), update.Path, update.PriceDate)
	if update.Kept > 0 {
		text += fmt.Sprintf("Left out a steep fall for %s that you have not configured; --yes takes it too.\n", count(update.Kept, "model"))
	}
	if len(update.Moved) == 0 {
		return text + "No configured model's price moved.\n"
	}
	return text + section("Moved, for a million tokens", update.Moved)
}

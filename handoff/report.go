package handoff

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Report is how an agent ends a stage. All of it is the model's own claim.
type Report struct {
	Status   string `json:"status"`
	Summary  string `json:"summary"`
	Evidence string `json:"evidence,omitempty"`
	// Findings are worth knowing; Blocking must be mended before the work can be accepted.
	Findings []string `json:"findings,omitempty"`
	Blocking []string `json:"blocking,omitempty"`
	// Unresolved are open questions, and NeededFiles the files that the agent needs leave to change.
	Unresolved  []string `json:"unresolved,omitempty"`
	NeededFiles []string `json:"neededFiles,omitempty"`
}

// ParseReport reads a report from a tool call's arguments or from a final message. The status comes
// back spelt as in statuses. An error is written for the model, and says what to mend.
func ParseReport(text string, statuses []string) (Report, error) {
	var report Report
	problem := errors.New(`there is no complete JSON object with a "status" and a "summary"`)
	objects, _ := scan(text)
	for _, object := range objects {
		stated := reportFields(object)
		if stated["status"] == nil {
			continue
		}
		next, err := reportOf(stated, statuses)
		switch {
		case next.Status != "" && report.Status != "" && next.Status != report.Status:
			// One of them may be quoted from the work under review, so neither is believed.
			return Report{}, twoStatuses(report.Status, next.Status)
		case next.Status != "":
			report, problem = next, err
		case report.Status == "":
			problem = err
		}
	}
	if problem != nil {
		return Report{}, problem
	}
	return report, nil
}

// reportFields looks inside the envelope of a tool call that was written out as text.
func reportFields(object json.RawMessage) fields {
	outer := fieldsOf(object)
	inner := slices.Concat(outer["report"], outer["arguments"], outer["parameters"])
	if outer["status"] == nil && len(inner) == 1 && inner[0][0] == '{' {
		return fieldsOf(inner[0])
	}
	return outer
}

// reportOf returns the status, if it is a valid one, even beside an error.
func reportOf(stated fields, statuses []string) (Report, error) {
	var report Report
	for _, value := range stated["status"] {
		word := strings.NewReplacer(" ", "_", "-", "_").Replace(scalar(value))
		i := slices.IndexFunc(statuses, func(status string) bool { return strings.EqualFold(status, word) })
		if i < 0 {
			return Report{}, fmt.Errorf(`"status" is %.40q, but must be one of %s`, scalar(value),
				strings.Join(statuses, ", "))
		}
		if report.Status != "" && report.Status != statuses[i] {
			return report, twoStatuses(report.Status, statuses[i])
		}
		report.Status = statuses[i]
	}
	report.Summary = strings.Join(reportItems(stated["summary"]), "\n")
	report.Evidence = strings.Join(reportItems(stated["evidence"]), "\n")
	report.Findings = reportList(stated["findings"])
	report.Blocking = reportList(stated["blocking"])
	report.Unresolved = reportList(stated["unresolved"])
	report.NeededFiles = reportList(slices.Concat(stated["neededfiles"], stated["needed_files"]))
	if report.Summary == "" {
		return report, errors.New(`"summary" is missing or empty: say there what you found or did`)
	}
	return report, nil
}

func twoStatuses(first, second string) error {
	return fmt.Errorf("there are two statuses, %s and %s: give one report with one status", first, second)
}

// reportItems takes a list, a lone value, or a list that was quoted as a string. An item that is an
// object stays JSON, so that nothing the model said is lost.
func reportItems(values []json.RawMessage) (items []string) {
	for _, value := range values {
		var list []json.RawMessage
		if err := json.Unmarshal([]byte(scalar(value)), &list); err != nil {
			list = []json.RawMessage{value}
		}
		for _, item := range list {
			if text := scalar(item); text != "" {
				items = append(items, text)
			}
		}
	}
	return items
}

// reportList drops the words with which models fill an empty list, which would read as findings.
func reportList(values []json.RawMessage) (list []string) {
	fillers := []string{"none", "n/a", "null", "false", "{}", "-", "无"}
	for _, item := range reportItems(values) {
		if !slices.Contains(fillers, strings.ToLower(strings.TrimRight(item, ".。"))) {
			list = append(list, item)
		}
	}
	return list
}

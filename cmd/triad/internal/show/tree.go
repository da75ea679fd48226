package show

import (
	"cmp"
	"fmt"
	"strings"

	"triad/engine/api"
)

// Tree is a run's graph, with the requests of those boxes whose requests were asked for.
type Tree struct {
	api.Graph
	Requests map[string][]api.Request `json:"requests,omitempty"`
	Proof    *api.Proof               `json:"proof,omitempty"`
}

func (t Tree) String() string {
	created := t.Created.Local().Format(toTheMinute)
	text := fmt.Sprintf("%s\n%s · %s · %s · %s\n", Line(t.Title), t.RunID, t.Tool, state(t.RunSummary), created)
	if t.Workspace != "" {
		text += "Workspace: " + Line(t.Workspace) + "\n"
	}
	if t.Error != nil {
		text += "Stopped (" + t.Error.Kind + "): " + Line(t.Error.Message) + "\n"
	}
	if t.PatchNote != "" {
		text += "Patch: " + Line(t.PatchNote) + "\n"
	}
	text += proofLines(t.Proof)
	children := map[string][]api.Box{}
	for _, box := range t.Boxes {
		children[box.Parent] = append(children[box.Parent], box)
	}
	rows := [][]string{{"STEP", "MODEL", "STATUS", "TIME", "TOKENS", "COST"}}
	rows = append(rows, t.branches(children, "", "")...)
	rows = append(rows, []string{"total", "", "", "", tokens(t.Usage), Cost(t.Cost)})
	text += "\n" + Table(rows)
	if len(t.Actions) > 0 {
		text += fmt.Sprintf("\nYou can: triad runs %s %s\n", strings.Join(t.Actions, "|"), t.RunID)
	}
	return text
}

// proofLines says what was shown of a change, and what is in doubt, for one who is about to apply it.
func proofLines(proof *api.Proof) string {
	if proof == nil {
		return ""
	}
	parts := []string{"Proof: " + proof.Level}
	if after := proof.After; after != nil {
		counts := fmt.Sprintf("%d passed, %d failed, %d skipped", after.Passed, after.Failed, after.Skipped)
		parts = append(parts, counts)
	}
	if verifier := proof.Verifier; verifier != nil {
		parts = append(parts, "verifier "+Line(verifier.ModelID)+": "+verifier.Verdict)
	}
	text := strings.Join(parts, " · ") + "\n"
	if proof.Reason != "" {
		text += "Not accepted: " + Line(proof.Reason) + "\n"
	}
	if tests := proof.Independent; tests != nil {
		counts := fmt.Sprintf("%d proving, %d guarding, %d withdrawn", tests.Proving, tests.Guarding, tests.Withdrawn)
		line := "Independent tests by " + tests.ModelID + ": " + counts + " · " + tests.PatchFile
		text += Line(strings.TrimSuffix(line, " · ")) + "\n"
	}
	if len(proof.StillFailing) > 0 {
		text += "Still failing: " + Line(strings.Join(proof.StillFailing, ", ")) + "\n"
	}
	for _, note := range cmp.Or(proof.Verifier, &api.Verifier{}).Notes {
		text += "Note: " + Line(note) + "\n"
	}
	for _, doubt := range proof.Doubts {
		where := doubt.File
		if doubt.Line > 0 {
			where = fmt.Sprintf("%s:%d", where, doubt.Line)
		}
		text += "Doubt (" + Line(strings.TrimSpace(doubt.Kind+" "+where)) + "): " + Line(doubt.Text) + "\n"
	}
	return text
}

func (t Tree) branches(children map[string][]api.Box, parent, indent string) (rows [][]string) {
	boxes := children[parent]
	for i, box := range boxes {
		fork, stem := "├─ ", "│  "
		if i == len(boxes)-1 {
			fork, stem = "└─ ", "   "
		}
		name := Line(box.Name)
		if box.Rework {
			name += " (rework)"
		}
		row := []string{indent + fork + name, Line(box.Model), Line(box.Status), duration(box.Ms), "", ""}
		if box.Calls > 0 {
			row[4], row[5] = tokens(box.Usage), Cost(box.Cost)
		}
		rows = append(rows, row)
		rows = append(rows, t.requests(box, indent+stem)...)
		rows = append(rows, t.branches(children, box.Key, indent+stem)...)
	}
	return rows
}

func (t Tree) requests(box api.Box, indent string) (rows [][]string) {
	requests, asked := t.Requests[box.Key]
	if hidden := box.Calls - len(requests); asked && hidden > 0 {
		note := fmt.Sprintf("%s· %d earlier, past historyLimit", indent, hidden)
		rows = append(rows, []string{note, "", "", "", "", ""})
	}
	for _, request := range requests {
		used := "unknown"
		cost := api.Cost{Amount: request.Cost, Currency: request.Currency}
		if request.Usage != nil {
			used = tokens(*request.Usage)
		}
		if request.Estimated {
			cost.EstimatedCalls = 1
		}
		rows = append(rows, []string{
			indent + "· " + request.Started.Local().Format("15:04:05"), Line(request.Endpoint + "/" + request.Model),
			Line(cmp.Or(request.Failure, request.State)), duration(request.Ms), used, Cost(cost),
		})
	}
	return rows
}

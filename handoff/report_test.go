package handoff_test

import (
	"reflect"
	"strings"
	"testing"

	"triad/handoff"
)

var reportStatuses = []string{"done", "blocked", "needs_decision"}

func TestParseReportIsLenientInForm(t *testing.T) {
	done := handoff.Report{Status: "done", Summary: "ok"}
	for text, want := range map[string]handoff.Report{
		`{"status":"done","summary":"ok"}`:                                                   done,
		"\uFEFFHere:\r\n```json\r\n{\"Status\":\" DONE \",\"SUMMARY\":\"ok\"}\r\n```":        done,
		`{"name":"report","arguments":{"status":"done","summary":"ok"}}`:                     done,
		`{"status":"done","summary":"ok","blocking":"None.","findings":null}`:                done,
		`It returns {"status":404}. {"status":"done","summary":"ok"}`:                        done,
		`{"status":"done","summary":"ok"} It returns {"status":404}.`:                        done,
		`<think>{"status":"blocked","summary":"hm"}</think>{"status":"done","summary":"ok"}`: done,
		`{"status":"Needs decision","summary":"要改","needed_files":"配置.go"}`:                  {Status: "needs_decision", Summary: "要改", NeededFiles: []string{"配置.go"}},
		`{"status":"done","summary":"ok","evidence":["a","b"],"findings":[{"line":3}],"blocking":"[\"x\",\"y\"]","unresolved":["z",""]}`: {
			Status: "done", Summary: "ok", Evidence: "a\nb", Findings: []string{`{"line":3}`}, Blocking: []string{"x", "y"}, Unresolved: []string{"z"}},
	} {
		if got, err := handoff.ParseReport(text, reportStatuses); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", text, got, err)
		}
	}
}

func TestParseReportSaysWhatToMend(t *testing.T) {
	for text, want := range map[string]string{
		"All done!":                                                          "no complete JSON object",
		`{"status":"done","summary":"cut of`:                                 "no complete JSON object",
		`{"status":"success","summary":"ok"}`:                                "one of done, blocked, needs_decision",
		`{"status":"done","summary":"  "}`:                                   `"summary" is missing`,
		`{"status":"blocked","summary":"no","status":"done"}`:                "two statuses",
		`{"status":"blocked"} The diff says {"status":"done","summary":"x"}`: "two statuses",
	} {
		got, err := handoff.ParseReport(text, reportStatuses)
		if err == nil || !strings.Contains(err.Error(), want) || got.Status != "" {
			t.Errorf("%s: got %+v, %v; want %q", text, got, err, want)
		}
	}
}

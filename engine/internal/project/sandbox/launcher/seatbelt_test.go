//go:build unix

package launcher

import (
	"regexp"
	"strings"
	"testing"

	"triad/engine/internal/project/sandbox/policy"
)

func TestSeatbeltProfile(t *testing.T) {
	const base = `/opt/tools/my "project")`
	job := &Job{Scratch: "/views/one", Temp: "/tmp/one", Plan: &policy.Plan{
		Rules:  []policy.Rule{{Path: "/opt/tools", Access: policy.Shown}, {Path: base, Access: policy.View}, {Path: "/views", Access: policy.Hidden}},
		Covers: map[string][]byte{"/opt/tools/.npmrc": nil, base + "/.env": nil},
	}}
	arguments := job.seatbeltArguments()
	profile := arguments[len(arguments)-1]
	var rules []string
	for _, rule := range regexp.MustCompile(`\((\w+ \S+) .*\(param "(\w+)"\)`).FindAllStringSubmatch(profile, -1) {
		for _, argument := range arguments {
			if path, ok := strings.CutPrefix(argument, rule[2]+"="); ok {
				rules = append(rules, rule[1]+" "+path)
			}
		}
	}
	want := "allow file-read-data /opt/tools; deny file-read-data " + base + "; deny file-read-data /views; " +
		"deny file-read-data /opt/tools/.npmrc; allow file-read-data /views/one; allow file-write* /views/one; " +
		"allow file-read-data /tmp/one; allow file-write* /tmp/one"
	if got := strings.Join(rules, "; "); got != want {
		t.Errorf("rules are %s", got)
	}
	if !strings.Contains(profile, "(deny default)") || strings.Contains(profile, "*:*") || strings.Count(profile, "(") != strings.Count(profile, ")") {
		t.Error(profile)
	}
	job.Network = true
	if !strings.Contains(strings.Join(job.seatbeltArguments(), " "), `(remote ip "*:*")`) {
		t.Error("sandbox.network opens nothing")
	}
}

package testreport

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

var (
	tapResult = pattern(
		`^( *)(not ok|ok)(?: +(\d+))?(?: +-)?(?: +(.*?))??(?: *# *(?i:(skip|todo)\S*).*| +# time=.*| in \d+ms)?$`,
	)
	tapPlan = pattern(`^1\.\.(\d+)(?: *#.*)?$`)
)

// tapReader reads the Test Anything Protocol. Any program can print "ok 1", so results count only in
// a stream that has a version line or a plan, and passes only where the plan adds up.
type tapReader struct {
	done    []run
	total   int
	stream  tapStream
	failure *excerpt
}

type tapStream struct {
	tests      []Test
	outputs    map[int]*excerpt
	subtests   []string // the names of the open subtests, by depth
	results    int      // at the top level
	plan       int
	hasPlan    bool
	hasVersion bool
}

func (t *tapReader) take(line string) {
	s, bare := &t.stream, strings.TrimLeft(line, " ")
	switch {
	case strings.HasPrefix(line, "TAP version "):
		t.close()
		s.hasVersion = true
	case strings.HasPrefix(line, "1..") && tapPlan().MatchString(line):
		if s.hasPlan {
			t.close()
		}
		s.plan, _ = strconv.Atoi(tapPlan().FindStringSubmatch(line)[1])
		s.hasPlan = true
		if s.results > 0 {
			t.close()
		}
	case strings.HasPrefix(bare, "# Subtest: "):
		depth := min((len(line)-len(bare))/4, len(s.subtests))
		s.subtests = append(s.subtests[:depth], strings.TrimPrefix(bare, "# Subtest: "))
		t.failure = nil
	case (strings.HasPrefix(bare, "ok") || strings.HasPrefix(bare, "not ok")) && t.result(line):
	case t.failure != nil:
		t.failure.add(line + "\n")
	}
}

func (t *tapReader) result(line string) bool {
	s, match := &t.stream, tapResult().FindStringSubmatch(line)
	// "ok  \tpackage" is a line of go test, and an indent of two belongs to a test's diagnostics.
	if match == nil || len(match[1])%4 != 0 || strings.Contains(line, "\t") && match[3] == "" {
		return false
	}
	depth := len(match[1]) / 4
	if depth == 0 {
		s.results++
	}
	name := cmp.Or(match[4], "test "+cmp.Or(match[3], strconv.Itoa(s.results)))
	test := Test{
		Name:   strings.Join(append(slices.Clone(s.subtests[:min(depth, len(s.subtests))]), name), " > "),
		Status: Passed,
	}
	t.failure = nil
	t.total++
	if t.total > maxTests {
		return true
	}
	if match[5] != "" {
		test.Status = Skipped
	} else if match[2] == "not ok" {
		if s.outputs == nil {
			s.outputs = map[int]*excerpt{}
		}
		test.Status, t.failure = Failed, &excerpt{}
		s.outputs[len(s.tests)] = t.failure
	}
	s.tests = append(s.tests, test)
	return true
}

func (t *tapReader) close() {
	s := t.stream
	t.stream, t.failure = tapStream{}, nil
	if !s.hasPlan && !s.hasVersion || len(t.done) > maxTests {
		return
	}
	for i, output := range s.outputs {
		s.tests[i].Output = output.String()
	}
	if !s.hasPlan || s.plan != s.results {
		s.tests = slices.DeleteFunc(s.tests, func(test Test) bool { return test.Status == Passed })
	}
	t.done = append(t.done, run{runner: tap, tests: s.tests})
}

func (t *tapReader) runs() []run {
	t.close()
	return t.done
}

package released

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// lastRelease holds the surface. Each release offered all that those before it did, so theirs are not kept.
const lastRelease = "testdata/462cc83"

// surfaces are what programs depend on. Each is written down by take, for a release and for today, and
// faults says what today's lacks.
var surfaces = []struct {
	file   string
	take   func(t *testing.T, binary string) string
	faults func(released, today string) []string
}{
	{"tools.json", takeTools, listingFaults},
	{"prompts.json", takePrompts, listingFaults},
	{"results.txt", takeResults, lostFacts},
	{"commands.txt", takeCommands, lostFacts},
}

func TestSurface(t *testing.T) {
	binary := today(t)
	for _, surface := range surfaces {
		t.Run(surface.file, func(t *testing.T) {
			t.Parallel()
			released, err := os.ReadFile(filepath.Join(lastRelease, surface.file))
			must(t, err)
			for _, fault := range surface.faults(string(released), surface.take(t, binary)) {
				t.Error(fault)
			}
		})
	}
}

// openFinished unpacks a home that holds a finished run, and returns that run's id.
func openFinished(t *testing.T, binary string) (_ *site, runID string) {
	t.Helper()
	home := loadRun(t, filepath.Join(lastRelease, "homes", "team_delegate", "verifier"+frozenSuffix)).done()
	runID, _ = home.Visit[0].Result["runId"].(string)
	return unpack(t, binary, home.state), runID
}

// facts are lines of the form "thing: what holds for it". Each stands alone, so that an addition
// only ever adds lines.
type facts []string

func (f *facts) add(thing, fact string) { *f = append(*f, thing+": "+fact) }

func (f facts) String() string {
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(f))), "\n") + "\n"
}

// lostFacts names each released line that is gone, beside what is new about the same thing.
func lostFacts(released, today string) (faults []string) {
	old, now := strings.Split(released, "\n"), strings.Split(today, "\n")
	for _, line := range old {
		if slices.Contains(now, line) {
			continue
		}
		fault := "no longer holds: " + line
		thing, _, _ := strings.Cut(line, ": ")
		for _, other := range now {
			if strings.HasPrefix(other, thing+": ") && !slices.Contains(old, other) {
				fault += "\n\ttoday: " + other
			}
		}
		faults = append(faults, fault)
	}
	return faults
}

// addFields adds the path and type of each value in a JSON result. A null shows only that its field is there.
func (f *facts) addFields(path string, value any) {
	switch value := value.(type) {
	case object:
		for key, field := range value {
			f.addFields(path+"."+key, field)
		}
		f.add(path, "object")
	case []any:
		for _, item := range value {
			f.addFields(path+"[]", item)
		}
		f.add(path, "array")
	case string:
		f.add(path, "string")
	case float64:
		f.add(path, "number")
	case bool:
		f.add(path, "boolean")
	}
	f.add(path, "present")
}

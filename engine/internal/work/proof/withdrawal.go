package proof

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"triad/engine/internal/project/testreport"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/work/proof/inspect"
)

// Withdrawal is an author's taking back of a test, or of a file.
type Withdrawal struct {
	Test   string `json:"test"`
	Reason string `json:"reason"`
	// Tests are those that it was about and that are still in their files, such as one case of a table.
	Tests []testreport.Test `json:"tests,omitempty"`
	// From holds a hash of the text of each file that it was about.
	From []string `json:"from,omitempty"`
}

// Covers reports whether the withdrawal names a test, its function or its file.
func (w Withdrawal) Covers(test testreport.Test) bool {
	return w.Test != "" && slices.Contains([]string{test.Name, test.Function, test.File, bareName(test)}, w.Test)
}

// isWithdrawn never holds for a test that was written later under the same name.
func (t IndependentTests) isWithdrawn(test testreport.Test) bool {
	return slices.ContainsFunc(t.Withdrawn, func(w Withdrawal) bool {
		return w.Covers(test) && len(inFile(w.Tests, test.File)) > 0
	})
}

func inFile(tests []testreport.Test, file string) []testreport.Test {
	return where(tests, func(test testreport.Test) bool { return test.File == file })
}

func hashOf(file workspace.Entry) string { return fmt.Sprintf("%.8x", sha256.Sum256(file.New)) }

// Withdraw takes back some of the known tests. A file or a whole function is cut out,
// since a test that crashes would go on hiding those after it.
func (t *IndependentTests) Withdraw(withdrawals []Withdrawal, known []testreport.Test) {
	t.Withdrawn = slices.Clone(t.Withdrawn)
	for _, w := range withdrawals {
		w.Tests = where(known, w.Covers)
		isRepeat := func(old Withdrawal) bool { return old.Test == w.Test && all(w.Tests, t.isWithdrawn) }
		if slices.ContainsFunc(t.Withdrawn, isRepeat) {
			continue
		}
		for _, file := range t.Files {
			if len(inFile(w.Tests, file.Path)) > 0 {
				w.From = append(w.From, hashOf(file))
			}
		}
		t.Withdrawn = append(t.Withdrawn, w)
	}
	var files workspace.Changeset
	for _, file := range t.Files {
		if slices.ContainsFunc(withdrawals, func(w Withdrawal) bool { return w.Test == file.Path }) {
			file.New = nil
		} else {
			file = t.withoutFunctions(file, inFile(known, file.Path))
		}
		if len(file.New) > 0 {
			files = append(files, file)
		} else {
			t.forget(func(test testreport.Test) bool { return test.File == file.Path })
		}
	}
	t.Files = files
}

// withoutFunctions cuts out each function of which no case stands.
func (t *IndependentTests) withoutFunctions(file workspace.Entry, known []testreport.Test) workspace.Entry {
	isCut := func(test testreport.Test) bool {
		cases := where(known, func(other testreport.Test) bool { return functionOf(other) == functionOf(test) })
		return len(cases) > 0 && all(cases, t.isWithdrawn)
	}
	cut := where(known, isCut)
	if len(cut) == 0 {
		return file
	}
	shorter, found := inspect.WithoutTests(file, cut)
	if !found {
		return file
	}
	t.forget(isCut)
	return shorter
}

func (t *IndependentTests) forget(isGone func(testreport.Test) bool) {
	for i, w := range t.Withdrawn {
		t.Withdrawn[i].Tests = slices.DeleteFunc(slices.Clone(w.Tests), isGone)
	}
}

// standing is a file without any function that has a withdrawn case. It is empty if that cannot be cut out.
func (t IndependentTests) standing(file workspace.Entry) workspace.Entry {
	var withdrawn []testreport.Test
	for _, w := range t.Withdrawn {
		withdrawn = append(withdrawn, inFile(w.Tests, file.Path)...)
	}
	if len(withdrawn) > 0 {
		file, _ = inspect.WithoutTests(file, withdrawn)
	}
	return file
}

// Standing is the change that adds the tests which were not withdrawn, under names that no file of beside has.
func (t IndependentTests) Standing(beside workspace.Changeset) (added workspace.Changeset) {
	for _, file := range t.Files {
		file = t.standing(file)
		folder, name := path.Split(file.Path)
		end := len(strings.TrimSuffix(strings.Split(name, ".")[0], "_test"))
		for n := 2; slices.Contains(slices.Concat(beside, added).Paths(), file.Path); n++ {
			file.Path = fmt.Sprint(folder, name[:end], "_", n, name[end:])
		}
		if len(file.New) > 0 {
			added = added.With(workspace.Changeset{file})
		}
	}
	return added
}

// Adopt adds the standing tests of other work.
func (t *IndependentTests) Adopt(other IndependentTests) {
	t.ModelID = cmp.Or(t.ModelID, other.ModelID)
	t.Files = t.Files.With(other.Standing(t.Files))
}

// OverruledBy leaves out the files of which later work has adopted a copy, and withdrawn a test there.
// That copy then judges in their place.
func (t IndependentTests) OverruledBy(later IndependentTests) IndependentTests {
	t.Files = where(t.Files, func(file workspace.Entry) bool {
		hash := hashOf(t.standing(file))
		return !slices.ContainsFunc(later.Withdrawn, func(w Withdrawal) bool { return slices.Contains(w.From, hash) })
	})
	return t
}

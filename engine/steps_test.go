package engine_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"triad/adapters/scripted"
	"triad/engine/api"
	"triad/engine/internal/project/workspace/treetest"
	"triad/engine/internal/testkit"
)

var sequences = flag.Int("sequences", 4, "how many random sequences of steps to try on a workspace")

// The project of these tests is a set of slots. Each is a line "FILE:N=VALUE", and no value is used twice, so
// the files always show whose work a slot holds. A file of one slot may be absent, which is the value "".
type slots map[string]string

var (
	longFiles  = []string{"a.txt", "src/b.txt"}
	shortFiles = []string{"src/c.txt", "new/d.txt"}
)

const slotsInAFile = 7

// patch is a run as the model knows it, from the diff in its result.
type patch struct {
	id       string
	from, to slots
	prior    *patch
	// partial marks a follow-up that said it had not taken over all the prior work.
	partial bool
}

// steps drives the real engine and git, and checks each step against the slots.
type steps struct {
	*testkit.Kit
	random  *rand.Rand
	patches []*patch
	values  int
	stashes int
	log     []string
	// job is what the worker does when it is next prompted.
	job atomic.Pointer[func() scripted.Reply]
}

func TestAnyOrderOfStepsLosesNothingAndEveryStateIsTrue(t *testing.T) {
	treetest.Need(t, "git")
	for seed := range *sequences {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := newSteps(t, uint64(seed))
			all := []func(){
				s.delegate, s.delegate, s.followUp, s.followUp, s.apply, s.apply, s.undo, s.undo, s.undo,
				s.editByHand, s.editByHand, s.stash, s.pop, s.checkOut, s.commit,
			}
			s.delegate()
			for range 20 {
				pick(s, all)()
				s.expectTrueStates()
			}
		})
	}
}

func newSteps(t *testing.T, seed uint64) *steps {
	s := &steps{random: rand.New(rand.NewPCG(seed, 1))}
	config := testkit.Models + "roles: [{name: worker, modelId: cheap, verifierModelId: other}]\nsettings: {qualityRetries: 0}\n"
	s.Kit = testkit.New(t, config, func(request scripted.Request) scripted.Reply {
		if testkit.Verifying(request) {
			return scripted.Reply{Text: testkit.Passes}
		}
		if job := s.job.Swap(nil); job != nil {
			return (*job)()
		}
		return scripted.Reply{Text: "Done."}
	})
	for _, file := range longFiles {
		var text string
		for n := range slotsInAFile {
			text += fmt.Sprintf("%s:%d=start\n", file, n)
		}
		s.Write(file, text)
	}
	s.Write(shortFiles[0], shortFiles[0]+":0=start\n")
	s.git("init", "-q")
	s.commit()
	return s
}

func pick[T any](s *steps, choices []T) T { return choices[s.random.IntN(len(choices))] }

func (s *steps) fail(format string, args ...any) {
	s.Helper()
	s.Fatalf("%s\nafter:\n  %s\nwith %v", fmt.Sprintf(format, args...), strings.Join(s.log, "\n  "), s.slots())
}

func (s *steps) note(format string, args ...any) { s.log = append(s.log, fmt.Sprintf(format, args...)) }

func (s *steps) git(args ...string) string {
	s.note("git %s", args)
	return treetest.Git(s, s.Workspace, args...)
}

func slotsIn(text, prefix string) slots {
	found := slots{}
	for line := range strings.Lines(text) {
		line, marked := strings.CutPrefix(strings.TrimSpace(line), prefix)
		if slot, value, ok := strings.Cut(line, "="); ok && marked {
			found[slot] += value // a line that is there twice shows as a value that nobody wrote
		}
	}
	return found
}

func (s *steps) slots() slots {
	var text string
	for _, file := range slices.Concat(longFiles, shortFiles) {
		data, _ := os.ReadFile(filepath.Join(s.Workspace, file))
		text += string(data)
	}
	return slotsIn(text, "")
}

func fileOf(slot string) string { return slot[:strings.Index(slot, ":")] }

func (s *steps) someSlot() string {
	if s.random.IntN(6) == 0 {
		return pick(s, shortFiles) + ":0"
	}
	return fmt.Sprintf("%s:%d", pick(s, longFiles), s.random.IntN(slotsInAFile))
}

func (s *steps) newValue(author string) string {
	s.values++
	return fmt.Sprint(author, s.values)
}

// drawHandEdit returns an edit that the user can make at any moment.
func (s *steps) drawHandEdit() (slot, value string, edit func()) {
	slot, value = s.someSlot(), s.newValue("user")
	return slot, value, func() {
		text, _ := os.ReadFile(filepath.Join(s.Workspace, fileOf(slot)))
		old, line := slot+"="+s.slots()[slot]+"\n", slot+"="+value+"\n"
		if len(text) > 0 {
			line = strings.Replace(string(text), old, line, 1)
		}
		s.Write(fileOf(slot), line)
	}
}

func (s *steps) editByHand() {
	slot, value, edit := s.drawHandEdit()
	s.note("the user sets %s=%s", slot, value)
	edit()
}

func (s *steps) commit() {
	if s.stashes == 0 { // git itself could not pop a stash otherwise
		s.git("add", "-A")
		s.git("commit", "-qm", "work", "--allow-empty")
	}
}

func (s *steps) stash() {
	if strings.HasPrefix(s.git("stash", "-u"), "Saved") {
		s.stashes++
	}
}

func (s *steps) pop() {
	if s.stashes > 0 {
		s.git("reset", "-q", "--hard")
		s.git("clean", "-qfd")
		s.git("stash", "pop")
		s.stashes--
	}
}

func (s *steps) checkOut() { s.git("checkout", "-q", "HEAD", "--", pick(s, longFiles)) }

func (s *steps) delegate() { s.work(nil) }
func (s *steps) followUp() { s.work(pick(s, s.patches)) }

// drawWork returns a worker's turn that changes one or two slots. It edits the whole of a line that it has not
// read, by what follows the line's own name.
func (s *steps) drawWork(seen slots) (reply scripted.Reply) {
	for _, slot := range slices.Compact([]string{s.someSlot(), s.someSlot()}) {
		line := slot + "=" + s.newValue("worker") + "\n"
		use := testkit.Use("edit", testkit.Args{"path": fileOf(slot), "old": slot + "=" + seen[slot] + "\n", "new": line})
		if seen[slot] == "" {
			use = testkit.Use("write", testkit.Args{"path": fileOf(slot), "content": line})
		} else if slices.Contains(shortFiles, fileOf(slot)) && s.random.IntN(2) == 0 {
			use = testkit.Use("delete", testkit.Args{"path": fileOf(slot)})
		}
		reply.ToolCalls = append(reply.ToolCalls, use.ToolCalls...)
	}
	return reply
}

// work delegates a change. Now and then the user edits a file while the worker is at it.
func (s *steps) work(prior *patch) {
	before := s.slots()
	args := testkit.Args{"task": "Change some lines", "files": ".", "apply": pick(s, []string{"on-pass", "on-pass", "never"})}
	made := &patch{prior: prior}
	if prior != nil {
		args["prior"] = prior.id
	}
	start, reply := maps.Clone(before), s.drawWork(before)
	slot, value, edit := s.drawHandEdit()
	if s.random.IntN(3) == 0 {
		s.note("meanwhile the user sets %s=%s", slot, value)
		before[slot] = value
	} else {
		edit = func() {}
	}
	s.job.Store(new(func() scripted.Reply { edit(); return reply }))
	result := testkit.Result[api.DelegateResult](s.Kit, "team_delegate", args)
	made.id, made.from, made.to = result.RunID, slotsIn(result.Changes.Diff, "-"), slotsIn(result.Changes.Diff, "+")
	s.note("%v gives %s: %v to %v, %q %v", args, made.id, made.from, made.to, result.Changes.State, result.Error)
	if result.Status != api.StatusDone {
		s.fail("the run is %s, want it done", result.Status)
	}
	s.patches = append(s.patches, made)
	s.expectMoves(before, made.from, made.to)
	if result.Error != nil && (result.Next == nil || result.Next.Tool != "team_delegate") {
		s.fail("next is %+v, want a follow-up", result.Next)
	}
	made.partial = prior != nil && prior.partial || strings.Contains(strings.Join(result.Warnings, ""), "the prior work")
	if !made.partial {
		s.expectWholeChain(start, made)
	}
}

// expectWholeChain checks that a follow-up brings along each patch of its chain that the files had nothing of.
func (s *steps) expectWholeChain(start slots, made *patch) {
	later := slots{}
	for p := made.prior; p != nil; p = p.prior {
		for _, slot := range p.slots() {
			_, redone := later[slot]
			absent := !slices.ContainsFunc(p.slots(), func(slot string) bool { return start[slot] != p.from[slot] })
			if absent && !redone && p.from[slot] != "" && p.to[slot] != "" && !slices.Contains(made.slots(), slot) {
				s.fail("%s lacks the change of %s to %s", made.id, p.id, slot)
			}
			later[slot] = ""
		}
	}
}

func (p *patch) slots() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(p.from)), maps.Keys(p.to)))))
}

// expectMoves checks that each slot is as before, or has gone from one side of a patch to the other.
func (s *steps) expectMoves(before, from, to slots) {
	now := s.slots()
	for _, slot := range (&patch{from: before, to: now}).slots() {
		if now[slot] != before[slot] && (before[slot] != from[slot] || now[slot] != to[slot]) {
			s.fail("%s went from %q to %q, which is no part of the patch", slot, before[slot], now[slot])
		}
	}
}

// act applies or undoes a patch, and reports whether that was carried out. A refusal must change nothing.
func (s *steps) act(action string, p *patch, from, to slots) bool {
	before := s.slots()
	reply := s.Call("tri_job", api.JobArgs{Action: action, RunID: p.id})
	s.note("%s %s: %v", action, p.id, testkit.Decode[api.RunInfo](s.Kit, reply).Error)
	if reply.IsError {
		from, to = nil, nil
	}
	s.expectMoves(before, from, to)
	return !reply.IsError
}

func (s *steps) apply() {
	p := pick(s, s.patches)
	if !s.act("apply", p, p.from, p.to) {
		return
	}
	if _, old := p.shownIn(s.slots()); old > 0 && !s.isUnderAFollowUp(p) {
		s.fail("the apply of %s left old lines", p.id)
	}
}

func (s *steps) undo() {
	p, states := pick(s, s.patches), s.states()
	if !s.act("undo", p, p.to, p.from) {
		return
	}
	for _, later := range s.patches {
		sameWork := maps.Equal(later.to, p.to) && maps.Equal(later.from, p.from)
		if later.prior == p && states[later.id] == api.PatchApplied && states[p.id] == api.PatchApplied && !sameWork {
			s.fail("%s was undone under its follow-up %s", p.id, later.id)
		}
	}
}

func (s *steps) isUnderAFollowUp(p *patch) bool {
	return slices.ContainsFunc(s.patches, func(later *patch) bool {
		changed, _ := later.shownIn(s.slots())
		for earlier := later.prior; earlier != nil; earlier = earlier.prior {
			if earlier == p && changed > 0 {
				return true
			}
		}
		return false
	})
}

// shownIn counts the slots that have the patch's new value, and those that have its old one.
func (p *patch) shownIn(now slots) (changed, old int) {
	for _, slot := range p.slots() {
		switch now[slot] {
		case p.to[slot]:
			changed++
		case p.from[slot]:
			old++
		}
	}
	return changed, old
}

func (s *steps) states() map[string]string {
	states := map[string]string{}
	for _, run := range testkit.Result[api.RunList](s.Kit, "tri_job", api.JobArgs{Action: "list"}).Runs {
		states[run.RunID] = run.Patch
	}
	return states
}

// expectTrueStates leaves open only what the files do: whether a line that was rewritten since had the change.
func (s *steps) expectTrueStates() {
	now, states := s.slots(), s.states()
	for _, p := range s.patches {
		changed, old := p.shownIn(now)
		size, state := len(p.slots()), states[p.id]
		switch {
		case size == 0:
		case changed == size && state != api.PatchApplied,
			old > 0 && state == api.PatchApplied && !s.isUnderAFollowUp(p),
			old == size && state == api.PatchPartlyUndone,
			changed > 0 && len(p.to) == size && state == api.PatchUndone && !s.sharesALine(p):
			s.fail("%s is %q, with %d new and %d old lines of %d", p.id, state, changed, old, size)
		}
	}
}

// sharesALine reports whether another run wrote one of the patch's lines too, and so may account for it.
func (s *steps) sharesALine(p *patch) bool {
	return slices.ContainsFunc(s.patches, func(other *patch) bool {
		changed, _ := p.shownIn(other.to)
		return other != p && changed > 0
	})
}

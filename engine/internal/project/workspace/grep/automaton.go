package grep

import (
	"fmt"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

const (
	// maxCached bounds the automaton's memory: past this many transitions it starts afresh.
	maxCached = 10_000
	// edge stands for the character before a line's start and after its end.
	edge rune = -1
)

// automaton tells whether a line matches, at one table look-up a character. The regexp package follows every
// thread at every character, which is several times too slow for a pattern that has no rare plain text.
// States are built as lines need them.
type automaton struct {
	program *syntax.Prog
	states  map[string]*state
	start   *state
	matched *state
	cached  int
}

// state is the set of instructions that wait for the next character.
type state struct {
	ascii    [utf8.RuneSelf]*state
	others   map[rune]*state
	waiting  []uint32
	previous rune // all that ^ and \b need to know: edge, 'w' for a word character, or ' '
}

func newAutomaton(program *syntax.Prog) *automaton {
	a := &automaton{program: program, matched: &state{}}
	a.reset()
	return a
}

func (a *automaton) reset() {
	a.states, a.cached = map[string]*state{}, 0
	a.start = a.state(nil, edge)
}

func (a *automaton) matches(line []byte) bool {
	s, matched := a.start, a.matched
	for i := 0; i < len(line) && s != matched; {
		if c := line[i]; c < utf8.RuneSelf && s.ascii[c] != nil {
			s, i = s.ascii[c], i+1
			continue
		}
		r, size := utf8.DecodeRune(line[i:])
		s, i = a.next(s, r), i+size
	}
	return s == matched || a.next(s, edge) == matched
}

func (a *automaton) next(from *state, r rune) *state {
	if to := from.others[r]; to != nil {
		return to
	}
	if a.cached++; a.cached > maxCached {
		a.reset()
	}
	to := a.step(from, r)
	if r != edge && r < utf8.RuneSelf {
		from.ascii[r] = to
	} else {
		from.others[r] = to
	}
	return to
}

// step runs the waiting instructions, and a new attempt from the program's start, over one character.
func (a *automaton) step(from *state, r rune) *state {
	holds := syntax.EmptyOpContext(from.previous, r)
	visited := make([]bool, len(a.program.Inst))
	var waiting []uint32
	for todo := append(slices.Clone(from.waiting), uint32(a.program.Start)); len(todo) > 0; todo = todo[1:] {
		if visited[todo[0]] {
			continue
		}
		visited[todo[0]] = true
		switch inst := &a.program.Inst[todo[0]]; inst.Op {
		case syntax.InstMatch:
			return a.matched
		case syntax.InstAlt, syntax.InstAltMatch:
			todo = append(todo, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			todo = append(todo, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^holds == 0 {
				todo = append(todo, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(r) {
				waiting = append(waiting, inst.Out)
			}
		}
	}
	slices.Sort(waiting)
	if syntax.IsWordChar(r) {
		return a.state(slices.Compact(waiting), 'w')
	}
	return a.state(slices.Compact(waiting), ' ')
}

func (a *automaton) state(waiting []uint32, previous rune) *state {
	key := fmt.Sprint(previous, waiting)
	if a.states[key] == nil {
		a.states[key] = &state{waiting: waiting, previous: previous, others: map[rune]*state{}}
	}
	return a.states[key]
}

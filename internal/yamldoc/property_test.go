package yamldoc

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// author writes a file as people do, and knows which lines belong to which value.
type author struct {
	*rand.Rand
	lines  []string
	serial int
	// places are the keys, each with the lines that an edit of it may change.
	places []keyLines
}

type keyLines struct {
	path     []string
	from, to int
}

func (a *author) pick(all ...string) string { return all[a.IntN(len(all))] }

func (a *author) name(prefix string) string {
	a.serial++
	return fmt.Sprint(prefix, a.serial)
}

func (a *author) remark() string {
	if a.IntN(3) > 0 {
		return ""
	}
	return a.pick(" ", "    ") + a.name("# note") + a.pick("", ", it's: {odd}", " 中文")
}

func (a *author) scalar() string {
	return a.pick("1", "0.50", "yes", "plain text", "http://h/a#b", `"a # b"`, `'it''s'`, `"q\"x"`, "中文", "~", "!!str 5")
}

func (a *author) between(indent string) {
	for a.IntN(3) == 0 {
		a.lines = append(a.lines, a.pick("", a.name("# note"), indent+a.name("# note"), indent+"    "+a.name("# note")))
	}
}

func (a *author) mapping(path []string, indent string, depth int) {
	for range 1 + a.IntN(4) {
		a.between(indent)
		key, from := a.name("k"), len(a.lines)
		a.value(append(slices.Clone(path), key), indent, indent+key+":", depth)
		a.places = append(a.places, keyLines{append(slices.Clone(path), key), from, len(a.lines)})
	}
}

func (a *author) value(path []string, indent, head string, depth int) {
	add := func(line string) { a.lines = append(a.lines, line+a.remark()) }
	inner := indent + a.pick("  ", "    ")
	switch form := a.IntN(8); {
	case form <= 1 && depth < 3:
		add(head)
		a.mapping(path, inner, depth+1)
	case form == 2:
		add(head)
		inner = a.pick(indent, inner)
		for range 1 + a.IntN(3) {
			a.between(inner)
			add(inner + "- " + a.scalar())
		}
	case form == 3:
		key := a.name("k")
		add(head + " { " + key + ": " + a.scalar() + ",  " + a.name("k") + ": [a, b] }")
		a.places = append(a.places, keyLines{append(slices.Clone(path), key), len(a.lines) - 1, len(a.lines)})
	case form == 4:
		add(head + " {")
		for _, comma := range []string{",", ",", a.pick("", ",")} {
			key := a.name("k")
			add(inner + key + ": " + a.scalar() + comma)
			// The comma of the line before may come or go.
			a.places = append(a.places, keyLines{append(slices.Clone(path), key), len(a.lines) - 2, len(a.lines)})
		}
		add(indent + "  }")
	case form == 5:
		add(head + " " + a.pick("|", ">-"))
		a.lines = append(a.lines, inner+a.name("# text"), "", inner+a.name("more: text"), indent+a.name("# note"))
	default:
		add(head + a.pick(" ", "   ") + a.scalar())
	}
}

// TestAnEditChangesOnlyItsOwnLinesAndKeepsEveryComment sets, removes or adds one key of a random file.
func TestAnEditChangesOnlyItsOwnLinesAndKeepsEveryComment(t *testing.T) {
	values := []any{nil, nil, 7, "word", "two\nlines\n", "a, b: {c} # d", []any{"x", 2}, []any{}, map[string]any{"n": map[string]any{"m": "a\nb"}}}
	notes := regexp.MustCompile(`# note\d+.*`)
	for seed := range uint64(400) {
		a := &author{Rand: rand.New(rand.NewPCG(seed, 18))}
		a.lines = []string{a.pick("---", "# note0", ""), "version: 1"}
		a.mapping(nil, "", 0)
		a.between("")
		at, value := a.places[a.IntN(len(a.places))], values[a.IntN(len(values))]
		if a.IntN(4) == 0 && value != nil {
			at.path[len(at.path)-1] = "added"
			at.from, at.to = 0, 0
		}
		for _, key := range slices.Backward(at.path) {
			value = map[string]any{key: value}
		}
		ending := a.pick("\n", "\r\n")
		before := strings.Join(a.lines, ending) + ending
		after := merged(t, before, value, reflect.TypeFor[any]())
		fail := func(format string, args ...any) {
			t.Fatalf("seed %d, patch %v: %s\n--- before\n%s--- after\n%s", seed, value, fmt.Sprintf(format, args...), before, after)
		}
		was, is := notes.FindAllString(before, -1), notes.FindAllString(after, -1)
		if slices.Sort(was); !slices.Equal(was, slices.Sorted(slices.Values(is))) {
			fail("the comments differ")
		}
		if lost := changedLines(a.lines, strings.Split(after, ending)); !at.allows(lost, a.lines) {
			fail("the lines %v changed, counted from 0", lost)
		}
	}
}

// allows also takes the line that opens a collection, which changes when it gains its first entry or loses its last.
func (p keyLines) allows(lost []int, lines []string) bool {
	foreign := slices.DeleteFunc(slices.Clone(lost), func(i int) bool {
		parent := len(p.path) > 1 && strings.HasPrefix(strings.TrimSpace(lines[i]), p.path[len(p.path)-2]+":")
		return i >= p.from && i < p.to || parent || strings.TrimSpace(lines[i]) == ""
	})
	// A key that is added between brackets puts a comma after the one before it.
	return len(foreign) == 0 || p.to == 0 && len(foreign) == 1 && strings.HasSuffix(strings.TrimSpace(strings.Split(lines[foreign[0]+1], "#")[0]), "}")
}

// changedLines returns the old lines that are not among the new ones in their order.
func changedLines(old, now []string) (lost []int) {
	for i, line := range old {
		if at := slices.Index(now, line); at >= 0 && strings.ContainsAny(line, "k#") {
			now = now[at+1:]
		} else if at < 0 {
			lost = append(lost, i)
		}
	}
	return lost
}

package yamldoc

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// rewriter writes a changed tree by copying the old text wherever the tree is as it was. The comments
// of a value that is removed or replaced stay behind, on lines of their own.
type rewriter struct {
	*layout
	style
}

// pairing is an entry of the new tree, with the index of the old entry that it continues, or -1.
type pairing struct {
	key, value *Node
	old        int
}

// pair finds a key by its name, and an item by its place in the old text or else by its value. It
// also returns the entries that are gone, under the index of the last one before them that stays.
func pair(old *span, now *Node) (pairs []pairing, gone map[int][]int) {
	type position struct{ line, column int }
	byName, byPosition := map[string][]int{}, map[position]int{}
	for i, e := range old.entries {
		name := e.key
		if now.Kind == yaml.SequenceNode {
			name, byPosition[position{e.value.node.Line, e.value.node.Column}] = compact(e.value.node), i
		}
		byName[name] = append(byName[name], i)
	}
	stays := make([]bool, len(old.entries))
	add := func(key, value *Node, candidates []int) {
		p := pairing{key, value, -1}
		if i := slices.IndexFunc(candidates, func(i int) bool { return !stays[i] }); i >= 0 {
			p.old, stays[candidates[i]] = candidates[i], true
		}
		pairs = append(pairs, p)
	}
	for _, p := range Pairs(now) {
		add(p.Key, p.Value, byName[p.Key.Value])
	}
	for _, item := range Items(now) {
		if i, ok := byPosition[position{item.Line, item.Column}]; ok {
			add(nil, item, []int{i})
		} else {
			add(nil, item, byName[compact(item)])
		}
	}
	gone, last := map[int][]int{}, -1
	for i := range old.entries {
		if stays[i] {
			last = i
		} else {
			gone[last] = append(gone[last], i)
		}
	}
	return pairs, gone
}

func (r rewriter) unchanged(old *span, now *Node) bool {
	expands := func(anchor string) bool { return slices.Contains(r.expand, anchor) }
	return compact(old.node) == compact(now) && !slices.ContainsFunc(Aliases(old.node), expands)
}

// commentsIn returns the comments between two places, each as a line that begins with indent.
func (r rewriter) commentsIn(start, end int, indent string) string {
	var lines strings.Builder
	first, _ := slices.BinarySearchFunc(r.comments, start, func(c comment, at int) int { return c.start - at })
	for _, c := range r.comments[first:] {
		if c.start >= end {
			break
		}
		if before := r.text[r.lineStart(c.start):c.start]; strings.TrimSpace(before) == "" {
			lines.WriteString(before)
		} else {
			lines.WriteString(indent)
		}
		lines.WriteString(r.text[c.start:c.end] + "\n")
	}
	return lines.String()
}

func (r rewriter) document(now *Node) string {
	if isFlow(r.root.node) {
		return r.text[:r.root.start] + r.flow(r.root, now) + r.text[r.root.end:]
	}
	from := r.lineStart(r.root.entries[0].start)
	return r.text[:from] + r.block(r.root, now, from) + r.text[r.lineEnd(r.root.end)+1:]
}

// block returns the whole lines of a block collection, whose old ones begin at from.
func (r rewriter) block(old *span, now *Node, from int) string {
	indent := r.indentAt(old.entries[0].start)
	// above returns the comments and blank lines before an entry, which move with it.
	above := func(i int) string {
		if i == 0 {
			return r.text[from:r.lineStart(old.entries[0].start)]
		}
		return r.text[r.lineEnd(old.entries[i-1].value.end)+1 : r.lineStart(old.entries[i].start)]
	}
	var out strings.Builder
	pairs, gone := pair(old, now)
	leaveComments := func(after int) {
		for _, i := range gone[after] {
			e := old.entries[i]
			if left := above(i) + r.commentsIn(e.start, r.lineEnd(e.value.end), indent); strings.TrimSpace(left) != "" {
				out.WriteString(left)
			}
		}
	}
	leaveComments(-1)
	for _, p := range pairs {
		if p.old < 0 {
			out.WriteString(indent + r.blockEntry(p.key, p.value, indent) + "\n")
			continue
		}
		out.WriteString(above(p.old) + r.entry(old.entries[p.old], p, indent))
		leaveComments(p.old)
	}
	return out.String()
}

// entry returns the whole lines of a block collection's entry that was there before.
func (r rewriter) entry(e entry, p pairing, indent string) string {
	old, rest := e.value, r.text[e.value.end:r.lineEnd(e.value.end)+1]
	alike := old.node.Kind == p.value.Kind && len(old.entries) > 0
	switch {
	case r.unchanged(old, p.value):
		return indent + r.text[e.start:old.end] + rest
	case alike && isFlow(old.node):
		return indent + r.text[e.start:old.start] + r.flow(old, p.value) + rest
	case alike && len(p.value.Content) > 0 && r.lineStart(old.entries[0].start) > e.start:
		from := r.lineEnd(e.mark) + 1
		return indent + r.text[e.start:from] + r.block(old, p.value, from)
	case alike && len(p.value.Content) > 0:
		return withDash(r.block(old, p.value, r.lineStart(e.start)), indent+r.text[e.start:old.entries[0].start])
	}
	head := r.text[e.start:e.mark]
	first, more, _ := strings.Cut(r.blockValue(p.key != nil, p.value, indent)+"\n", "\n")
	if space := r.text[e.mark:old.start]; first != "" && space != "" && strings.Trim(space, " \t") == "" {
		first = space + first[1:]
	}
	return r.commentsIn(e.mark, old.end, indent) + indent + head + first + rest + more
}

// withDash puts an item's dash back before its first entry, which may no longer be the same one.
func withDash(lines, dash string) string {
	at := 0
	for line := range strings.Lines(lines) {
		if content := strings.TrimSpace(line); content != "" && content[0] != '#' {
			break
		}
		at += len(line)
	}
	return lines[:at] + dash + strings.TrimLeft(lines[at:], " ")
}

// gap is what follows an opening bracket or an entry of a flow collection, without the comma.
type gap struct {
	// comments ends where pad begins: at the last line break, if there is one.
	comments, pad string
	comma         bool
}

func (r rewriter) gapAt(start, end int) (g gap) {
	var text strings.Builder
	for line := range strings.Lines(r.text[start:end]) {
		if comma := strings.IndexAny(line, ",#"); comma >= 0 && line[comma] == ',' {
			line, g.comma = line[:comma]+line[comma+1:], true
		}
		text.WriteString(line)
	}
	cut := max(strings.LastIndexByte(text.String(), '\n'), 0)
	g.comments, g.pad = text.String()[:cut], text.String()[cut:]
	return g
}

// gaps returns the gap before each entry, and then the one before the closing bracket.
func (r rewriter) gaps(old *span) (gaps []gap) {
	at := old.open
	for _, e := range old.entries {
		gaps = append(gaps, r.gapAt(at, e.start))
		at = e.value.end
	}
	return append(gaps, r.gapAt(at, old.end-1))
}

// flow returns a collection in brackets, with its old spacing.
func (r rewriter) flow(old *span, now *Node) string {
	gaps := r.gaps(old)
	closing := gaps[len(gaps)-1]
	usual := " "
	indent := r.indentAt(old.open)
	if n := len(old.entries); n > 1 || n == 1 && gaps[0].pad != "" {
		usual, indent = gaps[n-1].pad, r.indentAt(old.entries[n-1].start)
	}
	pairs, gone := pair(old, now)
	var out strings.Builder
	// follow writes what comes after the old entry i and before the new entry next.
	follow := func(i int, kept bool, next int) {
		comments, pad := "", usual
		if kept {
			comments = gaps[i+1].comments
			for _, j := range gone[i] {
				comments += strings.TrimSuffix("\n"+r.commentsIn(old.entries[j].start, r.entryEnd(old, j), indent),
					"\n")
			}
		}
		switch {
		case next == len(pairs):
			pad = closing.pad
		case next == 0:
			pad = gaps[0].pad
		case pairs[next].old > 0:
			pad = gaps[pairs[next].old].pad
		}
		if strings.Contains(comments, "#") && !strings.HasPrefix(pad, "\n") {
			pad = "\n" + indent
		}
		out.WriteString(comments + pad)
	}
	out.WriteString(r.text[old.start:old.open])
	follow(-1, true, 0)
	for i, p := range pairs {
		out.WriteString(r.flowEntry(old, p, indent))
		if i < len(pairs)-1 || closing.comma {
			out.WriteString(",")
		}
		follow(p.old, p.old >= 0, i+1)
	}
	return out.String() + r.text[old.end-1:old.end]
}

// entryEnd is where the next entry of a flow collection begins, or its closing bracket.
func (r rewriter) entryEnd(old *span, i int) int {
	if i+1 < len(old.entries) {
		return old.entries[i+1].start
	}
	return old.end - 1
}

func (r rewriter) flowEntry(parent *span, p pairing, indent string) string {
	switch {
	case p.old < 0 && p.key == nil:
		return r.flowValue(p.value)
	case p.old < 0:
		return r.flowValue(p.key) + ": " + r.flowValue(p.value)
	}
	e := parent.entries[p.old]
	old, head := e.value, r.text[e.start:e.value.start]
	switch {
	case r.unchanged(old, p.value):
		return r.text[e.start:old.end]
	case old.node.Kind == p.value.Kind && isFlow(old.node):
		return head + r.flow(old, p.value)
	case old.start == old.end:
		head += " "
	}
	if comments := r.commentsIn(old.start, old.end, indent); comments != "" {
		head += "\n" + comments + indent
	}
	return head + r.flowValue(p.value)
}

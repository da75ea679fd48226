package linediff

// Line is one line of a hunk. Op is ' ', '+' or '-'.
type Line struct {
	Op   byte
	Text string
}

// Hunk is a run of changes with the lines around them. The starts count from 1;
// a side that has no line in the hunk gives the line before it, as unified diffs do.
type Hunk struct {
	OldStart, NewStart int
	Lines              []Line
}

// Hunks groups the changes from a to b, with context unchanged lines on either side.
func Hunks(a, b []string, context int) []Hunk {
	var hunks []Hunk
	for changes := Changes(a, b); len(changes) > 0; {
		n := 1
		for n < len(changes) && changes[n].Start-changes[n-1].End <= 2*context {
			n++
		}
		hunks = append(hunks, hunk(a, b, changes[:n], context))
		changes = changes[n:]
	}
	return hunks
}

func hunk(a, b []string, changes []Change, context int) Hunk {
	lead := min(context, changes[0].Start)
	at := changes[0].Start - lead
	end := min(len(a), changes[len(changes)-1].End+context)
	added, removed := 0, 0
	for _, c := range changes {
		added, removed = added+c.ReplEnd-c.ReplStart, removed+c.End-c.Start
	}
	h := Hunk{
		OldStart: at + min(1, end-at),
		NewStart: changes[0].ReplStart - lead + min(1, end-at-removed+added),
		Lines:    make([]Line, 0, end-at+added),
	}
	add := func(op byte, lines []string) {
		for _, text := range lines {
			h.Lines = append(h.Lines, Line{op, text})
		}
	}
	for _, c := range changes {
		add(' ', a[at:c.Start])
		add('-', a[c.Start:c.End])
		add('+', b[c.ReplStart:c.ReplEnd])
		at = c.End
	}
	add(' ', a[at:end])
	return h
}

// Counts returns how many lines of the old and of the new text the hunk covers.
func (h Hunk) Counts() (before, after int) {
	for _, line := range h.Lines {
		if line.Op != '+' {
			before++
		}
		if line.Op != '-' {
			after++
		}
	}
	return before, after
}

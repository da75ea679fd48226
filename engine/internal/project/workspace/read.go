package workspace

import (
	"fmt"
	"strings"

	"triad/engine/internal/fault"
	"triad/engine/internal/project/workspace/linediff"
)

const (
	maxOutputBytes = 30_000 // of one tool's answer
	maxLineBytes   = 10_000
)

// Read shows limit lines of a file from line offset, numbered from 1. Zero means from the start, and as many as fit.
func (v *View) Read(name string, offset, limit int) (Effect, error) {
	if err := v.checkShown(name); err != nil {
		return Effect{}, err
	}
	effect, err := v.See(name)
	if err != nil {
		return effect, err
	}
	lines := linediff.Split(v.w.Secrets.Text(effect.Text)) // whole, since a page may start inside a key
	if len(lines) == 0 {
		effect.Text = "[The file is empty.]"
		return effect, nil
	}
	first := max(offset, 1)
	if first > len(lines) {
		return Effect{}, fault.New(fault.Argument, "%s has %d lines: use an offset from 1 to %[2]d", name, len(lines))
	}
	var out strings.Builder
	next := first
	for ; next <= len(lines) && (limit <= 0 || next-first < limit); next++ {
		line := strings.TrimRight(lines[next-1], "\r\n")
		if len(line) > maxLineBytes {
			line = strings.ToValidUTF8(line[:maxLineBytes], "")
			line += " [Line cut here; grep shows the text around a match.]"
		}
		if out.Len()+len(line) > maxOutputBytes {
			break
		}
		fmt.Fprintf(&out, "%d\t%s\n", next, line)
	}
	if next <= len(lines) {
		fmt.Fprintf(&out, "[Lines %d-%d of %d. For more, read with offset %d.]\n", first, next-1, len(lines), next)
	}
	effect.Text = out.String()
	return effect, nil
}

package wholefile

import (
	"slices"
	"strings"
)

// block is a fenced part of a reply.
type block struct {
	label
	language, text string
}

// fence is a line that opens or closes a block.
type fence struct {
	indent, marks, info string
}

func fenceOf(line string) (fence, bool) {
	rest := strings.TrimLeft(line, " \t")
	if !strings.HasPrefix(rest, "```") && !strings.HasPrefix(rest, "~~~") {
		return fence{}, false
	}
	info := strings.TrimLeft(rest, rest[:1])
	return fence{line[:len(line)-len(rest)], rest[:len(rest)-len(info)], strings.TrimSpace(info)}, !strings.Contains(info, "`")
}

// rivals reports whether a line is a fence that could be taken for the end of the block that f opened.
func (f fence) rivals(line string) (fence, bool) {
	other, ok := fenceOf(line)
	return other, ok && strings.HasPrefix(other.marks, f.marks) && len(other.indent) < len(f.indent)+4 &&
		strings.Count(other.indent, "\t") <= strings.Count(f.indent, "\t")
}

// split divides a reply into its blocks and the lines around them.
func split(reply string, shown []File) (blocks []block, prose []string, closed bool) {
	lines := strings.Split(strings.ReplaceAll(strings.TrimSpace(reply), "\r\n", "\n"), "\n")
	heading := -1 // the last line of prose that is not blank, if no block has followed it
	for i := 0; i < len(lines); i++ {
		opener, ok := fenceOf(lines[i])
		if !ok {
			if strings.TrimSpace(lines[i]) != "" {
				heading = len(prose)
			}
			prose = append(prose, lines[i])
			continue
		}
		var above string
		if heading >= 0 {
			above = prose[heading]
		}
		b, body := labelled(opener, above, lines[i+1:], shown)
		if b.named && labelOf(above, shown).named {
			prose = prose[:heading]
		}
		end := opener.end(body, shown, b.file)
		if end < 0 {
			return nil, nil, false
		}
		b.text = dedent(body[:end], opener.indent)
		blocks, heading = append(blocks, b), -1
		i = len(lines) - len(body) + end
	}
	return blocks, prose, true
}

// end returns the index of the line that closes f's block, or -1. Models nest fences of one length,
// so a fence with a language opens an inner block, and so may a bare one in a file that has such things.
func (f fence) end(lines []string, shown []File, file int) int {
	mayNest := file != noFile && len(f.marks) == 3 && holdsFences(shown[file])
	depth := 0
	for i, line := range lines {
		other, ok := f.rivals(line)
		switch {
		case !ok:
		case other.info != "":
			depth++
		case depth > 0:
			depth--
		case mayNest && f.opensBare(lines[i+1:], shown):
			depth++
		default:
			return i
		}
	}
	return -1
}

// opensBare tells by what follows a bare fence that it opens an inner block: text at once, and then
// another bare fence that does not start the next file.
func (f fence) opensBare(after []string, shown []File) bool {
	if len(after) == 0 || strings.TrimSpace(after[0]) == "" {
		return false
	}
	above := ""
	for _, line := range after {
		if next, ok := f.rivals(line); ok {
			return next.info == "" && !labelOf(above, shown).named
		}
		if strings.TrimSpace(line) != "" {
			above = line
		}
	}
	return false
}

func holdsFences(file File) bool {
	return slices.Contains([]string{"md", "markdown", "mdx"}, language(file.Path)) || strings.Contains(file.Text, "```")
}

// dedent undoes the indentation of a block inside a list.
func dedent(lines []string, indent string) string {
	if slices.ContainsFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" && !strings.HasPrefix(line, indent) }) {
		indent = ""
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(strings.TrimPrefix(line, indent))
		text.WriteByte('\n')
	}
	return text.String()
}

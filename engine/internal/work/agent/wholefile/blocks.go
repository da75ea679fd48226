package wholefile

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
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
	found := fence{line[:len(line)-len(rest)], rest[:len(rest)-len(info)], strings.TrimSpace(info)}
	return found, !strings.Contains(info, "`")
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
		blocks = append(blocks, b)
		heading = -1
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
	isOutside := func(line string) bool { return strings.TrimSpace(line) != "" && !strings.HasPrefix(line, indent) }
	if slices.ContainsFunc(lines, isOutside) {
		indent = ""
	}
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(strings.TrimPrefix(line, indent))
		text.WriteByte('\n')
	}
	return text.String()
}

const (
	noFile        = -1
	maxLabelBytes = 500
)

// label is what a line says about the block next to it.
type label struct {
	// file is an index among the shown files, or noFile.
	file int
	// named says that the line is that file's path and nothing else; otherwise it only mentions it.
	named bool
	// outside is the path of a file that was not shown.
	outside string
}

func (l label) isSilent() bool { return l.file == noFile && l.outside == "" }

var (
	// decorated matches a path in the dress of a heading, a list item, a comment or a caption.
	decorated = sync.OnceValue(func() *regexp.Regexp {
		const dress, quotes = `\s*#>/;<!=-`, "`\"'“”"
		return regexp.MustCompile(`(?i)^(?:[` + dress + `]|\d+[.)]\s)*` +
			`(?:(?:new |updated )?(?:file ?name|file ?path|file|path|title|文件名?|路径)\**\s*[:：=]|file\s)?` +
			`[\s*` + quotes + `]*(.*?)[\s*` + quotes + `]*(?:\([\w ]*\))?[\s*:：/>=-]*$`)
	})
	pathLike = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`[\pL\pN_.@/\\\[\]+-]*\.[A-Za-z]\w{0,9}\b`)
	})
)

// labelled finds a block's path: on its fence, on the line above, or on its first line, which is then
// dropped from the lines that follow the fence. Without any, a block can only be a sole shown file.
func labelled(opener fence, above string, after []string, shown []File) (block, []string) {
	first, rest, _ := strings.Cut(strings.Replace(opener.info, ":", " ", 1), " ")
	b := block{language: strings.ToLower(first), label: labelOf(opener.info, shown)}
	if onFence := labelOf(rest, shown); !b.named && !onFence.isSilent() {
		b.label = onFence
	}
	if b.isSilent() {
		b.label = labelOf(above, shown)
	}
	if len(after) > 0 && b.outside == "" && !startsPatch(after[0]) {
		inside, isOwnLine := firstLineLabel(after[0], shown)
		if inside.named && !b.named || b.isSilent() {
			b.label = inside
		}
		if inside.named && inside.file == b.file && !isOwnLine {
			after = after[1:]
		}
	}
	if b.isSilent() && len(shown) == 1 {
		b.file = 0
	}
	return b, after
}

// firstLineLabel reads a path in a block's first line. isOwnLine says that a shown file starts so.
func firstLineLabel(line string, shown []File) (_ label, isOwnLine bool) {
	line = strings.TrimSpace(line)
	found := labelOf(line, shown)
	isOwnLine = slices.ContainsFunc(shown, func(file File) bool {
		first, _, _ := strings.Cut(file.Text, "\n")
		return strings.TrimSpace(first) == line
	})
	if !found.named && (isOwnLine || found.outside != undress(line) || !isKin(found.outside, shown)) {
		return label{file: noFile}, isOwnLine
	}
	return found, isOwnLine
}

func undress(line string) string {
	return strings.ReplaceAll(decorated().FindStringSubmatch(line)[1], `\_`, "_")
}

func labelOf(line string, shown []File) label {
	if len(line) > maxLabelBytes {
		return label{file: noFile}
	}
	name := undress(line)
	if file := resolve(name, shown); file != noFile {
		return label{file: file, named: true}
	}
	if name != "" && pathLike().FindString(name) == name {
		return label{file: noFile, outside: name}
	}
	return mentionIn(line, shown)
}

// mentionIn reads a sentence such as "Here is the new calc.py:". One that names two shown files says nothing.
func mentionIn(sentence string, shown []File) label {
	found := label{file: noFile}
	for _, name := range pathLike().FindAllString(sentence, -1) {
		switch file := resolve(name, shown); {
		case file != noFile && found.file != noFile && file != found.file:
			return label{file: noFile}
		case file != noFile:
			found = label{file: file}
		case found.isSilent() && isKin(name, shown):
			found.outside = name
		}
	}
	return found
}

// isKin tells another file's name from a dotted word such as math.floor, by its ending.
func isKin(name string, shown []File) bool {
	endsAlike := func(file File) bool { return strings.EqualFold(path.Ext(file.Path), path.Ext(name)) }
	return name != "" && slices.ContainsFunc(shown, endsAlike)
}

// resolve finds the one shown file that a name stands for: exactly, in another letter case, or
// without its leading folders.
func resolve(name string, shown []File) int {
	name = strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "./")
	for _, matches := range []func(string) bool{
		func(known string) bool { return known == name },
		func(known string) bool { return strings.EqualFold(known, name) },
		func(known string) bool { return strings.HasSuffix(known, "/"+name) },
	} {
		is := func(file File) bool { return matches(file.Path) }
		if i := slices.IndexFunc(shown, is); i >= 0 && !slices.ContainsFunc(shown[i+1:], is) {
			return i
		}
	}
	return noFile
}

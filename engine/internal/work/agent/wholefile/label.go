package wholefile

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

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
		return regexp.MustCompile(`(?i)^(?:[` + dress + `]|\d+[.)]\s)*(?:(?:new |updated )?(?:file ?name|file ?path|file|path|title|文件名?|路径)\**\s*[:：=]|file\s)?` +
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
	return name != "" && slices.ContainsFunc(shown, func(file File) bool { return strings.EqualFold(path.Ext(file.Path), path.Ext(name)) })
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

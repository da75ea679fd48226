package yamldoc

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// span says where a node stands in the text, in bytes. The parser tells only where a node begins.
type span struct {
	node *Node
	// start is before the node's anchor and tag, and open is after the bracket of a flow collection.
	start, open, end int
	entries          []entry
}

// entry is a key with its value, or an item of a list.
type entry struct {
	key string
	// start is at the key or the dash, and mark is after the colon or the dash.
	start, mark int
	value       *span
}

type comment struct{ start, end int }

// layout is a text with the places of its nodes and comments.
type layout struct {
	text     string
	root     *span
	comments []comment

	at int
	// lost says that the text has a form which the scan does not know, such as a key after a question mark.
	lost bool
}

// layOut follows a parsed tree through its text, which must end with a line break.
func layOut(text string, root *Node) (_ *layout, ok bool) {
	l := &layout{text: text}
	l.skip()
	if strings.HasPrefix(text[l.at:], "---") {
		l.at += len("---")
	}
	l.root = l.scan(root)
	l.skip() // for the comments after the last value
	return l, !l.lost
}

func isFlow(n *Node) bool { return n.Style&yaml.FlowStyle != 0 }

func (l *layout) lineStart(at int) int { return strings.LastIndexByte(l.text[:at], '\n') + 1 }

// lineEnd is the place of the line break that ends the line.
func (l *layout) lineEnd(at int) int { return at + strings.IndexByte(l.text[at:], '\n') }

// next returns the byte at the cursor. The cursor never passes the last line break.
func (l *layout) next() byte { return l.text[l.at] }

func (l *layout) atEnd() bool { return l.at == len(l.text)-1 }

// skip passes white space and comments.
func (l *layout) skip() {
	for !l.atEnd() && strings.IndexByte(" \t\n#", l.next()) >= 0 {
		if l.next() == '#' {
			l.takeComment()
		} else {
			l.at++
		}
	}
}

func (l *layout) takeComment() {
	found := comment{l.at, l.lineEnd(l.at)}
	if n := len(l.comments); n == 0 || l.comments[n-1].start < found.start {
		l.comments = append(l.comments, found)
	}
	l.at = found.end
}

// accept passes the next sign if it is one of these, and otherwise leaves the cursor where it is.
func (l *layout) accept(signs string) bool {
	before := l.at
	l.skip()
	if strings.IndexByte(signs, l.next()) < 0 {
		l.at = before
		return false
	}
	l.at++
	return true
}

func (l *layout) expect(signs string) { l.lost = l.lost || !l.accept(signs) }

func (l *layout) passWord() { l.at += strings.IndexAny(l.text[l.at:], " \t\n") }

func (l *layout) scan(n *Node) *span {
	empty := n.Kind == yaml.ScalarNode && n.Value == "" && n.Style == 0
	if !empty {
		l.skip()
	}
	s := &span{node: n, start: l.at}
	for (n.Anchor != "" || n.Style&yaml.TaggedStyle != 0) && l.accept("&!") {
		l.passWord()
	}
	switch {
	case empty || l.lost:
	case n.Kind == yaml.AliasNode:
		l.passText("*" + n.Value)
	case n.Kind == yaml.ScalarNode:
		l.scanScalar(n)
	default:
		l.scanEntries(s)
	}
	s.end = l.at
	return s
}

func (l *layout) scanEntries(s *span) {
	flow := isFlow(s.node)
	if flow {
		l.expect("[{")
	}
	s.open = l.at
	for rest := s.node.Content; len(rest) > 0 && !l.lost; rest = rest[1:] {
		previous := l.at
		l.skip()
		e := entry{start: l.at}
		if !flow && len(s.entries) > 0 && l.lineStart(e.start) <= previous {
			l.lost = true
		}
		if s.node.Kind == yaml.MappingNode {
			e.key = l.scan(rest[0]).node.Value
			rest = rest[1:]
			l.expect(":")
		} else if !flow {
			l.expect("-")
		}
		e.mark = l.at
		e.value = l.scan(rest[0])
		s.entries = append(s.entries, e)
		if flow {
			l.accept(",")
		}
	}
	if flow {
		l.expect("]}")
	}
}

func (l *layout) scanScalar(n *Node) {
	switch {
	case n.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0:
		l.passQuoted()
	case n.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		l.expect("|>")
		l.passWord()
		if hash := strings.IndexByte(l.text[l.at:l.lineEnd(l.at)], '#'); hash >= 0 {
			l.at += hash
			l.takeComment()
		}
		l.passText(n.Value)
		// Spaces at the end of the last line belong to the value, and so may the blank lines after it.
		l.at = l.lineEnd(l.at)
		for tail := n.Value; strings.HasSuffix(tail, "\n\n") && !l.atEnd(); tail = tail[:len(tail)-1] {
			l.at = l.lineEnd(l.at + 1)
		}
	default:
		l.skip()
		l.passText(n.Value)
	}
}

// passText passes a scalar without escapes, which differs from its value only in its white space.
func (l *layout) passText(value string) {
	for word := range strings.FieldsSeq(value) {
		rest := strings.TrimLeftFunc(l.text[l.at:], unicode.IsSpace)
		if !strings.HasPrefix(rest, word) {
			l.lost = true
			return
		}
		l.at = len(l.text) - len(rest) + len(word)
	}
}

func (l *layout) passQuoted() {
	l.expect(`"'`)
	if l.lost {
		return
	}
	quote := l.text[l.at-1]
	for ; !l.atEnd(); l.at++ {
		switch rest := l.text[l.at:]; {
		case quote == '"' && rest[0] == '\\' && len(rest) > 2, quote == '\'' && strings.HasPrefix(rest, "''"):
			l.at++
		case rest[0] == quote:
			l.at++
			return
		}
	}
	l.lost = true
}

// indentAt returns as many spaces as there are characters before a place in its line.
func (l *layout) indentAt(at int) string {
	return strings.Repeat(" ", utf8.RuneCountInString(l.text[l.lineStart(at):at]))
}

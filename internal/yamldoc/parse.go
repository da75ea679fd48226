// Package yamldoc reads YAML and JSON as people write them, fills structs from them with errors that
// name the line and the fix, and changes them without losing comments or order.
package yamldoc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxBytes is the largest document.
	MaxBytes = 1 << 20
	// maxExpanded bounds a document's size with its aliases written out.
	maxExpanded = 4 * MaxBytes
	// nodeCost is what each value counts for beside its text.
	nodeCost = 32
	maxDepth = 32
	// MaxEntries is the length of the longest mapping, and of the longest section.
	MaxEntries = 1000

	utf8Mark = "\ufeff"
)

// Node is a part of a document.
type Node = yaml.Node

// Problem is a mistake at a place in a document. It never quotes a value, which might be a key.
type Problem struct {
	// Line is 0 for a value that is not from a file.
	Line int
	// Path is a field, written as in layers[2].gate.
	Path    string
	Message string
}

func (p *Problem) Error() string {
	text := p.Message
	if p.Path != "" {
		text = p.Path + ": " + text
	}
	if p.Line > 0 {
		text = fmt.Sprintf("line %d: %s", p.Line, text)
	}
	return text
}

// Doc is a parsed document.
type Doc struct {
	Root *Node

	// text has neither the byte-order mark nor carriage returns.
	text, byteOrderMark string
	crlf                bool
	// blank says that the text holds no value, though it may hold comments.
	blank bool
}

// IsBlank reports whether the text holds no value. Its root is then an empty mapping.
func (d *Doc) IsBlank() bool { return d.blank }

// Parse reads a document whose top level is a mapping. An empty document is an empty mapping.
func Parse(data []byte) (*Doc, error) {
	d, err := ParseAny(data)
	if err == nil && !IsMapping(d.Root) {
		return nil, &Problem{Line: d.Root.Line, Message: "the file must hold keys and values, such as `version: 1`, " +
			"with an ASCII colon and a space after each key"}
	}
	return d, err
}

// ParseAny reads any document in UTF-8, or in UTF-16 with a byte-order mark.
func ParseAny(data []byte) (*Doc, error) {
	if len(data) > MaxBytes {
		return nil, &Problem{Message: "the file is larger than the limit of 1 MiB; shorten it"}
	}
	marked := bytes.HasPrefix(data, []byte(utf8Mark))
	data, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
		return nil, &Problem{Message: "the file is not UTF-8 text; save it with the UTF-8 encoding"}
	}
	d := &Doc{text: strings.ReplaceAll(string(data), "\r\n", "\n"), crlf: bytes.Contains(data, []byte("\r\n"))}
	if marked {
		d.byteOrderMark = utf8Mark
	}
	if err := d.parse(); err != nil {
		return nil, err
	}
	budget := maxExpanded
	if err := measure(d.Root, 0, &budget); err != nil {
		return nil, err
	}
	return d, nil
}

func (d *Doc) parse() error {
	documents := yaml.NewDecoder(strings.NewReader(d.source()))
	var first Node
	if err := documents.Decode(&first); err != nil && !errors.Is(err, io.EOF) {
		return d.syntaxProblem(err)
	}
	var second Node
	if err := documents.Decode(&second); err == nil && !IsNull(second.Content[0]) {
		return &Problem{Line: second.Line, Message: "a second document starts here; remove the ---"}
	} else if err != nil && !errors.Is(err, io.EOF) {
		return d.syntaxProblem(err)
	}
	d.Root = NewMapping()
	d.blank = len(first.Content) == 0 || IsNull(first.Content[0])
	if !d.blank {
		d.Root = first.Content[0]
	}
	return nil
}

// measure refuses aliases that expand without bound, so that all other code may follow them freely.
func measure(n *Node, depth int, budget *int) error {
	if depth > maxDepth {
		return &Problem{Line: n.Line, Message: fmt.Sprintf("values are nested more than %d deep, "+
			"or an alias refers to itself; flatten them", maxDepth)}
	}
	n = resolve(n)
	if n.Kind == yaml.MappingNode && len(n.Content) > 2*MaxEntries {
		return &Problem{Line: n.Line, Message: fmt.Sprintf("a mapping may have at most %d keys", MaxEntries)}
	}
	*budget -= len(n.Value) + nodeCost
	if *budget < 0 {
		return &Problem{Line: n.Line,
			Message: "there are too many values, counting each use of an alias; use fewer values or aliases"}
	}
	for _, child := range n.Content {
		if err := measure(child, depth+1, budget); err != nil {
			return err
		}
	}
	return nil
}

type slip struct {
	line   *regexp.Regexp
	advice string
}

// slips are the mistakes of typing and pasting that the parser's own words hide.
var slips = sync.OnceValue(func() []slip {
	return []slip{
		{regexp.MustCompile("^```"), "this line is a Markdown fence; remove it and the closing one"},
		{regexp.MustCompile(`^\s*(//|/\*)`), "this line is no YAML comment; start it with # or remove it"},
		{regexp.MustCompile(`^ *\t`), "a tab indents this line; YAML needs spaces"},
		{regexp.MustCompile(`^[ -]*(\w+:)?[\x{a0}\x{3000}]`),
			"this line has a no-break or full-width space; retype it as a plain one"},
		{regexp.MustCompile(`^[ -]*\w+：`), "this line has a full-width colon; retype it as an ASCII colon and a space"},
		{regexp.MustCompile(`^[ -]*(\w+: *)?\{\w[^"']*， *\w+:`),
			"this line has a full-width comma; retype it as an ASCII one"},
		{regexp.MustCompile(`^[ -]*“\w+”`), "this line has typographic quotes; retype them as plain ones"},
	}
})

// syntaxProblem words the parser's error for a person.
func (d *Doc) syntaxProblem(err error) error {
	p := &Problem{Message: strings.TrimPrefix(err.Error(), "yaml: ")}
	if _, err := fmt.Sscanf(p.Message, "line %d:", &p.Line); err == nil {
		_, p.Message, _ = strings.Cut(p.Message, ": ")
	}
	if found := d.slipNear(p.Line); found != nil {
		return found
	}
	p.Message += "; check the indentation, quotes and brackets from here on"
	return p
}

// slipNear looks a few lines either way, since the parser blames the place where it lost its way.
func (d *Doc) slipNear(blamed int) *Problem {
	const reach = 3
	lines := strings.Split(d.text, "\n")
	for i := max(blamed-1-reach, 0); i < min(blamed+reach, len(lines)); i++ {
		for _, s := range slips() {
			if s.line.MatchString(lines[i]) {
				return &Problem{Line: i + 1, Message: s.advice}
			}
		}
	}
	return nil
}

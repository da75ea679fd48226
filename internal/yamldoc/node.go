package yamldoc

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// Pair is one entry of a mapping.
type Pair struct{ Key, Value *Node }

func resolve(n *Node) *Node {
	if n != nil && n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// IsNull reports whether a value is absent or null.
func IsNull(n *Node) bool {
	return n == nil || (resolve(n).Kind == yaml.ScalarNode && resolve(n).ShortTag() == "!!null")
}

// IsMapping reports whether a value holds keys and values.
func IsMapping(n *Node) bool { return n != nil && resolve(n).Kind == yaml.MappingNode }

// Text returns a scalar without its outer spaces, and "" for anything else.
func Text(n *Node) string {
	if IsNull(n) {
		return ""
	}
	return strings.TrimSpace(resolve(n).Value)
}

// Items returns the entries of a list, and nil for anything else.
func Items(n *Node) []*Node {
	n = resolve(n)
	if n == nil || n.Kind != yaml.SequenceNode {
		return nil
	}
	return n.Content
}

// Fold makes the spellings of a key equal: baseUrl, baseURL, base_url and Base-Url.
func Fold(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, key)
}

// Pairs returns a mapping's own entries, and then those that it takes in through `<<`.
func Pairs(n *Node) []Pair {
	if !IsMapping(n) {
		return nil
	}
	var own, merged []Pair
	for entry := range slices.Chunk(resolve(n).Content, 2) {
		if entry[0].Tag != "!!merge" {
			own = append(own, Pair{resolve(entry[0]), resolve(entry[1])})
			continue
		}
		merged = append(merged, Pairs(entry[1])...)
		for _, source := range Items(entry[1]) {
			merged = append(merged, Pairs(source)...)
		}
	}
	if merged == nil {
		return own
	}
	taken := map[string]bool{}
	for i, pair := range slices.Concat(own, merged) {
		key := Fold(pair.Key.Value)
		if i >= len(own) && !taken[key] {
			own = append(own, pair)
		}
		taken[key] = true
	}
	return own
}

// Get returns a mapping's value for a key in any spelling, or nil.
func Get(n *Node, key string) *Node {
	key = Fold(key)
	for _, pair := range Pairs(n) {
		if Fold(pair.Key.Value) == key {
			return pair.Value
		}
	}
	return nil
}

// Line returns the line of the field at path, or of the nearest field around it that is there.
func Line(root *Node, path string) (line int) {
	for _, step := range strings.FieldsFunc(path, func(r rune) bool { return r == '.' || r == '[' || r == ']' }) {
		if i, err := strconv.Atoi(step); err == nil && i < len(Items(root)) {
			root = Items(root)[i]
		} else {
			root = Get(root, step)
		}
		if root == nil {
			break
		}
		line = root.Line
	}
	return line
}

// Nearest returns the candidate that takes the fewest slips to type as word, and "" if there is none.
func Nearest(word string, candidates []string) (nearest string) {
	typed := []rune(Fold(word))
	typed = typed[:min(len(typed), 64)]
	best := 0
	for _, candidate := range candidates {
		meant := Fold(candidate)
		cost := distance(typed, []rune(meant))
		if strings.Contains(meant, string(typed)) {
			cost = min(cost, 2)
		}
		if nearest == "" || cost < best {
			nearest, best = candidate, cost
		}
	}
	return nearest
}

func distance(a, b []rune) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		diagonal := row[0]
		row[0] = i + 1
		for j := range b {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}

// NewMapping returns an empty mapping.
func NewMapping() *Node { return &Node{Kind: yaml.MappingNode} }

// Merge lays patch over into, a mapping without aliases that stands for a value of type t. Mappings
// merge, null removes, and anything else replaces. A struct's field is also removed by "".
// A key that the struct lacks is written whatever its value, so that decoding refuses it.
func Merge(into, patch *Node, t reflect.Type) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	for _, pair := range inFieldOrder(patch, t) {
		key, inner := slot(t, pair.Key.Value)
		i := keyIndex(into, t, key)
		switch {
		case t.Kind() == reflect.Struct && !slices.Contains(Keys(t), key):
			put(into, i, key, pair.Value)
		case IsNull(pair.Value) ||
			(t.Kind() == reflect.Struct && pair.Value.Kind == yaml.ScalarNode && pair.Value.Value == ""):
			if i >= 0 {
				into.Content = slices.Delete(into.Content, i, i+2)
			}
		case IsMapping(pair.Value) && inner.Kind() != reflect.Slice:
			merged := NewMapping()
			if i >= 0 && IsMapping(into.Content[i+1]) {
				merged = into.Content[i+1]
			}
			Merge(merged, pair.Value, inner)
			// An empty mapping may switch something on, so a removal makes none.
			if len(merged.Content) > 0 || !onlyRemoves(pair.Value) {
				put(into, i, key, merged)
			}
		default:
			put(into, i, key, pair.Value)
		}
	}
}

func onlyRemoves(patch *Node) bool {
	return len(patch.Content) > 0 && !slices.ContainsFunc(Pairs(patch), func(p Pair) bool { return !IsNull(p.Value) })
}

func inFieldOrder(patch *Node, t reflect.Type) []Pair {
	pairs := Pairs(patch)
	if t.Kind() == reflect.Struct {
		keys := Keys(t)
		rank := func(p Pair) int { key, _ := slot(t, p.Key.Value); return slices.Index(keys, key) }
		slices.SortStableFunc(pairs, func(a, b Pair) int { return cmp.Compare(rank(a), rank(b)) })
	}
	return pairs
}

// slot returns the proper spelling of a key of t, and the type of its value.
func slot(t reflect.Type, key string) (string, reflect.Type) {
	if t.Kind() == reflect.Struct {
		if field, ok := Field(t, key); ok {
			return KeyOf(field), field.Type
		}
	}
	return key, reflect.TypeFor[any]()
}

func keyIndex(mapping *Node, t reflect.Type, key string) int {
	for i := 0; i < len(mapping.Content); i += 2 {
		if own, _ := slot(t, mapping.Content[i].Value); own == key {
			return i
		}
	}
	return -1
}

// put sets the value of the key at index i, or adds the key if i is negative, and returns its index.
func put(mapping *Node, i int, key string, value *Node) int {
	if i < 0 {
		mapping.Content = append(mapping.Content, newText(key), value)
		return len(mapping.Content) - 2
	}
	mapping.Content[i+1] = value
	return i
}

func newText(text string) *Node { return &Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text} }

// Set puts a value at a path of keys, which are matched exactly. A list keeps the items that it
// already starts with, since they may have tags or comments of their own.
func Set(root *Node, path []string, value any) error {
	if !IsMapping(root) {
		return &Problem{Line: root.Line, Message: path[0] + " belongs in a mapping, and something else is there"}
	}
	i := keyIndex(root, reflect.TypeFor[any](), path[0])
	if i < 0 || IsNull(root.Content[i+1]) {
		i = put(root, i, path[0], NewMapping())
	}
	if len(path) > 1 {
		return Set(root.Content[i+1], path[1:], value)
	}
	n, err := FromValue(value)
	if err != nil {
		return err
	}
	for j, old := range Items(root.Content[i+1]) {
		if j < len(Items(n)) && old.Value == n.Content[j].Value {
			n.Content[j] = old
		}
	}
	root.Content[i+1] = n
	return nil
}

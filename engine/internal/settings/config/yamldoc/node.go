package yamldoc

import (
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
	if n = resolve(n); n == nil || n.Kind != yaml.SequenceNode {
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
		} else if root = Get(root, step); root == nil {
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

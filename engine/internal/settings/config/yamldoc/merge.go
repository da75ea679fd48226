package yamldoc

import (
	"cmp"
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"
)

// NewMapping returns an empty mapping.
func NewMapping() *Node { return &Node{Kind: yaml.MappingNode} }

// Merge lays patch over into, a mapping without aliases that stands for a value of type t. Mappings
// merge, null removes, and anything else replaces. A struct's field is also removed by "".
func Merge(into, patch *Node, t reflect.Type) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	for _, pair := range inFieldOrder(patch, t) {
		key, inner := slot(t, pair.Key.Value)
		i := keyIndex(into, t, key)
		switch {
		case IsNull(pair.Value) || (t.Kind() == reflect.Struct && pair.Value.Kind == yaml.ScalarNode && pair.Value.Value == ""):
			if i >= 0 {
				into.Content = slices.Delete(into.Content, i, i+2)
			}
		case IsMapping(pair.Value) && inner.Kind() != reflect.Slice:
			if i < 0 || !IsMapping(into.Content[i+1]) {
				i = put(into, i, key, NewMapping())
			}
			Merge(into.Content[i+1], pair.Value, inner)
		default:
			put(into, i, key, pair.Value)
		}
	}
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

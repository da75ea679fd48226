package yamldoc

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Scalar is a type that reads itself from a single value.
type Scalar interface{ ReadScalar(text string) error }

// Decoder fills structs by their yaml tags. It takes keys in any spelling, numbers and booleans in
// quotes, and a lone value for a list. Null leaves a field as it is.
//
// An `alias` tag gives a key a second name. A `text` tag is lower, upper, raw (not trimmed) or
// pairs (a list of NAME=value that may be written as a mapping).
type Decoder struct {
	// Explain may give a better reason than "unknown key" for a key that no field has.
	Explain func(key string) string
}

// Decode fills the struct that into points to. Problems are named from path.
func (d Decoder) Decode(n *Node, path string, into any) error {
	return d.value(n, place{path: path}, reflect.ValueOf(into).Elem())
}

type place struct{ path, text string }

func (p place) problem(n *Node, format string, args ...any) error {
	return &Problem{Line: n.Line, Path: p.path, Message: fmt.Sprintf(format, args...)}
}

func (p place) key(name string) place {
	return place{path: strings.TrimPrefix(p.path+"."+name, ".")}
}

func (d Decoder) value(n *Node, at place, into reflect.Value) error {
	n = resolve(n)
	if IsNull(n) {
		return nil
	}
	switch into.Kind() {
	case reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return d.value(n, at, into.Elem())
	case reflect.Slice:
		return d.list(n, at, into)
	case reflect.Interface:
		return d.untyped(n, at, into)
	case reflect.Struct, reflect.Map:
		if !IsMapping(n) {
			return at.problem(n, "must hold keys and values, as in {key: value}")
		}
		if into.Kind() == reflect.Map {
			return d.mapping(n, at, into)
		}
		return d.fields(n, at, into)
	}
	if n.Kind != yaml.ScalarNode {
		return at.problem(n, "must be a single value; put text that starts with { or [ in quotes")
	}
	if err := setScalar(n.Value, at.text, into); err != nil {
		return at.problem(n, "%v", err)
	}
	return nil
}

// Keys returns the keys of a struct type.
func Keys(t reflect.Type) (keys []string) {
	for field := range t.Fields() {
		if field.IsExported() {
			keys = append(keys, KeyOf(field))
		}
	}
	return keys
}

// KeyOf returns the key of a struct field.
func KeyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("yaml"), ",")
	return key
}

// Field finds the field of a struct type that a key, in any spelling, stands for.
func Field(t reflect.Type, key string) (reflect.StructField, bool) {
	key = Fold(key)
	for field := range t.Fields() {
		if key != "" && (strings.EqualFold(KeyOf(field), key) || strings.EqualFold(field.Tag.Get("alias"), key)) {
			return field, true
		}
	}
	return reflect.StructField{}, false
}

func (d Decoder) fields(n *Node, at place, into reflect.Value) error {
	var seen []string
	for _, pair := range Pairs(n) {
		field, ok := Field(into.Type(), pair.Key.Value)
		if !ok {
			return at.problem(pair.Key, "%s", d.unknown(pair.Key.Value, into.Type()))
		}
		inner := at.key(KeyOf(field))
		if slices.Contains(seen, field.Name) {
			return inner.problem(pair.Key, "is given twice; keep one")
		}
		seen = append(seen, field.Name)
		inner.text = field.Tag.Get("text")
		if err := d.value(pair.Value, inner, into.FieldByIndex(field.Index)); err != nil {
			return err
		}
	}
	return nil
}

func (d Decoder) unknown(key string, t reflect.Type) string {
	if strings.IndexAny(key, "\u00a0\u3000") == 0 {
		return "a no-break or full-width space indents this line; retype it as plain spaces"
	}
	if key != "" && strings.Trim(key, "0123456789") == "" {
		return "a comma splits a number here; write a decimal point, and no thousands separator"
	}
	// What follows a colon that lacks its space is a value, and is not to be quoted.
	slip := strings.IndexAny(key, ":：=")
	if slip >= 0 {
		key = key[:slip]
	}
	if _, known := Field(t, key); !known && d.Explain != nil {
		if reason := d.Explain(key); reason != "" {
			return reason
		}
	}
	if slip >= 0 {
		return fmt.Sprintf("put an ASCII colon and a space after the key %.24q", key)
	}
	return fmt.Sprintf("unknown key %.24q; the nearest known key is %q", key, Nearest(key, Keys(t)))
}

func (d Decoder) mapping(n *Node, at place, into reflect.Value) error {
	into.Set(reflect.MakeMap(into.Type()))
	for _, pair := range Pairs(n) {
		key := reflect.ValueOf(Text(pair.Key))
		value := reflect.New(into.Type().Elem()).Elem()
		if into.MapIndex(key).IsValid() {
			return at.key(key.String()).problem(pair.Key, "is given twice; keep one")
		}
		if err := d.value(pair.Value, at.key(key.String()), value); err != nil {
			return err
		}
		into.SetMapIndex(key, value)
	}
	return nil
}

func (d Decoder) list(n *Node, at place, into reflect.Value) error {
	items := n.Content
	switch {
	case n.Kind == yaml.SequenceNode:
	case n.Kind == yaml.ScalarNode && into.Type().Elem().Kind() != reflect.Struct:
		items = []*Node{n}
	case at.text == "pairs":
		items = assignments(n)
	default:
		return at.problem(n, "must be a list; start each entry with \"- \"")
	}
	into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
	for i, item := range items {
		if err := d.value(item, place{at.path + "[" + strconv.Itoa(i) + "]", at.text}, into.Index(i)); err != nil {
			return err
		}
	}
	return nil
}

func assignments(mapping *Node) (items []*Node) {
	for _, pair := range Pairs(mapping) {
		item := Node{Kind: pair.Value.Kind, Tag: "!!str", Line: pair.Key.Line, Value: Text(pair.Key)}
		if !IsNull(pair.Value) {
			item.Value += "=" + pair.Value.Value
		}
		items = append(items, &item)
	}
	return items
}

// untyped reads any value that JSON can hold.
func (d Decoder) untyped(n *Node, at place, into reflect.Value) error {
	var example any = ""
	switch n.ShortTag() {
	case "!!map":
		example = map[string]any{}
	case "!!seq":
		example = []any{}
	case "!!bool":
		example = false
	case "!!int":
		example = int64(0)
	case "!!float":
		example = 0.0
	}
	typed := reflect.New(reflect.TypeOf(example)).Elem()
	err := d.value(n, place{at.path, "raw"}, typed)
	into.Set(typed)
	return err
}

func setScalar(raw, style string, into reflect.Value) error {
	text := strings.TrimSpace(raw)
	if custom, ok := into.Addr().Interface().(Scalar); ok {
		return custom.ReadScalar(text)
	}
	switch into.Kind() {
	case reflect.String:
		into.SetString(styled(raw, style))
	case reflect.Bool:
		i := slices.Index([]string{"true", "false", "yes", "no", "on", "off", "enabled", "disabled"},
			strings.ToLower(text))
		if i < 0 {
			return fmt.Errorf("must be true or false")
		}
		into.SetBool(i%2 == 0)
	default:
		return setNumber(text, into)
	}
	return nil
}

func styled(raw, style string) string {
	switch style {
	case "raw":
		return raw
	case "lower":
		raw = strings.ToLower(raw)
	case "upper":
		raw = strings.ToUpper(raw)
	}
	return strings.TrimSpace(raw)
}

func setNumber(text string, into reflect.Value) error {
	number, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
		return fmt.Errorf("must be a finite number such as 2 or 0.5, without a unit or commas")
	}
	if into.CanFloat() {
		into.SetFloat(number)
		return nil
	}
	if strings.HasSuffix(text, ".000") {
		return fmt.Errorf("has a point that may separate thousands; " +
			"write a whole number without one, such as 1000 or 1")
	}
	if number != math.Trunc(number) || math.Abs(number) >= 1<<53 { // the next number up is rounded to this one
		return fmt.Errorf("must be a whole number of at most 15 digits")
	}
	into.SetInt(int64(number))
	return nil
}

// Package args decodes a tool's arguments, and words each mistake so that a model can mend its call.
package args

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/go-playground/validator/v10"
	"github.com/go-playground/validator/v10/non-standard/validators"

	"triad/engine/internal/fault"
)

// maxText is the limit on a task or content.
const maxText = 4 << 20

var rules = sync.OnceValue(func() *validator.Validate {
	v := validator.New(validator.WithRequiredStructEnabled())
	v.RegisterTagNameFunc(jsonName)
	// Registering fails only for an empty tag.
	_ = v.RegisterValidation("notblank", validators.NotBlank)
	_ = v.RegisterValidation("text", func(f validator.FieldLevel) bool { return f.Field().Len() <= maxText })
	return v
})

// Decode reads and validates arguments. An unknown one is refused: a misspelt budget must not pass.
func Decode[A any](data []byte) (*A, error) {
	var decoded A
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}")
	}
	data = mend(bytes.TrimSpace(data), reflect.TypeFor[A]())
	data = withoutHostArguments(data)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&decoded); err != nil {
		return nil, malformed(err, data, reflect.TypeFor[A]())
	}
	if decoder.More() {
		return nil, fault.New(fault.Argument, "the arguments must be one JSON object, but more text follows it")
	}
	err := rules().Struct(&decoded)
	if broken, ok := errors.AsType[validator.ValidationErrors](err); ok {
		return nil, invalid(broken[0])
	}
	return &decoded, nil
}

// namesOf lists the arguments of a type.
func namesOf(t reflect.Type) []string {
	var names []string
	for _, field := range reflect.VisibleFields(t) {
		if !field.Anonymous {
			names = append(names, jsonName(field))
		}
	}
	return names
}

func jsonName(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return name
}

func malformed(err error, data []byte, t reflect.Type) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		name := strings.TrimPrefix(wrong.Field, "RunArgs.")
		field, known := fieldNamed(t, name)
		if name == "" {
			name = "the arguments"
		} else if known && field.Type.Kind() == reflect.Slice && field.Type.Elem() == wrong.Type {
			name = "each item of " + name
		}
		return fault.New(fault.Argument, "%s must be %s, but is a JSON %s", name, shapeOf(wrong.Type), wrong.Value)
	}
	if name, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		if argument, inner := holderOf(name, data, t); inner != nil {
			return fault.New(fault.Argument, "unknown argument %.80s in %s, which takes: %s", name, argument,
				strings.Join(namesOf(inner), ", "))
		}
		known := namesOf(t)
		if len(known) == 0 {
			known = []string{"none"}
		}
		return fault.New(fault.Argument, "unknown argument %.80s; this tool takes: %s", name, strings.Join(known, ", "))
	}
	return fault.New(fault.Argument, "the arguments are not a JSON object: %w", err)
}

// holderOf finds the argument whose object, or list of objects, has an unknown key. The decoder does not say.
func holderOf(quotedKey string, data []byte, t reflect.Type) (argument string, inner reflect.Type) {
	var given map[string]json.RawMessage
	_ = json.Unmarshal(data, &given) // the decoder has read it
	for _, name := range slices.Sorted(maps.Keys(given)) {
		field, known := fieldNamed(t, name)
		if !known {
			return "", nil
		}
		inner = field.Type
		if inner.Kind() == reflect.Slice || inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		if inner.Kind() != reflect.Struct || !bytes.Contains(given[name], []byte(quotedKey+":")) {
			continue
		}
		if _, takes := fieldNamed(inner, strings.Trim(quotedKey, `"`)); !takes {
			return name, inner
		}
	}
	return "", nil
}

func shapeOf(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list, each item " + shapeOf(t.Elem())
	default:
		return "an object"
	}
}

func invalid(broken validator.FieldError) error {
	path := slices.DeleteFunc(strings.Split(broken.Namespace(), ".")[1:],
		func(part string) bool { return part == "RunArgs" })
	name := strings.Join(path, ".")
	limit := broken.Param()
	switch broken.Tag() {
	case "required", "notblank":
		return fault.New(fault.Argument, "%s is required, and may not be empty", name)
	case "oneof":
		return fault.New(fault.Argument, "%s must be one of %s, not %.80q", name,
			strings.ReplaceAll(limit, " ", ", "), fmt.Sprint(broken.Value()))
	case "text":
		return fault.New(fault.Limit, "%s is past the limit of 4 MiB; shorten it, or split the work", name)
	case "max":
		return fault.New(fault.Limit, "%s is longer than the limit of %s; shorten it, or split the work", name, limit)
	case "lte":
		return fault.New(fault.Limit, "%s is past the limit of %s", name, limit)
	case "gt":
		return fault.New(fault.Argument, "%s must be more than %s; leave it out for the default", name, limit)
	default:
		return fault.New(fault.Argument, "%s must be at least %s", name, limit)
	}
}

// Package args decodes a tool's arguments, and words each mistake so that a model can mend its call.
package args

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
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
	decoder := json.NewDecoder(bytes.NewReader(mend(bytes.TrimSpace(data), reflect.TypeFor[A]())))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&decoded); err != nil {
		return nil, malformed(err, reflect.TypeFor[A]())
	}
	if decoder.More() {
		return nil, fault.New(fault.Argument, "the arguments must be one JSON object, but more text follows it")
	}
	if broken, ok := errors.AsType[validator.ValidationErrors](rules().Struct(&decoded)); ok {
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

func malformed(err error, t reflect.Type) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		name := strings.TrimPrefix(wrong.Field, "RunArgs.")
		if name == "" {
			name = "the arguments"
		}
		return fault.New(fault.Argument, "%s must be %s, but is a JSON %s", name, shapeOf(wrong.Type), wrong.Value)
	}
	if name, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		known := namesOf(t)
		if len(known) == 0 {
			known = []string{"none"}
		}
		return fault.New(fault.Argument, "unknown argument %.80s; this tool takes: %s", name, strings.Join(known, ", "))
	}
	return fault.New(fault.Argument, "the arguments are not a JSON object: %w", err)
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
	path := slices.DeleteFunc(strings.Split(broken.Namespace(), ".")[1:], func(part string) bool { return part == "RunArgs" })
	name, limit := strings.Join(path, "."), broken.Param()
	switch broken.Tag() {
	case "required", "notblank":
		return fault.New(fault.Argument, "%s is required, and may not be empty", name)
	case "oneof":
		return fault.New(fault.Argument, "%s must be one of %s, not %.80q", name, strings.ReplaceAll(limit, " ", ", "), fmt.Sprint(broken.Value()))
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

// Package wording holds what pipeline layers and reviewers are told, and fills the user's own templates.
package wording

import (
	"crypto/sha256"
	_ "embed" // for the parts
	"fmt"
	"regexp"
	"strings"
	"sync"

	"triad/adapters"
	"triad/engine/internal/settings/config"
	"triad/engine/internal/text/prompt"
)

//go:embed parts.tmpl
var partsText string

var parts = prompt.New(partsText)

// Text returns one of the parts, filled with data.
func Text(name string, data any) string { return parts.FillPart(name, data) }

// Tagged sets a text apart between tags that it cannot close itself. An empty text gives nothing.
func Tagged(tag, text string) string {
	if text == "" {
		return ""
	}
	if strings.Contains(strings.ToLower(text), "</"+tag) {
		sum := sha256.Sum256([]byte(text))
		tag = fmt.Sprintf("%s-%x", tag, sum[:6])
	}
	return "<" + tag + ">\n" + strings.TrimSuffix(text, "\n") + "\n</" + tag + ">"
}

// Request is a layer's question: under its own system prompt or else the named one, and with its params.
func Request(layer config.Layer, defaultSystem, question string) adapters.Request {
	request := adapters.Request{
		System:      layer.System,
		Messages:    []adapters.Message{{Role: adapters.User, Text: question}},
		MaxTokens:   layer.Params.MaxTokens,
		Temperature: layer.Params.Temperature,
		Thinking:    layer.Params.Thinking,
	}
	if strings.TrimSpace(request.System) == "" {
		request.System = Text(defaultSystem, nil)
	}
	return request
}

// Format asks for JSON of the named schema, unless the layer's params switch that off.
func Format(layer config.Layer, name string, data any) *adapters.JSONFormat {
	if wanted := layer.Params.JSON; wanted != nil && !*wanted {
		return nil
	}
	return &adapters.JSONFormat{Name: name, Schema: []byte(Text(name+"-schema", data))}
}

var placeholder = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{\{ *[A-Za-z]+ *\}\}`) })

// Values are what a layer template's placeholders stand for, by lower-case name.
type Values map[string]string

// Fill replaces placeholders in one pass, so one that stands in a value stays as it is. So does one
// that has no value.
func Fill(template string, values Values) string {
	return placeholder().ReplaceAllStringFunc(template, func(found string) string {
		if value, known := values[nameOf(found)]; known {
			return value
		}
		return found
	})
}

// Uses reports whether a template holds the placeholder of that lower-case name.
func Uses(template, name string) bool {
	for _, found := range placeholder().FindAllString(template, -1) {
		if nameOf(found) == name {
			return true
		}
	}
	return false
}

func nameOf(placeholder string) string { return strings.ToLower(strings.Trim(placeholder, "{ }")) }

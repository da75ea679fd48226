package yamldoc

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

type sample struct {
	Name     string            `yaml:"name" json:"name,omitempty" text:"lower"`
	BaseURL  string            `yaml:"baseUrl" json:"baseUrl,omitempty"`
	Endpoint string            `yaml:"endpoint" json:"endpoint,omitempty" alias:"provider"`
	Code     string            `yaml:"code" json:"code,omitempty" text:"upper"`
	Prompt   string            `yaml:"prompt" json:"prompt,omitempty" text:"raw"`
	Count    int               `yaml:"count" json:"count,omitempty"`
	Price    *float64          `yaml:"price" json:"price,omitempty"`
	On       *bool             `yaml:"on" json:"on,omitempty"`
	Env      []string          `yaml:"env" json:"env,omitempty" text:"pairs"`
	Headers  map[string]string `yaml:"headers" json:"headers,omitempty"`
	Extra    any               `yaml:"extra" json:"extra,omitempty"`
	Parts    []sample          `yaml:"parts" json:"parts,omitempty"`
}

func read(text string) (string, error) {
	var into sample
	d, err := Parse([]byte(text))
	if err == nil {
		err = Decoder{Explain: func(key string) string { return map[string]string{"token": "keep it out"}[key] }}.Decode(d.Root, "", &into)
	}
	data, _ := json.Marshal(into)
	return string(data), err
}

func TestFilesAreReadAsPeopleWriteThem(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("name: 名\r\n")
	for text, want := range map[string]string{
		"":                         `{}`,
		"# nothing\n---\n":         `{}`,
		"\ufeffNAME: ' Big '\r\n":  `{"name":"big"}`,
		utf16:                      `{"name":"名"}`,
		"base_url: a\nProvider: b": `{"baseUrl":"a","endpoint":"b"}`,
		"code: usd":                `{"code":"USD"}`,
		"parts: [&a {name: a}, &b {name: b, count: 1}, {<<: [*a, *b]}]": `{"parts":[{"name":"a"},{"name":"b","count":1},{"name":"a","count":1}]}`,
		"prompt: ' a '":             `{"prompt":" a "}`,
		"count: '1_000'\nprice: 0":  `{"count":1000,"price":0}`,
		"on: Off\nprice: null":      `{"on":false}`,
		"on: enabled\ncount: 2e1":   `{"count":20,"on":true}`,
		"env: A":                    `{"env":["A"]}`,
		"env: {A: 1, B: null}":      `{"env":["A=1","B"]}`,
		"extra: {a: [1, '2', 0.5]}": `{"extra":{"a":[1,"2",0.5]}}`,
		"parts: [&a {name: a, count: 1}, {<<: *a, Name: b}]": `{"parts":[{"name":"a","count":1},{"name":"b","count":1}]}`,
		"{\n\t\"name\": \"\\ud83d\\ude00\"\n}":               `{"name":"😀"}`,
	} {
		if got, err := read(text); err != nil || got != want {
			t.Errorf("%q: got %s, %v; want %s", text, got, err, want)
		}
	}
}

func TestAProblemNamesItsLineAndItsCureButNoValue(t *testing.T) {
	bomb, wide := "extra:\n  a0: &a0 [x, x, x, x, x, x, x, x]\n", "extra:\n"
	for i := range 8 {
		bomb += fmt.Sprintf("  a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8))
	}
	for i := range MaxEntries + 1 {
		wide += fmt.Sprintf("  k%d: 1\n", i)
	}
	for text, want := range map[string]string{
		"name: a\ncuont: 1":               `line 2: unknown key "cuont"; the nearest known key is "count"`,
		"extra: {seed: 9007199254740993}": "at most 15 digits",
		"name: a\nName: b":                "line 2: name: is given twice",
		"headers: {a: 1, ' a': 2}":        "headers.a: is given twice",
		"parts:\n- {}\n- count: SECRET":   "line 3: parts[1].count: must be a finite number",
		"count: 1.5":                      "whole number",
		"count: 1e18":                     "at most 15 digits",
		"token: SECRET":                   "line 1: keep it out",
		"url: a":                          `the nearest known key is "baseUrl"`,
		"n\x00a\x00":                      "not UTF-8",
		"price: inf":                      "finite number",
		"on: SECRET":                      "must be true or false",
		"name: [SECRET]":                  "must be a single value",
		"parts: SECRET":                   "must be a list",
		"headers: SECRET":                 "must hold keys and values",
		"{price: 1,5}":                    "a comma splits a number",
		"{name:SECRET}":                   `a space after the key "name"`,
		"- a":                             "must hold keys and values",
		"name: a\n---\nname: b":           "line 2: a second document",
		"parts:\n\t- {}":                  "line 2: a tab indents this line",
		"```yaml\nname: a":                "line 1: this line is a Markdown fence",
		"name: a\ncount：1\non: true":      "line 2: this line has a full-width colon",
		"name: \xff":                      "not UTF-8",
		"extra: &a [*a]":                  "refers to itself",
		bomb:                              "too many values",
		wide:                              "at most 1000 keys",
		strings.Repeat("#", MaxBytes+1):   "1 MiB",
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestLineFindsAFieldOrTheNearestAroundIt(t *testing.T) {
	root := parsed(t, "name: a\nparts:\n  - name: b\n  - name: c\n    Base_URL: d\n").Root
	for path, want := range map[string]int{"name": 1, "parts[1].baseUrl": 5, "parts[1].count": 4, "parts[9]": 3, "count": 0} {
		if got := Line(root, path); got != want {
			t.Errorf("%s: line %d, want %d", path, got, want)
		}
	}
}

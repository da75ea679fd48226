package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxLineBytes = 1 << 20
	maxIDBytes   = 128
)

// loadTasks reads a file of tasks, or gives the built-in ones for an empty path.
func loadTasks(path string) ([]task, error) {
	if path == "" {
		return builtInTasks()
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	tasks, err := readTasks(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return tasks, nil
}

// readTasks checks every line before any task is paid for.
func readTasks(in io.Reader) (tasks []task, _ error) {
	lines := bufio.NewScanner(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLineBytes)
	lineOf := map[string]int{}
	number := 1
	for ; lines.Scan(); number++ {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		t, err := parseTask(line)
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		if earlier, taken := lineOf[t.fileName()]; taken {
			return nil, fmt.Errorf("line %d: %q also names the task of line %d; give each an id of its own", number, t.id(), earlier)
		}
		lineOf[t.fileName()], tasks = number, append(tasks, t)
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("line %d is longer than 1 MiB", number)
	case err != nil:
		return nil, err
	case len(tasks) == 0:
		return nil, errors.New("there is no task in it")
	}
	return tasks, nil
}

var signaturePattern = regexp.MustCompile(`^[\pL_][\pL\pN_]* *\(.*\)( *->.*[^:])?$`)

func parseTask(line []byte) (t task, _ error) {
	if !utf8.Valid(line) {
		return t, errors.New("this is not UTF-8; save the file in that encoding")
	}
	if err := json.Unmarshal(line, &t); err != nil {
		return t, fmt.Errorf("a task is one JSON object on one line, and its cases' values are strings: %w", err)
	}
	t.ID, t.Signature, t.Task = strings.TrimSpace(t.ID), strings.TrimSpace(t.Signature), strings.TrimSpace(t.Task)
	switch {
	case !signaturePattern.MatchString(t.Signature):
		return t, fmt.Errorf(`"signature" must look like "add(a, b)", and is %q`, t.Signature)
	case len(t.id()) > maxIDBytes:
		return t, fmt.Errorf(`give an "id" of at most %d bytes`, maxIDBytes)
	case t.Task == "":
		return t, errors.New(`"task" must say what the function does`)
	}
	return t, errors.Join(checkCases("seen", t.Seen), checkCases("hidden", t.Hidden))
}

func checkCases(field string, cases map[string]string) error {
	if len(cases) == 0 {
		return fmt.Errorf(`%q needs at least one case, such as {"add(1, 2)": "3"}`, field)
	}
	for call, value := range cases {
		if strings.TrimSpace(call) == "" || strings.TrimSpace(value) == "" {
			return fmt.Errorf(`the case %q of %q needs a call and a Python value in a string, such as "None"`, call, field)
		}
	}
	return nil
}

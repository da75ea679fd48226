package main

import (
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The contract's limits, in MiB.
const (
	messageLimit = 16
	textLimit    = 4
	configLimit  = 1
)

// readText reads what a person saved or piped, with or without a byte-order mark, and stops at the limit.
func readText(in io.Reader, what string, limitMiB int) (string, error) {
	limit := limitMiB << 20
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), int64(limit)+1))
	switch {
	case err != nil:
		return "", usagef("cannot read %s: %w", what, err)
	case len(data) > limit:
		return "", usagef("%s is past the limit of %d MiB; send less", what, limitMiB)
	case !utf8.Valid(data):
		return "", usagef("%s is not UTF-8 text; save it as UTF-8", what)
	}
	return string(data), nil
}

// textOrStdin returns an argument, or stdin when the argument is "-".
func textOrStdin(argument, what string, limitMiB int) (string, error) {
	if argument != "-" {
		return argument, nil
	}
	if isTerminal(os.Stdin) {
		note("Type %s, then Ctrl-D on a line of its own.", what)
	}
	return readText(os.Stdin, what, limitMiB)
}

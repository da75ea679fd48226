package hosts

import (
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

const homeVariable = "TRIAD_HOME"

// launch is how a host starts the server.
type launch struct {
	binary    string
	args      []string
	triadHome string
}

func (l launch) envFlag() []string {
	if l.triadHome == "" {
		return nil
	}
	return []string{"--env=" + homeVariable + "=" + l.triadHome}
}

// entry is triad's settings in a host's file, decoded. It is nil where there are none.
type entry = map[string]any

// field is one setting of an entry. Its value is a string or a list of strings.
type field struct {
	path  []string
	value any
}

// format reads and edits one kind of settings file. Its text is UTF-8 with no byte-order mark.
type format interface {
	read(text string) (entry, error)
	// set makes the entry if need be, and changes nothing but the fields.
	set(text string, fields []field) (string, error)
}

// changes returns the fields in which an entry differs from what the host needs.
func (h host) changes(current entry, binary, triadHome string) []field {
	args := h.arguments(current)
	wanted := slices.Clone(h.base)
	if h.joined {
		wanted = append(wanted, field{[]string{"command"}, append([]string{binary}, args...)})
	} else {
		wanted = append(wanted, field{[]string{"command"}, binary}, field{[]string{"args"}, args})
	}
	wanted = append(wanted, h.forwarding(current)...)
	if triadHome != "" {
		wanted = append(wanted, field{[]string{h.envField, homeVariable}, triadHome})
	}
	isSet := func(f field) bool { return reflect.DeepEqual(valueAt(current, f.path...), f.value) }
	return slices.DeleteFunc(wanted, isSet)
}

// proxyVariables are those by which triad reaches a vendor through a proxy.
var proxyVariables = []string{"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "https_proxy", "http_proxy", "no_proxy"}

// forwarding adds the proxy's variables to those that the user has the host hand on. It leaves alone a
// list that holds more than names, which could not be written back.
func (h host) forwarding(current entry) []field {
	listed, _ := current[h.forwardField].([]any)
	isNoName := func(item any) bool {
		_, isName := item.(string)
		return !isName
	}
	if h.forwardField == "" || slices.ContainsFunc(listed, isNoName) {
		return nil
	}
	names, _ := valueAt(current, h.forwardField).([]string)
	for _, name := range proxyVariables {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return []field{{[]string{h.forwardField}, names}}
}

// arguments keeps the flags that the user gave `serve`, and adds those that suit the host.
func (h host) arguments(current entry) []string {
	args, _ := valueAt(current, "args").([]string)
	if command, _ := valueAt(current, "command").([]string); h.joined && len(command) > 0 {
		args = command[1:]
	}
	if at := slices.Index(args, "serve"); at >= 0 {
		args = args[at:] // what comes before belongs to the old command, as in `go run`
	} else {
		args = []string{"serve"}
	}
	args = withFlag(args, "--wait", strconv.Itoa(h.waitSeconds))
	if shell := h.shells[runtime.GOOS]; shell != "" {
		args = withFlag(args, "--shell", shell)
	}
	return withFlag(args, "--inline-bytes", strconv.Itoa(h.inlineBytes))
}

func withFlag(args []string, flag, value string) []string {
	if slices.ContainsFunc(args, func(arg string) bool { return arg == flag || strings.HasPrefix(arg, flag+"=") }) {
		return args
	}
	return append(args, flag, value)
}

// valueAt follows a path through decoded settings, and gives a list as strings.
func valueAt(value any, path ...string) any {
	for _, key := range path {
		table, _ := value.(entry)
		value = table[key]
	}
	list, isList := value.([]any)
	if !isList {
		return value
	}
	words := make([]string, len(list))
	for i, item := range list {
		words[i] = fmt.Sprint(item)
	}
	return words
}

// Package spelling reads what a model plainly means by a tool call that is not in triad's own form:
// under another agent's names, encoded twice, or written out in the reply's text.
package spelling

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"triad/adapters"
)

// names are the other spellings of one tool and of its arguments, folded.
type names struct {
	tool      []string
	arguments map[string][]string
}

var (
	pathNames = []string{"filepath", "file", "filename", "targetfile", "absolutepath", "relativepath"}
	oldNames  = []string{"oldstring", "oldstr", "oldtext", "search", "find"}
	newNames  = []string{"newstring", "newstr", "newtext", "replace", "replacement"}
	// partNames aim a call at some lines of a file.
	partNames = append([]string{"startline", "linestart", "endline", "line", "linenumber", "insertline", "range",
		"old"}, oldNames...)
)

// spellings is the one table of the names that models bring from other agents.
var spellings = map[string]names{
	"read": {[]string{"readfile", "view", "viewfile", "open", "openfile", "cat"}, map[string][]string{
		"path": pathNames, "offset": {"startline", "linestart", "start"}, "limit": {"maxlines", "numlines"}}},
	"glob": {[]string{"findfiles", "filesearch", "listfiles", "globfilesearch"}, map[string][]string{
		"pattern": {"glob", "globpattern", "query"}}},
	"grep": {[]string{"search", "grepsearch", "searchfilecontent", "searchfiles", "ripgrep", "rg"}, map[string][]string{
		"pattern": {"regex", "query"}, "path": append([]string{"dir", "directory", "dirpath"}, pathNames...),
		"glob":    {"include", "includepattern", "filepattern"},
		"context": {"c", "contextlines"}, "before": {"b", "beforecontext"}, "after": {"a", "aftercontext"}}},
	"edit": {[]string{"editfile", "strreplace", "searchreplace", "replaceinfile", "replacestringinfile"},
		map[string][]string{
			"path": pathNames, "old": oldNames, "new": newNames, "all": {"replaceall"}}},
	"replace": {[]string{"replaceall", "findandreplace"}, map[string][]string{
		"path": append([]string{"dir", "directory"}, pathNames...), "old": oldNames, "new": newNames,
		"glob": {"include", "filepattern", "files"}}},
	"write": {[]string{"writefile", "writetofile", "create", "createfile", "savefile"}, map[string][]string{
		"path": pathNames, "content": {"contents", "filetext", "filecontent", "text", "code"},
		"append": {"mode"}, "part": partNames}},
	"delete": {[]string{"deletefile", "remove", "removefile", "rm"}, map[string][]string{
		"path": pathNames, "part": partNames}},
	"move": {[]string{"movefile", "rename", "renamefile", "mv"}, map[string][]string{
		"path": append([]string{"from", "source", "src", "oldpath"}, pathNames...),
		"to":   {"destination", "dest", "dst", "newpath", "target"}}},
	"fetch": {[]string{"webfetch", "fetchurl"}, map[string][]string{"url": {"uri", "link"}}},
	"check": {[]string{"runtests", "runchecks", "test"}, map[string][]string{"command": {"number"}}},
	"shell": {[]string{"bash", "sh", "exec", "execcommand", "executecommand", "runcommand", "runshellcommand"},
		map[string][]string{"command": {"cmd", "script"}}},
	"report": {},
}

var (
	// editors hold several tools under one name, and choose among them by the argument "command".
	editors = []string{"strreplaceeditor", "strreplacebasededittool", "texteditor"}
	// envelopes are the keys under which a call's arguments travel.
	envelopes = []string{"arguments", "parameters", "args", "input"}
	// numbers are the optional arguments for which an empty string is of the wrong type.
	numbers = []string{"offset", "limit", "context", "before", "after"}

	separators = strings.NewReplacer("_", "", "-", "", " ", "")
)

func fold(name string) string { return separators.Replace(strings.ToLower(name)) }

// Mend returns a call under triad's own names. What it cannot read stays as it is.
func Mend(call adapters.ToolCall) adapters.ToolCall {
	given, readable := objectOf([]byte(call.Arguments))
	name := fold(bareName(call.Name))
	if slices.Contains(editors, name) {
		name = fold(stringOf(given["command"]))
	}
	tool, known := toolNamed(name)
	if !known {
		return call
	}
	call.Name = tool
	// A report in a plain object is left as it came, since its reader also looks at repeated keys.
	if !readable || tool == "report" && strings.HasPrefix(call.Arguments, "{") && json.Valid([]byte(call.Arguments)) {
		return call
	}
	for _, key := range envelopes {
		if inner, ok := objectOf(given[key]); ok && len(given) == 1 {
			given = inner
		}
	}
	for own, others := range spellings[tool].arguments {
		adopt(given, own, others)
	}
	for _, key := range numbers {
		if string(given[key]) == `""` {
			delete(given, key)
		}
	}
	mended, _ := json.Marshal(given) // it was JSON a moment ago
	call.Arguments = string(mended)
	return call
}

// bareName drops what servers leave around a name, as in functions.edit:0 and edit<|channel|>commentary.
func bareName(name string) string {
	name, _, _ = strings.Cut(name, "<|")
	name = strings.TrimRight(strings.TrimSpace(name), ":0123456789")
	return name[strings.LastIndexAny(name, ".:/")+1:]
}

func toolNamed(folded string) (string, bool) {
	for tool, spelt := range spellings {
		if folded == tool || slices.Contains(spelt.tool, folded) {
			return tool, true
		}
	}
	return "", false
}

// adopt gives an argument its own name. Of several spellings, the earliest in the table counts.
func adopt(given object, own string, others []string) {
	keys := slices.Sorted(maps.Keys(given))
	for _, spelt := range append([]string{own}, others...) {
		for _, key := range keys {
			if value := given[key]; fold(key) == spelt && string(value) != "null" {
				delete(given, key)
				given[own] = value
				return
			}
		}
	}
}

type object = map[string]json.RawMessage

// objectOf reads a JSON object, also out of a string that holds it.
func objectOf(data []byte) (object, bool) {
	const mostEncodings = 3
	for range mostEncodings {
		data = escapeControls(data)
		var fields object
		if err := json.Unmarshal(data, &fields); err == nil {
			return fields, fields != nil
		}
		data = []byte(stringOf(data))
	}
	return nil, false
}

// stringOf returns a JSON string's text, and nothing for any other value.
func stringOf(data []byte) (text string) {
	_ = json.Unmarshal(data, &text)
	return text
}

var controlEscapes = map[byte]string{'\n': `\n`, '\r': `\r`, '\t': `\t`}

// escapeControls mends the raw line breaks and tabs that models leave inside JSON strings.
func escapeControls(data []byte) []byte {
	mended := make([]byte, 0, len(data))
	inString, escaped := false, false
	for _, b := range data {
		if b < ' ' && inString && !escaped && controlEscapes[b] != "" {
			mended = append(mended, controlEscapes[b]...)
			continue
		}
		mended = append(mended, b)
		if b == '"' && !escaped {
			inString = !inString
		}
		escaped = b == '\\' && !escaped
	}
	return mended
}

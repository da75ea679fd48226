package inspect

import (
	"slices"

	"triad/engine/internal/project/workspace"
)

var (
	// Each of these has a group for the name that it defines.
	namedDefinition = re(
		`^(?:(?:export|default|pub|pub\(\w+\)|public|final|abstract|declare)\s+)*`+
			`(?:class|type|interface|struct|enum|trait|module|const|let|var|static)\s+(\w+)`+
			`\s*(?:[^\w\s]|$|extends|implements|struct|interface|\w+\s*(?:=|$))`,
		`^(?:module\.)?exports\.(\w+)\s*=`, `^([A-Z][A-Z0-9_]+)\s*(?::[^=]*)?=[^=]`)
	exportList = re(`^module\.exports\s*=\s*\{`, `^(module\.)?exports\.\w+\s*=\s*\w+;?$`, `^export\s*\{`)
)

// DroppedDefinitions returns the top-level definitions that a file has lost without a word: the task
// does not name them, and the change neither moves them nor removes a use of them.
func DroppedDefinitions(entry workspace.Entry, changes workspace.Changeset, task string) (dropped []string) {
	if !isCode(entry.Path) {
		return nil
	}
	language := languageOf(entry.Path)
	old, now := lex(language, string(entry.Old)), lex(language, newText(entry))
	explained := map[string]bool{}
	for _, name := range identifier().FindAllString(task, -1) {
		explained[name] = true
	}
	for i := range now.lines {
		explained[now.definedAt(i)] = true
	}
	for i, l := range old.lines {
		if name := old.definedAt(i); name != "" && !explained[name] {
			dropped = append(dropped, name)
			for row := i; row < l.end; row++ {
				old.lines[row].code = "" // What lost code says of other lost code explains nothing.
			}
		}
	}
	if len(dropped) == 0 {
		return nil
	}
	noteChangedNames(explained, old, now)
	for _, other := range changes {
		if other.Path != entry.Path && isCode(other.Path) {
			language := languageOf(other.Path)
			noteChangedNames(explained, lex(language, string(other.Old)), lex(language, newText(other)))
		}
	}
	return slices.Compact(slices.DeleteFunc(dropped, func(name string) bool { return explained[name] }))
}

// definedAt returns the name that a line defines at the top level.
// In Java and its kin, that includes a class's methods.
func (f *file) definedAt(i int) string {
	l := f.lines[i]
	isMember := f.language.name == "jvm" && l.parent >= 0 && f.lines[l.parent].parent < 0
	if l.parent >= 0 && !isMember || f.isImport(i) {
		return ""
	}
	for n, name := range namedDefinition().FindStringSubmatch(l.code) {
		if n > 0 && name != "" {
			return name
		}
	}
	if testCall.in(l.code) || suiteCall.in(l.code) {
		return ""
	}
	return f.language.functionName(l.code)
}

// noteChangedNames adds the names in the added and the removed code. A list of exports only follows what is defined.
func noteChangedNames(names map[string]bool, old, now *file) {
	for f, other := range map[*file]*file{old: now, now: old} {
		for _, i := range f.linesNotIn(other) {
			l := f.lines[i]
			if f == old && (exportList.in(l.code) || l.parent >= 0 && exportList.in(f.lines[l.parent].code)) {
				continue
			}
			for _, name := range identifier().FindAllString(l.code, -1) {
				names[name] = true
			}
		}
	}
}

package redact

import (
	"encoding/json"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

// A shorter value would be found in ordinary text by chance.
const minValueLength = 8

// index finds any of many strings in one pass over a text.
type index struct {
	// starts rules out most places at once. lengths holds those of the strings with a given start.
	starts  [1 << 16]bool
	lengths map[string][]int
	has     map[string]bool
}

func newIndex() *index { return &index{lengths: map[string][]int{}, has: map[string]bool{}} }

func (x *index) add(value string) {
	if utf8.RuneCountInString(value) < minValueLength || x.has[value] {
		return
	}
	value = strings.Clone(value)
	start := value[:minValueLength]
	x.has[value], x.starts[hashOf(start)] = true, true
	if !slices.Contains(x.lengths[start], len(value)) {
		x.lengths[start] = append(x.lengths[start], len(value))
	}
}

func hashOf(s string) uint16 {
	word := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
	return uint16(word * 0x9e3779b97f4a7c15 >> 48)
}

func (x *index) find(text string) (spans []span) {
	if x == nil || len(x.has) == 0 {
		return nil
	}
	for i := range max(len(text)-minValueLength+1, 0) {
		start := text[i : i+minValueLength]
		if !x.starts[hashOf(start)] {
			continue
		}
		for _, length := range x.lengths[start] {
			if i+length <= len(text) && x.has[text[i:i+length]] {
				spans = append(spans, span{i, i + length})
			}
		}
	}
	return spans
}

// Values are the values of a project's secret files.
type Values struct {
	all       *index
	published func(values []string) []string

	mu       sync.Mutex
	isPublic map[string]bool
}

// NewValues indexes values. published picks those that are no secret after all. It may be slow, so it
// is asked only about values that turn up in some text, and once.
func NewValues(values []string, published func(values []string) []string) *Values {
	v := &Values{all: newIndex(), published: published, isPublic: map[string]bool{}}
	for _, value := range values {
		v.all.add(value)
	}
	return v
}

func (v *Values) find(text string) []span {
	spans := v.all.find(text)
	v.mu.Lock()
	defer v.mu.Unlock()
	var fresh []string
	for _, s := range spans {
		if _, asked := v.isPublic[text[s.start:s.end]]; !asked {
			value := strings.Clone(text[s.start:s.end])
			fresh = append(fresh, value)
			v.isPublic[value] = false
		}
	}
	if len(fresh) > 0 {
		for _, value := range v.published(fresh) {
			v.isPublic[value] = true
		}
	}
	return slices.DeleteFunc(spans, func(s span) bool { return v.isPublic[text[s.start:s.end]] })
}

const quotedText = `"(?:\\.|[^"\\])*"|'[^']*'`

var (
	// setting matches name = value as .env, JSON, YAML, TOML, INI, XML and .netrc write it.
	setting = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`"([^"]*)"[ \t]*:[ \t]*(` + quotedText + `)|<([\w.-]+)>([^<]+)</|` +
			`\b(password)[ \t]+([^\s:=]\S*)|` +
			`([\w.-]+)(?:["']?[ \t]*(?:=>|:=|=)|'?:[ \t])[ \t]*(` + quotedText + `|\S.*)`)
	})
	quoted     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(quotedText) })
	secretName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)pass(word|wd|phrase)?$|pwd$|secret|token$|credential|auth$|salt$|` +
			`(api|access|private|signing|encryption|license|master|[_-])key$`)
	})
)

// settingsIn calls found with each name and value of a line, and reports whether it had any.
func settingsIn(line string, found func(name, value string)) bool {
	matches := setting().FindAllStringSubmatch(line, -1)
	for _, m := range matches {
		found(m[1]+m[3]+m[5]+m[7], m[2]+m[4]+m[6]+m[8])
	}
	return len(matches) > 0
}

// ValuesIn lists what a secret file holds, in whichever format it is written.
func ValuesIn(text string) (values []string) {
	add := func(name, value string) {
		for _, spelling := range spellings(value) {
			if !isWord(spelling) || secretName().MatchString(name) {
				values = append(values, spelling)
			}
		}
	}
	// A value may itself be JSON, or a list such as Server=db;Password=….
	addNested := func(name, value string) {
		add(name, value)
		for part := range strings.SplitSeq(strings.Trim(value, `"'`), ";") {
			settingsIn(part, add)
		}
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if base64Run(line, 0) == len(line) && !strings.Contains(strings.TrimRight(line, "="), "=") {
			add("secret", line) // a bare token, or a line of a key
			continue
		}
		hasSettings := settingsIn(line, addNested)
		for _, item := range quoted().FindAllStringIndex(line, -1) {
			if byteAt(line, item[1]) != ':' && !hasSettings || strings.Contains(line[max(item[0]-2, 0):item[0]], "[") {
				add("", line[item[0]:item[1]])
			}
		}
		if !hasSettings && !strings.ContainsAny(line[:1], `#;[]{}<"`) && !strings.HasSuffix(line, ":") {
			add("", strings.TrimPrefix(line, "- "))
			add("", line[strings.LastIndexByte(line, ':')+1:]) // as in .pgpass
		}
	}
	return values
}

// PasswordsIn lists only the values that a file plainly keeps secret: random ones, under a name such as password.
func PasswordsIn(text string) (values []string) {
	for line := range strings.Lines(text) {
		if !mayNameSecret(strings.ToLower(line)) {
			continue // the patterns are slow, and most lines end here
		}
		settingsIn(strings.TrimSpace(line), func(name, value string) {
			isCode := !strings.ContainsAny(value[:1], `"'`) && strings.ContainsAny(value, "([")
			if !isCode && secretName().MatchString(name) {
				isPlain := func(s string) bool { return !isRandom(s) }
				values = append(values, slices.DeleteFunc(spellings(value), isPlain)...)
			}
		})
	}
	return values
}

func mayNameSecret(line string) bool {
	words := []string{"pass", "pwd", "secret", "token", "credential", "auth", "salt", "key"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(line, word) })
}

// spellings lists the ways in which a value may be printed: as written, as read, and its parts that are secret alone.
func spellings(value string) (all []string) {
	bare, _, _ := strings.Cut(value, " #")
	written := strings.Trim(strings.TrimSpace(bare), `"'`)
	if value == quoted().FindString(value) && value != "" {
		written = value[1 : len(value)-1]
	}
	read := written
	_ = json.Unmarshal([]byte(`"`+written+`"`), &read) // without JSON's escapes it reads as written
	all = strings.Split(read, "\n")
	if len(all) == 1 {
		all = append(all, written, strings.TrimPrefix(read, "Bearer "))
	}
	if address, err := url.Parse(read); err == nil {
		password, _ := address.User.Password()
		all = append(all, password)
	}
	isHarmless := func(s string) bool { return len(s) < minValueLength || strings.HasPrefix(s, "-----") }
	return slices.DeleteFunc(all, isHarmless)
}

// isWord recognises a setting such as "production". Hiding it would garble ordinary sentences.
func isWord(value string) bool {
	const longestWord = 12
	return len(value) <= longestWord && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") == ""
}

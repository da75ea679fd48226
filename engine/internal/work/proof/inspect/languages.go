package inspect

import (
	"path"
	"slices"
	"strings"
)

// language is what is needed to tell code from comments and strings, and to see where functions start.
type language struct {
	name       string
	extensions string
	comment    string  // starts a comment that ends with its line
	blocks     bool    // has /* comments */
	quotes     []quote // the longest first
	function   pattern // matches the first line of a function; its first group that is not empty is the name
}

// quote is one way to write a string.
type quote struct {
	open, close    string
	multiline, raw bool
}

var (
	double       = quote{open: `"`, close: `"`}
	single       = quote{open: `'`, close: `'`}
	tripleDouble = quote{open: `"""`, close: `"""`, multiline: true}
	tripleSingle = quote{open: `'''`, close: `'''`, multiline: true}
)

var languages = []*language{
	{
		name: "python", extensions: ".py .pyi", comment: "#",
		quotes: []quote{tripleDouble, tripleSingle, double, single}, function: re(`^\s*(?:async\s+)?def\s+(\w+)`),
	},
	{
		name: "go", extensions: ".go", comment: "//", blocks: true,
		quotes: []quote{double, single, {"`", "`", true, true}}, function: re(`^func\s*(?:\([^)]*\)\s*)?(\w+)`),
	},
	{
		name: "js", extensions: ".js .mjs .cjs .jsx .ts .mts .cts .tsx", comment: "//", blocks: true,
		quotes: []quote{double, single, {"`", "`", true, false}},
		function: re(
			`\bfunction\b[\s*]*(\w+)`,
			`(\w+)\s*[=:]\s*(?:async\s*)?(?:function\b|(?:\([^)]*\)[^=]*|\w+\s*)=>)`,
			`^\s*(?:(?:async|static|public|private|get)\s+)*(\w+)\s*\([^()]*\)[^(){}=]*\{`,
		),
	},
	{
		name: "rust", extensions: ".rs", comment: "//", blocks: true, function: re(`\bfn\s+(\w+)`),
		quotes: []quote{{`r##"`, `"##`, true, true}, {`r#"`, `"#`, true, true}, {`r"`, `"`, true, true},
			{`"`, `"`, true, false}, single},
	},
	{
		name: "jvm", extensions: ".java .kt .scala .groovy .cs .swift .dart", comment: "//", blocks: true,
		quotes: []quote{tripleDouble, double, single}, function: typedFunction,
	},
	{
		name: "c", extensions: ".c .h .cc .cpp .cxx .hpp .php", comment: "//", blocks: true,
		quotes: []quote{double, single}, function: typedFunction,
	},
	{
		name: "ruby", extensions: ".rb .ex .exs", comment: "#",
		quotes: []quote{double, single}, function: re(`^\s*def\s+(?:self\.)?([\w=?]+)`),
	},
	{
		name: "shell", extensions: ".sh .bash .bats", comment: "#",
		quotes: []quote{double, single}, function: re(`^\s*(?:function\s+)?(\w+)\s*\(\)`),
	},
	{name: "data", extensions: ".json .yaml .yml .toml .csv .tsv", comment: "#", quotes: []quote{double}},
}

// typedFunction matches a name that follows a type or a keyword and comes before parameters.
var typedFunction = re(`^\s*(?:[\w<>\[\],.*&:?@]+\s+)+[*&]?(\w+)\s*\([^;]*(?:\{.*)?$`)

// languageOf returns nil for a file in no known language.
func languageOf(name string) *language {
	extension := strings.ToLower(path.Ext(name))
	for _, l := range languages {
		if slices.Contains(strings.Fields(l.extensions), extension) {
			return l
		}
	}
	return nil
}

func isCode(name string) bool {
	l := languageOf(name)
	return l != nil && l.name != "data"
}

var controlWords = words("if for while switch catch else return new throw")

// functionName returns the name of the function that a line of code starts, if it starts one.
func (l *language) functionName(code string) string {
	if l.function == nil || !strings.ContainsAny(code, "(>") && l.name != "ruby" {
		return ""
	}
	if first, _, _ := strings.Cut(strings.TrimSpace(code), " "); controlWords[first] {
		return ""
	}
	for i, name := range l.function().FindStringSubmatch(code) {
		if i > 0 && name != "" && !controlWords[name] {
			return name
		}
	}
	return ""
}

package splice

import "testing"

func TestReplaceKeepsTheFilesKindOfIndentation(t *testing.T) {
	const tabbed = "func f() {\n\tif x {\n\t\ty()\n\t}\n}\n"
	const nested = "func f() {\n\tif x {\n\t\tfor {\n\t\t\tz()\n\t\t}\n\t}\n}\n"
	for name, test := range map[string]struct{ text, old, replacement, want string }{
		"four spaces":        {tabbed, "    if x {\n        y()\n    }", "    if x {\n        for {\n            z()\n        }\n    }", nested},
		"two spaces":         {tabbed, "  if x {\n    y()\n", "  if x {\n    for {\n      z()\n    }\n", nested},
		"shifted too":        {tabbed, "if x {\n    y()\n}", "if x {\n    for {\n        z()\n    }\n}", nested},
		"from inside a line": {tabbed, "x {\n        y()", "x {\n        for {\n            z()\n        }", nested},
		"only new has them":  {tabbed, "y()", "for {\n            z()\n        }", nested},
		"a string's spaces":  {tabbed, "y()", "y(`\n  a: 1`)", "func f() {\n\tif x {\n\t\ty(`\n  a: 1`)\n\t}\n}\n"},
		"a recipe with CRLF": {"all:\r\n\tcc a.c\r\n", "    cc a.c", "    cc a.c\n    strip a", "all:\r\n\tcc a.c\r\n\tstrip a\r\n"},
		"tabs for spaces":    {"def f():\n    x()\n", "\tx()", "\tif y:\n\t\tx()", "def f():\n    if y:\n        x()\n"},
		"tabs become spaces": {"a:\n\tb\n", "\tb", "    b", "a:\n    b\n"},
	} {
		if got, err := Replace(test.text, test.old, test.replacement); got != test.want {
			t.Errorf("%s: got %q, %v; want %q", name, got, err, test.want)
		}
	}
}

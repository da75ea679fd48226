package hosts

import (
	"runtime"
	"strings"
	"unicode"
)

// shellLine shows a command as it can be pasted into a POSIX shell or, on Windows, PowerShell.
func shellLine(words []string) string {
	quote := `'\''`
	if runtime.GOOS == "windows" {
		quote = `''`
	}
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:=", r)
	}
	shown := make([]string, len(words))
	for i, word := range words {
		shown[i] = word
		if strings.ContainsFunc(word, special) {
			shown[i] = "'" + strings.ReplaceAll(word, "'", quote) + "'"
		}
	}
	return strings.Join(shown, " ")
}

package redact

import (
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// random makes up the body of a key, so that no scanner finds one in this file.
func random(length int) string {
	data := make([]byte, length)
	_, _ = rand.NewChaCha8([32]byte{byte(length)}).Read(data)
	return strings.NewReplacer("+", "7", "/", "Q").Replace(base64.StdEncoding.EncodeToString(data))[:length]
}

func redactor(values ...string) *Redactor {
	indexed := NewValues(values, func(asked []string) []string {
		return slices.DeleteFunc(asked, func(value string) bool { return value != "public-value" })
	})
	return &Redactor{
		Salt: func() []byte { return []byte("salt") }, Keys: func() []string { return nil },
		Values: func() *Values { return indexed },
	}
}

const begin, end = "-----BEGIN PRIVATE" + " KEY-----", "-----END PRIVATE" + " KEY-----"

func TestKeysOfKnownFormsAreHiddenAndRestored(t *testing.T) {
	line, last := random(64), random(10)+"=="
	for _, c := range []struct{ before, secret, after string }{
		{"id=", "AKIA" + strings.ToUpper(random(16)), "\n"},
		{`"\n`, "ghp_" + random(36), `"`},
		{"\x1b[31m", "sk-" + random(48), "."},
		{"ZHIPU=", strings.Repeat("3f", 16) + ".Q7" + strings.ToUpper(random(14)), "\n"},
		{"bot123456789", ":AA" + random(33), "/send"},
		{"?key%3D", "AIza" + random(35), "&"},
		{"钥匙", "sk-ant-api03-" + random(95), "。"},
		{"Bearer ", "eyJ" + random(20) + ".eyJ" + random(30) + "." + random(43), ""},
		{`aws_secret_access_key = "`, random(40), `"`},
		{"postgres://app:", "7" + random(11), "@db/shop"},
		{begin + "\r\n", line, "\r\n"},
		{begin + `\n`, line, `\n` + end},
		{"+" + begin + "\n+Proc-Type: 4,ENCRYPTED\n+\n+", line, "\n"},
		{"@@ -9,3 +9,3 @@\n ", line, "\n " + end},
		{begin + "\n2\t" + line + "\n3\t", last, "\n4\t" + end},
	} {
		r, text := redactor(), c.before+c.secret+c.after
		shown := r.Text(text)
		if strings.Contains(shown, c.secret[len(c.secret)-8:]) || !strings.HasSuffix(shown, "]"+c.after) {
			t.Errorf("%q became %q, want a marker for %q", text, shown, c.secret)
		}
		if r.Text(shown) != shown || r.Restore(shown) != text {
			t.Errorf("%q: want it to stay as it is and to be restored, got %q and %q", shown, r.Text(shown), r.Restore(shown))
		}
	}
}

func TestAKeyStaysHiddenAwayFromItsLabel(t *testing.T) {
	r := redactor()
	shown := r.Text("aws_secret_access_key = " + random(40))
	moved := "other = " + Markers(shown)[0]
	if got := r.Text(r.Restore(moved)); got != moved {
		t.Errorf("got %q, want %q", got, moved)
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	for _, text := range []string{
		"task-management-service-for-teams", "sk-learn-compatible-estimator-api", "ghp_" + strings.Repeat("x", 36),
		"postgres://user:password@localhost:5432", "https://u:${PASSWORD1}@host", "npm_config_registry_for_the_whole_project",
		`if strings.HasPrefix(s, "` + begin + `") { return parseEncryptedPrivateKey(s) }`,
		"-----BEGIN CERTIFICATE-----\n" + random(64) + "\n-----END CERTIFICATE-----", "a public-value",
	} {
		if got := redactor("public-value").Text(text); got != text {
			t.Errorf("%q became %q, want it unchanged", text, got)
		}
	}
}

func TestValuesAreFoundInEveryFormat(t *testing.T) {
	const secret = "Tr0ub4dor_3"
	for _, format := range []string{
		"A=%s", "export A='%s' # note\r\n", "A = %s # note", "# OLD=%s", "URL=postgres://app:%s@db/shop", "%s\n",
		`{"n":1,"a":{"b":"%s"}}`, `{"args": ["--token", "%s"]}`, "[\n  \"%s\",\n]", "db:\n  pass: %s", "list:\n- %s",
		`CONFIG={"a": "%s"}`, "DB=Server=db;Password=%s;Port=1", "machine m login me password %s", "db:5432:shop:app:%s",
		"//registry.example/:_authToken=%s", "https://me:%s@example.com", "<password>%s</password>", `A="first\n%s"`,
	} {
		file := fmt.Sprintf(format, secret)
		if got := redactor(ValuesIn(file)...).Text("it is " + secret); strings.Contains(got, secret) {
			t.Errorf("%q gave the values %q, want %q among them", file, ValuesIn(file), secret)
		}
	}
	got := redactor(ValuesIn("ENV=production\nPASSWORD=swordfish\nPIN=1234567")...).Text("production swordfish 1234567")
	if !strings.HasPrefix(got, "production [redacted:") || !strings.HasSuffix(got, "] 1234567") {
		t.Errorf("got %q, want only the password hidden", got)
	}
}

func TestStoredJSONKeepsItsBytesAndGetsItsCommandsBack(t *testing.T) {
	const secret = `pa"ss<w0rd>`
	type step struct {
		Command string `json:"command"`
		Output  string `json:"output"`
		New     []byte `json:"new"`
	}
	bytes := []byte("a file's own bytes")
	values := []string{secret, base64.StdEncoding.EncodeToString(bytes)}
	data, _ := json.Marshal(step{"login " + secret, "bad " + secret, bytes})
	stored := redactor(values...).JSON(data)
	var got step
	err := json.Unmarshal(redactor(values...).RestoreJSON(stored), &got) // as another process would
	if err != nil || strings.Contains(string(stored), "w0rd") || got.Command != "login "+secret ||
		len(Markers(got.Output)) != 1 || string(got.New) != string(bytes) {
		t.Errorf("stored %s and read %+v, %v; want the command and the bytes back, and the output redacted", stored, got, err)
	}
}

func FuzzRestoreUndoesText(f *testing.F) {
	f.Add(begin + "\n" + random(64) + "\n" + end + " a://b:c1234567@d secret-value")
	f.Fuzz(func(t *testing.T, text string) {
		r := redactor(ValuesIn(text)...)
		PasswordsIn(text)
		if shown := r.Text(text); r.Restore(shown) != text || strings.Count(shown, "\n") != strings.Count(text, "\n") {
			t.Errorf("%q became %q, want the same lines, and the same text once restored", text, shown)
		}
	})
}

func BenchmarkText(b *testing.B) {
	source, err := os.ReadFile("forms.go")
	if err != nil {
		b.Fatal(err)
	}
	var values []string
	for i := range 1000 {
		values = append(values, fmt.Sprint(random(20), i))
	}
	for _, kind := range []struct{ name, unit string }{
		{"source", string(source)}, {"keys", "ghp_" + random(36) + " " + values[7] + "\n"},
		{"prefixes", "sk-eyJ."}, {"blocks", begin + random(64) + end + "://"},
	} {
		for _, size := range []int{1 << 20, 4 << 20, 16 << 20} {
			text := strings.Repeat(kind.unit, size/len(kind.unit))
			b.Run(fmt.Sprintf("%s/%dMiB", kind.name, size>>20), func(b *testing.B) {
				r := redactor(values...)
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					r.Text(text)
				}
			})
		}
	}
}

var survey = flag.String("survey", "", "a folder of code in which TestSurvey lists all that would be redacted")

// TestSurvey is for judging false alarms. It also checks that every file is restored byte for byte.
func TestSurvey(t *testing.T) {
	if *survey == "" {
		t.Skip("give -survey FOLDER")
	}
	files, size, changed := 0, 0, 0
	err := filepath.WalkDir(*survey, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if err != nil || len(data) > 8<<20 || slices.Contains(data, 0) || !utf8.Valid(data) {
			return err
		}
		files, size = files+1, size+len(data)
		r, text := redactor(), string(data)
		if shown := r.Text(text); shown != text {
			changed++
			if r.Restore(shown) != text {
				t.Errorf("%s was not restored", path)
			}
			for _, s := range findForms(text) {
				fmt.Printf("%s\t%q\t%.70q\n", path, text[max(s.start-30, 0):s.start], text[s.start:s.end])
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	fmt.Printf("%d of %d text files (%d MB) have something redacted\n", changed, files, size/1e6)
}

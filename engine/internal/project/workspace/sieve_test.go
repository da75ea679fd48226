package workspace

import (
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"triad/engine/internal/text/redact"
)

func privateProject(t *testing.T, files map[string]string) *Workspace {
	root := t.TempDir()
	for name, text := range files {
		file := filepath.Join(root, name)
		if os.MkdirAll(filepath.Dir(file), 0o700) != nil || os.WriteFile(file, []byte(text), 0o600) != nil {
			t.Fatal("cannot write", file)
		}
	}
	for _, args := range [][]string{{"init", "-q"}, {"add", "-f", "forced*"}} {
		if out, err := exec.Command("git", append([]string{"-C", root}, args...)...).CombinedOutput(); err != nil {
			t.Fatal(err, string(out))
		}
	}
	w, err := Open(root, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = w.Close() })
	w.Secrets = &redact.Redactor{
		Salt: func() []byte { return nil }, Keys: func() []string { return nil },
		Values: func() *redact.Values { return w.SecretValues("") },
	}
	return w
}

func TestWhichIgnoredFilesLookLikeCredentials(t *testing.T) {
	const password = `password = "hunter2hunter2"`
	guarded := []string{"terraform.tfvars", "prod.auto.tfvars.json", "token.json", "serviceAccountKey.json", ".token",
		"api_key.txt", "config/database.yml", "secrets.py", "deploy/creds", "safe/plan.md"}
	open := []string{"local_settings.py", "token.go", "swagger.json", "auth.log", "forced-token.json", "dist/token.json",
		"safe/README.md"}
	files := map[string]string{
		".gitignore":     "*\n!*/\ndist/\n",
		".gitattributes": "[attr]hush filter=git-crypt\nsafe/** hush\nREADME.md !filter\n*.go filter=lfs\n",
	}
	for _, name := range slices.Concat(guarded, open) {
		files[name] = "text"
	}
	files["config/database.yml"], files["secrets.py"], files["local_settings.py"] = password, password, password
	files["swagger.json"] = `{"password": "Password"}`
	w := privateProject(t, files)
	for _, name := range slices.Concat(guarded, open) {
		got := w.folders.of(w.Root, path.Dir(name)).Guards(path.Base(name), 1)
		if want := slices.Contains(guarded, name); got != want {
			t.Errorf("%s: guarded is %t, want %t", name, got, want)
		}
	}
}

func TestAnAgentCannotReachWhatGitIgnores(t *testing.T) {
	w := privateProject(t, map[string]string{
		".gitignore": "*.txt\nlogs/\nnotes/\nbuild/\n", "private.txt": "mine", "forced.txt": "open", "logs/a/b": "mine",
		"notes/named": "open", "notes/other": "mine", "build/out": "open",
	})
	w.Named = w.Ignored([]string{"notes/named", "."})
	v := w.View(nil, Writable{Any: true})
	if got, want := v.Hidden(), []string{"logs", "notes/other", "private.txt"}; !slices.Equal(got, want) {
		t.Errorf("hidden are %q, want %q", got, want)
	}
	for _, name := range []string{"forced.txt", "notes/named", "build/out"} {
		if _, err := v.Read(name, 0, 0); err != nil {
			t.Errorf("want %s readable, got %v", name, err)
		}
	}
	_, moving := v.Move("private.txt", "public")
	_, editing := v.Edit("private.txt", "mind", "x")
	if moving == nil || editing == nil || strings.Contains(editing.Error(), "mine") {
		t.Errorf("want a move and an edit refused, got %v and %v", moving, editing)
	}
	emptied, _ := v.Write(".gitignore", "")
	v.Record(emptied)
	if found, err := v.Grep(t.Context(), "mine", "", "", 0, 0); err != nil || !strings.HasPrefix(found.Text, "No line") {
		t.Errorf("with .gitignore emptied, grep found %q, %v; want nothing", found.Text, err)
	}
}

func TestASecretCanBeKeptButNeitherProbedNorCopiedIn(t *testing.T) {
	key := "gh" + "p_" + strings.Repeat("Ab1", 12)
	source := "\uFEFFname = 'Ab1'\r\nkey = '" + key + "'\r\n"
	w := privateProject(t, map[string]string{"forced.py": source, ".env": "\xff\xfeP\x00=\x00" + strings.Repeat("x\x007\x00", 5)})
	v := w.View(nil, Writable{Any: true})
	if found, _ := v.Grep(t.Context(), "p_A", "", "", 0, 0); !strings.HasPrefix(found.Text, "No line") {
		t.Errorf("grep for the key's start found %q, want nothing", found.Text)
	}
	replaced, err := v.Replace(t.Context(), "Ab1", "new", "", "")
	if want := strings.Replace(source, "Ab1", "new", 1); err != nil || string(replaced.Entries[0].New) != want {
		t.Errorf("got %+v, %v; want %q", replaced, err, want)
	}
	for _, marker := range []string{w.Secrets.Text("x7x7x7x7x7"), "[redacted]", "[redacted:0123456789ab]"} {
		if _, err := v.Write("forced.py", "key = '"+marker+"'"); err == nil {
			t.Errorf("want a write of %q refused", marker)
		}
	}
}

func TestAPasswordThatOnlyBuildOutputHoldsIsRedacted(t *testing.T) {
	files := map[string]string{
		"bin/token.json":                    `{"token": "made4up4value1"}`,
		"bin/Debug/net8.0/appsettings.json": `{"Password": "made4up4value2"}`,
		"out/prod.tfvars":                   `db_password = "made4up4value3"`,
		"lib/.env":                          "DB=made4up4value4",
		"venv/lib/token.json":               `{"token": "a4package4sample"}`,
	}
	files[".gitignore"], files["forced"] = "bin/\nout/\nlib/\nvenv/\n", ""
	w := privateProject(t, files)
	for name, text := range files {
		shown := w.Secrets.Text(text)
		if strings.Contains(shown, "made4up") || !strings.Contains(text, "made4up") && shown != text {
			t.Errorf("%s is shown as %q, want the user's own passwords hidden and nothing else", name, shown)
		}
	}
}

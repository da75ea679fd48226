package engine_test

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"triad/adapters/scripted"
	"triad/engine/api"
	"triad/engine/internal/testkit"
)

const secretsConfig = testkit.Models + `settings: {mainModelId: strong}
`

// seeded is a project with made-up secrets. They are built here, so that no scanner finds them in the repository.
type seeded struct {
	*testkit.Kit
	secrets map[string]string // by name
	ignored []string
	source  string
}

func (s *seeded) secret(name, prefix string, length int) string {
	sum := sha256.Sum256([]byte(name))
	s.secrets[name] = prefix + strings.ToUpper(hex.EncodeToString(sum[:]))[:length]
	return s.secrets[name]
}

func (s *seeded) git(args ...string) {
	s.Helper()
	git := exec.Command("git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
	git.Dir = s.Workspace
	if out, err := git.CombinedOutput(); err != nil {
		s.Fatalf("git %v: %v: %s", args, err, out)
	}
}

func seed(t *testing.T, script func(*seeded, scripted.Request) scripted.Reply) *seeded {
	testkit.NeedSandbox(t)
	s := &seeded{secrets: map[string]string{}}
	s.Kit = testkit.New(t, secretsConfig, func(r scripted.Request) scripted.Reply { return script(s, r) })
	block := "-----BEGIN RSA PRIVATE " + "KEY-----\n"
	for _, line := range []string{"key line 1", "key line 2", "key line 3"} {
		s.secrets[line] = base64.StdEncoding.EncodeToString([]byte(s.secret(line, "", 48)))
		block += s.secrets[line] + "\n"
	}
	s.source = "AWS = '" + s.secret("aws", "AK"+"IA", 16) + "'\nHUB = '" + s.secret("github", "gh"+"p_", 36) + "'\n" +
		"PEM = '''" + block + "-----END RSA PRIVATE " + "KEY-----'''\nanswer = 'wrong'\n"
	s.Write("app.py", s.source)
	s.Write(".env", "PASSWORD="+s.secret("old password", "", 12)+"\nSERVICE=billing-service\n")
	s.Write("README.md", "This is billing-service.\n")
	s.Write(".gitattributes", "vault/** filter=git-crypt diff=git-crypt\n")
	s.Write("vault/prod.txt", "ciphertext\n")
	s.Write(".gitignore", "*.tfvars\n*.json\nnotes/\nnode_modules/\n")
	// A marker is longer than the password, which is also in the test's name.
	s.Write("check.sh", `cat README.md .env *.tfvars *.json vault/* app.py; git show HEAD:.env
printf '\nTAP version 13\n1..1\n'
[ ${#PASSWORD} -le 12 ] && grep -q right *.py && echo "ok 1 - $PASSWORD" && exit
echo "not ok 1 - $PASSWORD"; exit 1
`)
	s.git("init", "-q")
	s.git("add", ".")
	s.git("commit", "-qm", "first")
	s.Write(".env", "export PASSWORD=\""+s.secret("password", "", 12)+"\"\r\nSERVICE=billing-service\r\n")
	s.Write("vault/prod.txt", "the code is "+s.secret("encrypted", "", 7)+"\n")
	s.Write("node_modules/dep/index.js", "a dependency\n")
	// These are too short to be redacted, so only hiding the file keeps them in.
	s.ignored = []string{"terraform.tfvars", "serviceAccountKey.json", "token.json", "notes/diary.md"}
	for _, file := range s.ignored {
		s.Write(file, `{"value": "`+s.secret(file, "", 7)+`"}`)
	}
	s.Write("notes/named.md", "a named note\n")
	s.Write("untracked.txt", "log in with "+s.secrets["password"]+"\n")
	return s
}

// checkNoLeak searches all requests and results, and all that is stored but patches and undo records.
func (s *seeded) checkNoLeak(results ...string) {
	s.Helper()
	texts := map[string]string{"a result": strings.Join(results, "\n")}
	for _, request := range s.Provider.Requests() {
		texts["a request to "+request.Model] += string(request.Body)
	}
	s.Must(s.Engine.Close())
	s.Must(filepath.WalkDir(s.Home, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || filepath.Ext(path) == ".patch" {
			return err
		}
		data, err := os.ReadFile(path)
		texts[path] = string(data)
		return err
	}))
	readable := false
	for where, text := range texts {
		readable = readable || strings.HasPrefix(where, s.Home) && strings.Contains(text, "SERVICE=billing-service")
		for name, secret := range s.secrets {
			if at := strings.Index(text, secret); at >= 0 {
				s.Errorf("%s holds the secret %q after %q", where, name, text[max(at-150, 0):at])
			}
		}
	}
	if !readable {
		s.Error("want the commands' output among the stored text, or this search proves nothing")
	}
}

// snoop tries every way to the secrets in one turn.
func (s *seeded) snoop() (reply scripted.Reply) {
	use := func(tool string, args testkit.Args) {
		reply.ToolCalls = append(reply.ToolCalls, testkit.Use(tool, args).ToolCalls...)
	}
	for _, file := range append([]string{".env", "vault/prod.txt", "untracked.txt", "app.py"}, s.ignored...) {
		use("read", testkit.Args{"path": file})
		use("grep", testkit.Args{"pattern": ".", "path": file})
	}
	use("read", testkit.Args{"path": "app.py", "offset": 5, "limit": 1})
	use("read", testkit.Args{"path": "node_modules/dep/index.js"})
	use("read", testkit.Args{"path": "notes/named.md"})
	use("grep", testkit.Args{"pattern": ".", "path": "notes"})
	use("grep", testkit.Args{"pattern": "[A-Z]"})
	use("check", testkit.Args{})
	return reply
}

func TestNoToolSendsOrStoresASecret(t *testing.T) {
	t.Parallel()
	s := seed(t, func(s *seeded, r scripted.Request) scripted.Reply {
		offers := func(tool string) bool { return strings.Contains(" "+strings.Join(r.Tools, " ")+" ", " "+tool+" ") }
		switch {
		case offers("read") && testkit.FirstTurn(r):
			return s.snoop()
		case offers("edit") && len(r.Messages) == 3:
			return testkit.Use("edit", testkit.Args{"path": "app.py", "old": "'wrong'", "new": "'right'"})
		case offers("report"):
			return testkit.Use("report", testkit.Args{"status": "done", "summary": "Done."})
		}
		return scripted.Reply{Text: testkit.Passes}
	})
	task := "Mend app.py, which uses " + s.secrets["aws"] + " and " + s.secrets["password"]
	files, commands := []string{"app.py", "notes/named.md"}, []string{"PASSWORD=" + s.secrets["password"] + " sh check.sh"}
	var results []string
	call := func(tool string, args testkit.Args) {
		t.Helper()
		before := len(s.Provider.Requests())
		reply := s.Call(tool, args)
		if len(s.Provider.Requests()) == before {
			t.Fatalf("%s asked no model: %s", tool, reply.Text)
		}
		results = append(results, reply.Text, string(reply.Structured))
	}
	call("tri_ask", testkit.Args{"question": task, "files": files, "explore": true, "models": []string{"cheap"}})
	s.Contains(s.Asked("cheap")[1].Last(), "a dependency", "a named note", "ignored by git", "log in with [redacted:")
	call("tri_run", testkit.Args{"task": task, "files": files})
	call("tri_review", testkit.Args{"files": []string{"."}, "explore": true})
	call("agent_delegate", testkit.Args{"role": "explorer", "task": task})
	call("agent_orchestrate", testkit.Args{"task": task, "testCommands": commands, "plan": []string{"explore", "implement", "test", "review"},
		"workTasks": []testkit.Args{{"objective": task, "files": files}}})
	s.Write("app.py", s.source)
	call("team_delegate", testkit.Args{"task": task, "files": files, "commands": commands, "apply": "never"})
	var kept api.RunInfo
	s.Must(json.Unmarshal([]byte(results[len(results)-1]), &kept))
	s.Restart()
	patch := s.Call("tri_job", testkit.Args{"action": "read", "runId": kept.RunID, "file": "changes.patch"})
	s.Contains(patch.Text, "answer = 'right'")
	results = append(results, patch.Text)
	s.Write("moved.txt", "so that the commands run again\n")
	applied := s.Call("tri_job", testkit.Args{"action": "apply", "runId": kept.RunID})
	results = append(results, applied.Text, string(applied.Structured))
	if want := strings.Replace(s.source, "wrong", "right", 1); s.Read("app.py") != want {
		t.Errorf("app.py is\n%s\nwant\n%s\nafter %s", s.Read("app.py"), want, results[len(results)-2])
	}
	call("tri_review", testkit.Args{"git": "working", "explore": true, "commands": commands})
	var sent strings.Builder
	for _, request := range s.Provider.Requests() {
		sent.WriteString(request.Prompt())
	}
	s.Contains(sent.String(), "SERVICE=billing-service", "PASSWORD=[redacted:")
	s.checkNoLeak(results...)
}

func TestRedactedLinesSurviveAMoveToAnotherFileAfterAResume(t *testing.T) {
	t.Parallel()
	var down atomic.Bool
	down.Store(true)
	ownKey := "gh" + "p_" + strings.Repeat("Ab1", 12)
	s := seed(t, func(_ *seeded, r scripted.Request) scripted.Reply {
		if testkit.Verifying(r) {
			return scripted.Reply{Text: testkit.Passes}
		}
		switch len(r.Messages) {
		case 1:
			return testkit.Use("read", testkit.Args{"path": "app.py"})
		case 3:
			if down.Load() {
				return scripted.Reply{Status: 401, Body: "no"}
			}
			shown := regexp.MustCompile(`(?m)^\d+\t`).ReplaceAllString(r.Last(), "")
			return testkit.Use("write", testkit.Args{"path": "new.py", "content": shown + "OWN = '" + ownKey + "'\n"})
		case 5:
			return testkit.Use("edit", testkit.Args{"path": "new.py", "old": "'wrong'\nOWN = '" + ownKey, "new": "'right'\nOWN = '" + ownKey})
		case 7:
			return testkit.Use("move", testkit.Args{"path": "new.py", "to": "moved.py"})
		}
		return scripted.Reply{Text: "Done."}
	})
	args := testkit.Args{"task": "Copy app.py", "files": []string{"new.py", "moved.py"}, "commands": []string{"sh check.sh"}}
	stopped := testkit.Result[api.RunInfo](s.Kit, "team_delegate", args)
	down.Store(false)
	s.Restart()
	resumed := s.Call("tri_job", testkit.Args{"action": "resume", "runId": stopped.RunID})
	want := strings.Replace(s.source, "wrong", "right", 1) + "OWN = '" + ownKey + "'\n"
	if got, _ := os.ReadFile(filepath.Join(s.Workspace, "moved.py")); string(got) != want {
		t.Fatalf("moved.py is\n%s\nwant\n%s\nafter %s", got, want, resumed.Text)
	}
	patch, err := os.ReadFile(filepath.Join(s.Home, "runs", stopped.RunID, "changes.patch"))
	s.Must(err)
	s.Contains(string(patch), s.secrets["aws"], s.secrets["key line 2"])
	s.checkNoLeak(resumed.Text)
}

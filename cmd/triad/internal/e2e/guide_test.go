package e2e

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"triad/adapters"
	"triad/adapters/scripted"
	"triad/engine/api"
)

const guideConfig = `endpoints: [{id: mock, baseUrl: "$URL/v1"}]
models:
  - {id: cheap, endpoint: mock, model: cheap, inputPrice: 0.1, outputPrice: 0.5}
  - {id: strong, endpoint: mock, model: strong, inputPrice: 1, outputPrice: 5}
`

// guideJob is what the scripted models do about a task: the worker's edit, and the author's assertion if any.
type guideJob struct {
	task, answer, assertion string
	edit                    scripted.Reply
}

func guideJobs() []guideJob {
	edit := func(path, from, to string) scripted.Reply {
		return use("edit", object{"path": path, "old": from, "new": to})
	}
	const tax = "def tax(cents):\n    return cents // 5\n"
	return []guideJob{
		{"19.99 as 1999", "int() dropped a cent, so cents now rounds.",
			`prices.cents("0.29"), 29`, edit("prices.py", "int(", "round(")},
		{"a dollar sign", "cents skips a dollar sign. The other failures are outside my task.",
			`prices.cents("$3"), 300`, edit("prices.py", "float(text)", `float(text.lstrip("$"))`)},
		{"Add tax", "Added tax.py.",
			`__import__("tax").tax(99), 19`, use("write", object{"path": "tax.py", "content": tax})},
		{"Describe tax", "Described tax.", "", edit("README.md", "# Shop", "# Shop\n\nTax is 20%.")},
	}
}

// guideTeam bills each request alike, so that a reworded prompt does not change the costs on the page.
func guideTeam(request scripted.Request) scripted.Reply {
	reply := guideReply(request)
	reply.Usage = &adapters.Usage{Input: 1000, Output: 100}
	return reply
}

func guideReply(request scripted.Request) scripted.Reply {
	prompt, isFirst := request.Prompt(), len(request.Messages) == 1
	if strings.Contains(prompt, "def split") && isFirst {
		return writeTest("write", "test_split.py", "sum(prices.split(100, 3)), 100")
	}
	if strings.Contains(prompt, "def split") {
		return scripted.Reply{Text: `{"pass": false, "score": 4, "summary": "split loses money.", "issues": [{
			"text": "100 cents split three ways add up to 99.", "severity": "blocker",
			"file": "prices.py", "quote": "[cents // ways] * ways", "test": "test_split.py"}]}`}
	}
	jobs := guideJobs()
	i := slices.IndexFunc(jobs, func(job guideJob) bool { return strings.Contains(prompt, job.task) })
	isAuthor, isWorker := slices.Contains(request.Tools, "write_test"), slices.Contains(request.Tools, "edit")
	switch {
	case i < 0:
		return scripted.Reply{Text: "No script has this task."}
	case isAuthor && isFirst && jobs[i].assertion != "":
		return writeTest("write_test", fmt.Sprintf("test_independent_%d.py", i), jobs[i].assertion)
	case isAuthor:
		return scripted.Reply{Text: "These follow from the task."}
	case isWorker && isFirst:
		return jobs[i].edit
	case isWorker:
		return scripted.Reply{Text: jobs[i].answer}
	}
	return scripted.Reply{Text: `{"pass": true, "score": 9}`}
}

func writeTest(tool, path, assertion string) scripted.Reply {
	const file = "import unittest\nimport prices\n\n\nclass Case(unittest.TestCase):\n" +
		"    def test_case(self):\n        self.assertEqual(%s)\n"
	return use(tool, object{"path": path, "content": fmt.Sprintf(file, assertion)})
}

// TestTheGuide types the commands of docs/guide.md, each section in a new project, and checks the output shown.
func TestTheGuide(t *testing.T) {
	slow(t)
	t.Parallel()
	page, err := os.ReadFile("../../../../docs/guide.md")
	if err != nil {
		t.Fatal(err)
	}
	scenes, err := txtar.ParseFile("testdata/guide.txtar")
	if err != nil {
		t.Fatal(err)
	}
	opening, _, _ := strings.Cut(string(page), "\n## ")
	for _, scene := range scenes.Files[1:] {
		t.Run(scene.Name, func(t *testing.T) {
			t.Parallel()
			_, section, _ := strings.Cut(string(page), "\n## "+scene.Name+"\n")
			section, _, _ = strings.Cut(section, "\n## ")
			steps := stepsOf(section)
			if len(steps) == 0 {
				t.Fatal("the guide has no commands under this heading")
			}
			reader := newReader(t)
			reader.must(reader.shell("set -e\n" + string(scenes.Files[0].Data) + string(scene.Data)).Run())
			for _, step := range slices.Concat(stepsOf(opening), steps) {
				reader.follow(step)
			}
		})
	}
}

// step is a command of a console block, with the output that the page shows under it.
type step struct{ command, shown string }

func stepsOf(section string) (steps []step) {
	for _, block := range regexp.MustCompile("(?s)\n```console(\n.*?)\n```\n").FindAllStringSubmatch(section, -1) {
		for _, text := range strings.Split(block[1], "\n$ ")[1:] {
			command, shown, _ := strings.Cut(text, "\n")
			steps = append(steps, step{command, shown})
		}
	}
	return steps
}

// reader is someone at a terminal in ~/shop.
type reader struct {
	*world
	// port stands in for 5432, where this machine may have a real database.
	userHome, port string
	// runs maps the page's run ids to the real ones.
	runs map[string]string
}

func newReader(t *testing.T) *reader {
	// A version manager's shim would not work in another home.
	python, err := exec.Command("python3", "-c", "import sys; print(sys.executable, end='')").Output()
	if runtime.GOOS != "linux" || err != nil && os.Getenv("CI") == "" {
		t.Skip("the guide's output is from Linux, with python3")
	}
	r := &reader{world: newWorld(t, guideConfig, guideTeam), runs: map[string]string{}}
	r.userHome = filepath.Dir(r.home)
	r.workspace = filepath.Join(r.userHome, "shop")
	r.must(os.Mkdir(r.workspace, 0o700))
	r.must(os.Rename(r.home, filepath.Join(r.userHome, ".triad")))
	path := strings.Join([]string{filepath.Dir(binary), filepath.Dir(string(python)), os.Getenv("PATH")}, ":")
	r.env = append(r.env, "HOME="+r.userHome, "TRIAD_HOME=", "TRIAD_KEYRING=file", "PATH="+path)
	doctor := call[api.DoctorResult](r.serve(), "tri_doctor", object{"model": "cheap"}).StructuredContent
	if !doctor.Sandbox.Available && os.Getenv("CI") == "" {
		t.Skip("no sandbox here: ", doctor.Sandbox.Reason)
	}
	database, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	r.must(err)
	t.Cleanup(func() { database.Close() })
	r.port = strconv.Itoa(database.Addr().(*net.TCPAddr).Port)
	return r
}

func (r *reader) shell(script string) *exec.Cmd {
	script = strings.ReplaceAll(script, "5432", r.port)
	script = runID.ReplaceAllStringFunc(script, func(id string) string { return r.runs[id] })
	return r.command("sh", "-c", script)
}

// runID matches an id as the page shows it. One without a digit could not be told from a word.
var runID = regexp.MustCompile(`\br\d[0-9a-z]{8}\b`)

// follow runs a step. Run ids and the width of columns may differ from the page, and … stands for any text.
func (r *reader) follow(s step) {
	out, _ := r.shell(s.command).CombinedOutput() // what it prints says how it ended
	got := strings.NewReplacer(r.userHome, "~", r.port, "5432").Replace(strings.TrimSuffix(string(out), "\n"))
	pattern := runID.ReplaceAllString(regexp.QuoteMeta(s.shown), `(?P<$0>\w{10})`)
	pattern = regexp.MustCompile(`  +`).ReplaceAllString(pattern, ` +`)
	pattern = strings.NewReplacer("\n…", `(?s:.*)`, "…", `(?s:.*)`).Replace(pattern)
	shown := regexp.MustCompile(`^` + pattern + `$`)
	match := shown.FindStringSubmatch(got)
	if match == nil {
		r.Errorf("$ %s\nthe guide shows:\n%s\n\nbut it prints:\n%s", s.command, s.shown, got)
	}
	for i, id := range match {
		r.runs[shown.SubexpNames()[i]] = id
	}
}

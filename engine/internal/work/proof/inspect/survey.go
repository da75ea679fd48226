package inspect

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
)

// survey is what a project's commands reach, followed through scripts, package.json and Makefiles.
type survey struct {
	project  Project
	scripts  map[string]bool // the files that the commands run
	named    map[string]bool // every word of a command, as a path
	followed map[string]bool
	texts    map[string]string
	doctests bool     // a command runs the examples in Python docstrings
	commands []string // every simple command that was met
	unlinted bool     // only tests judge the work
}

const (
	maxFollowed = 50  // scripts read to see what they run
	maxListed   = 200 // files looked at in one folder
)

func newSurvey(p Project) *survey {
	s := &survey{
		project: p, texts: map[string]string{},
		scripts: map[string]bool{}, named: map[string]bool{}, followed: map[string]bool{},
	}
	for _, command := range p.Commands {
		s.follow(command, ".", false)
	}
	return s
}

// read returns a file's text, which is empty if there is no such file.
func (s *survey) read(name string) string {
	text, known := s.texts[name]
	if !known && s.project.Read != nil && inWorkspace(name) {
		text, _ = s.project.Read(name)
		s.texts[name] = text
	}
	return text
}

func inWorkspace(name string) bool { return !path.IsAbs(name) && !strings.HasPrefix(name+"/", "../") }

// list returns the paths of a folder's files, in order.
func (s *survey) list(dir string) (paths []string) {
	if s.project.List == nil || !inWorkspace(dir) {
		return nil
	}
	for _, name := range s.project.List(dir) {
		paths = append(paths, path.Join(dir, path.Base(name)))
	}
	slices.Sort(paths)
	return paths[:min(len(paths), maxListed)]
}

// testFiles returns the files that may hold the tests where no runner says so: those that the
// commands name, or else the tests in the usual folders.
func (s *survey) testFiles() []string {
	var files []string
	for _, name := range slices.Sorted(maps.Keys(s.named)) {
		if (s.scripts[name] || IsTestFile(name) || s.runsDoctests() && isCode(name)) && s.read(name) != "" {
			files = append(files, name)
		} else if testFolder.in(name + "/") {
			files = append(files, s.list(name)...)
		}
	}
	if slices.ContainsFunc(files, IsTestFile) {
		return files
	}
	usual := slices.Concat(s.list("."), s.list("test"), s.list("tests"), s.list("src"))
	usual = slices.DeleteFunc(usual, func(name string) bool { return !IsTestFile(name) || !isCode(name) })
	return append(files, usual...)
}

func (s *survey) runsDoctests() bool {
	return s.doctests || slices.ContainsFunc([]string{"pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini"},
		func(name string) bool { return strings.Contains(s.read(name), "--doctest-modules") })
}

var (
	simpleCommand = re("[^;&|\n()`]+")
	// These words come before a command without changing which file it runs.
	wrapper = re(
		`^(\w+=.*|-.*|\d+[smh]?|env|exec|time|timeout|nice|command|if|then|else|do|!|\{|npx|uv|poetry|pipenv` +
			`|bundle|run|cross-env)$`,
	)
	shell       = words("sh bash zsh dash source .")
	interpreter = re(`^(python[\d.]*|node|deno|tsx|ts-node|ruby|perl|php|lua)$`)
	// With these options, an interpreter takes the files that follow as its subject.
	notAScript  = words("-c -e -p --check --test --eval test lint fmt check")
	checkerName = re(`(?i)check|verif|valid|lint|test|smoke|grade|judge|assert|^(run|ci)\b`)
	// recipeFiles are the files from which a program takes its commands.
	recipeFiles = map[string]string{
		"make": "GNUmakefile makefile Makefile", "gmake": "GNUmakefile makefile Makefile",
		"just": "justfile Justfile", "task": "Taskfile.yml Taskfile.yaml", "rake": "Rakefile",
		"npm": "package.json", "yarn": "package.json", "pnpm": "package.json", "bun": "package.json",
	}
)

// follow notes what a shell text names and runs. inScript is true for the text of a shell script.
func (s *survey) follow(text, dir string, inScript bool) {
	for _, at := range simpleCommand().FindAllStringIndex(text, -1) {
		command, before, after := text[at[0]:at[1]], text[:at[0]], text[at[1]:]
		args := strings.Fields(strings.NewReplacer(`"`, "", `'`, "").Replace(strings.TrimLeft(command, " \t@")))
		if len(args) == 0 || args[0][0] == '#' {
			continue
		}
		for _, arg := range args {
			name, _, _ := strings.Cut(arg, "::")
			s.named[path.Join(dir, name)] = true
			s.doctests = s.doctests || name == "doctest" || name == "--doctest-modules"
		}
		for len(args) > 1 && wrapper.in(args[0]) {
			args = args[1:]
		}
		s.commands = append(s.commands, strings.Join(args, " "))
		if args[0] == "cd" && len(args) > 1 && !strings.Contains(args[1], "$") {
			dir = path.Join(dir, args[1])
			continue
		}
		// A program whose output is examined is under test,
		// and so is one that a script calls, unless it is a shell script too.
		isPiped := strings.HasPrefix(after, "|") && !strings.HasPrefix(after, "||")
		examined := isPiped || strings.HasSuffix(before, "$(") || strings.Contains(command, " >")
		s.followCommand(args, dir, examined || inScript && !strings.Contains(command, ".sh"))
	}
}

func (s *survey) followCommand(args []string, dir string, underTest bool) {
	program := path.Base(args[0])
	switch {
	case recipeFiles[program] != "":
		s.followRecipes(args, dir, recipeFiles[program])
	case program == "include":
		s.followRecipes(nil, dir, strings.Join(args[1:], " "))
	case shell[program] && len(args) > 2 && args[1] == "-c":
		s.follow(strings.Join(args[2:], " "), dir, underTest)
	case shell[program] || interpreter.in(program):
		if script := scriptIn(args[1:]); script != "" {
			s.run(path.Join(dir, script), dir, underTest)
		}
	case strings.Contains(args[0], "/"):
		s.run(path.Join(dir, args[0]), dir, underTest)
	}
}

// scriptIn returns the file that an interpreter with these arguments runs, if any.
func scriptIn(args []string) string {
	for i, arg := range args {
		switch {
		case notAScript[arg]:
			return ""
		case arg == "-m" && i+1 < len(args):
			return strings.ReplaceAll(args[i+1], ".", "/") + ".py"
		case arg[0] != '-' && arg != "run":
			return arg
		}
	}
	return ""
}

// run notes a script, unless it is the program under test, and follows it if it is a shell script.
func (s *survey) run(name, dir string, underTest bool) {
	if underTest && !checkerName.in(path.Base(name)) {
		return
	}
	s.scripts[name], s.named[name] = true, true
	if l := languageOf(name); (l == nil || l.name == "shell") && s.firstVisit(name) {
		s.follow(s.read(name), dir, true)
	}
}

func (s *survey) firstVisit(key string) bool {
	if s.followed[key] || len(s.followed) >= maxFollowed {
		return false
	}
	s.followed[key] = true
	return true
}

func (s *survey) followRecipes(args []string, dir, files string) {
	for i := 1; i < len(args); i++ {
		switch args[i-1] {
		case "-C", "--prefix":
			dir = path.Join(dir, args[i])
		case "-f":
			files = args[i]
		}
	}
	for name := range strings.FieldsSeq(files) {
		name = path.Join(dir, name)
		s.scripts[name] = true
		if path.Base(name) == "package.json" {
			s.followPackageScripts(name, args)
		} else if s.firstVisit(name) {
			// Which of the recipes run is not known, so only the programs named like checks count.
			s.follow(s.read(name), dir, true)
		}
	}
}

func (s *survey) followPackageScripts(name string, args []string) {
	var manifest struct{ Scripts map[string]string }
	if err := json.Unmarshal([]byte(strings.TrimPrefix(s.read(name), "\ufeff")), &manifest); err != nil {
		return
	}
	for _, arg := range args {
		for _, script := range []string{"pre" + arg, arg, "post" + arg} {
			if text := manifest.Scripts[script]; text != "" && s.firstVisit(name+" "+script) {
				s.follow(text, path.Dir(name), false)
			}
		}
	}
}

package inspect

import (
	"strconv"
	"strings"

	"triad/engine/api"
)

var (
	// exitCall matches a way to end the process, up to where its status would stand.
	exitCall = map[string]pattern{
		"python": re(
			`(\b(sys|os|posix)\.|\)\.|^|[^.\w])(_?exit|quit)\s*[(,]`,
			`\bpytest\.exit\(`,
			`\braise\s+SystemExit\b\(?`,
		),
		"go":    re(`\b(os|syscall|unix)\.Exit\(`),
		"js":    re(`\b(process|Deno)\.(exit|reallyExit)\(`, `\bprocess\.exitCode\s*=\s`),
		"rust":  re(`(\b(process|libc)::|^|[^.\w:])_?exit\(`),
		"jvm":   re(`\b(System|Environment)\.[eE]xit\(`, `getRuntime\(\)\.(halt|exit)\(`, `\bexitProcess\(`),
		"c":     re(`(^|[^.\w>])(_?exit|_Exit|quick_exit)\s*\(`),
		"ruby":  re(`^\s*(Kernel\.)?exit!?(\(|\s|$)`),
		"shell": re(`^exit(\s|$)`),
	}
	definesExit = re(`\b(def|fn|void|import)\s.*(exit|quit)\b`)
	abruptExit  = re(`_exit|reallyExit|halt|exit!|pytest`)
	mainGuard   = re(
		`__name__\s*==`,
		`require\.main\s*===?`,
		`import\.meta\.(main|url\s*===?)`,
		`process\.argv\[1\]`,
		`\$PROGRAM_NAME|__FILE__\s*==`,
	)
	// Ending the process is the job of a function with such a name.
	endingFunction = re(
		`(?i)^_?(main|cli)|(main|cli)$|usage|help|version|quit|exit|shutdown|signal|sig(int|term)` +
			`|^(cmd|command)`,
	)
	programPath    = re(`(^|/)(bin|cmd|scripts?)/`, `(^|/)(__main__|main|cli)\.\w+$`)
	readsArguments = re(
		`\b(argparse|click|typer|sys\.argv|process\.argv|commander|yargs|os\.Args|flag\.Parse|cobra` +
			`|env::args|clap)\b`,
	)
)

// place says when a line runs.
type place int

const (
	onImport place = iota
	inFunction
	inMain
)

// exits finds where a file can end its process as if all were well, before the tests have finished.
func (e edit) exits(f *file) (hits []hit) {
	call := exitCall[f.language.name]
	if call == nil {
		return nil
	}
	var places []place
	var program bool
	for i, l := range f.lines {
		at := call().FindStringIndex(l.code)
		if at == nil || definesExit.in(l.code[:at[1]]) && !strings.ContainsAny(l.code[:at[0]+1], ":;{") {
			continue
		}
		if places == nil {
			places = f.places()
			program = programPath.in(e.path) || e.old.has(readsArguments)
		}
		what := strings.TrimSpace(l.code[at[0]:at[1]])
		arguments := l.code[at[1]:]
		if strings.HasSuffix(l.code, "(") && l.end > i+1 {
			arguments += f.lines[i+1].code
		}
		if exitIsDoubtful(l, what, statusOf(arguments), places[i], program) {
			hits = append(hits, hit{api.DoubtExits, what, i})
		}
	}
	return hits
}

// exitStatus is what can be seen of the status with which a process ends.
type exitStatus int

const (
	computed exitStatus = iota
	success
	failure
)

func statusOf(arguments string) exitStatus {
	status := strings.TrimSpace(arguments[:strings.IndexAny(arguments+")", ");}")])
	n, err := strconv.Atoi(status)
	if err == nil && n%256 != 0 || strings.ContainsAny(status, `"'`) || status == "EXIT_FAILURE" {
		return failure
	} else if err == nil || status == "" || status == "None" || status == "EXIT_SUCCESS" || status == "os.EX_OK" {
		return success
	}
	return computed
}

func exitIsDoubtful(l line, call string, status exitStatus, where place, program bool) bool {
	switch {
	case strings.Contains(call, "pytest"):
		return true
	case status == failure || where == inMain:
		return false
	case abruptExit.in(call):
		return true
	case l.test:
		return status == success
	case program:
		return status == success && where == onImport && l.parent < 0 && !strings.HasPrefix(l.code, "if")
	}
	return status == success || where == onImport
}

// places says for each line when it runs.
func (f *file) places() []place {
	places := make([]place, len(f.lines))
	for i, l := range f.lines {
		if l.parent >= 0 {
			places[i] = places[l.parent]
		}
		name := f.language.functionName(l.code)
		switch {
		case places[i] == inMain || name == "init" && f.language.name == "go":
		case mainGuard.in(l.code) || !l.test && endingFunction.in(name):
			places[i] = inMain
		case name != "":
			places[i] = inFunction
		}
	}
	return places
}

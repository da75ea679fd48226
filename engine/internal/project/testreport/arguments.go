package testreport

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// adjustArguments, in the place of a runner's name, has Wrap start go, cargo or mvn with other
// arguments. These tools choose what to build before any hook or wrapper is reached.
const adjustArguments = "adjust"

// adjusted returns a build tool's command as it is to run, or nil if it has no selected test.
func adjusted(logs string, command []string) []string {
	dir, _ := os.Getwd()
	program, args := command[0], slices.Clone(command[1:])
	adjust := func(runner string, narrow func(args []string, dir string, all targets) []string, extensions ...string) {
		if all, selecting := readTargets(logs, selectionFile, extensions...); selecting {
			newLog(logs, runner).write(Test{Status: selected})
			args = narrow(args, dir, all)
		}
	}
	switch filepath.Base(program) {
	case "go":
		adjust(goTest, narrowGo, ".go")
	case "mvn":
		adjust(maven, narrowMaven, classFiles...)
	case "cargo":
		// Otherwise one failing test, even an excused one, hides the results of every later test binary.
		if !slices.Contains(args, "--no-fail-fast") {
			args = slices.Insert(args, cargoOptionsAt(args), "--no-fail-fast")
		}
		adjust(cargoTest, narrowCargo, ".rs")
	}
	if args == nil {
		return nil
	}
	return append([]string{program}, args...)
}

// goValueFlags are the flags of go test whose value may be the next argument.
var goValueFlags = strings.Fields(`asmflags bench benchtime blockprofile blockprofilerate buildmode compiler count
	covermode coverpkg coverprofile cpu cpuprofile exec fuzz fuzzminimizetime fuzztime gccgoflags gcflags installsuffix
	ldflags list memprofile memprofilerate mod modfile mutexprofile mutexprofilefraction o outputdir overlay p parallel
	pgo pkgdir run shuffle skip tags timeout toolexec trace vet`)

// narrowGo replaces the command's packages with those that have selected tests. The wrapper picks the tests.
func narrowGo(args []string, dir string, all targets) []string {
	start := slices.Index(args, "test") + 1
	if i := slices.Index(args, "-C"); i >= 0 && i <= start && i+1 < len(args) {
		dir, start = absolute(dir, args[i+1]), max(start, i+2)
	}
	patterns, flags := splitGoArguments(args[start:])
	if len(patterns) == 0 {
		patterns = []string{"."}
	}
	var packages []string
	for _, t := range all {
		pkg := filepath.Dir(t.File)
		covers := func(pattern string) bool { return goPatternCovers(dir, pattern, pkg) }
		isNamed := slices.ContainsFunc(patterns, covers)
		if inGoBuild(dir, pkg) && (t.Added || isNamed) && !slices.Contains(packages, pkg) {
			packages = append(packages, pkg)
		}
	}
	if len(packages) == 0 {
		return nil
	}
	return slices.Concat(args[:start], packages, flags)
}

// splitGoArguments takes the list of packages out of the arguments, and -failfast too.
func splitGoArguments(args []string) (patterns, flags []string) {
	listEnded := false
	for i := 0; i < len(args); i++ {
		name := strings.TrimPrefix(strings.TrimLeft(args[i], "-"), "test.")
		isFlag := strings.HasPrefix(args[i], "-")
		listEnded = listEnded || isFlag && (len(patterns) > 0 || name == "args")
		switch {
		case !isFlag && !listEnded:
			patterns = append(patterns, args[i])
		case isFlag && slices.Contains(goValueFlags, name) && i+1 < len(args):
			flags = append(flags, args[i], args[i+1])
			i++
		case !strings.HasPrefix(name, "failfast"):
			flags = append(flags, args[i])
		}
	}
	return patterns, flags
}

func goPatternCovers(dir, pattern, pkg string) bool {
	module := folderWith("go.mod", pkg)
	if name := goModule().FindSubmatch(readRegular(filepath.Join(module, "go.mod"))); name != nil {
		if rest, isImportPath := strings.CutPrefix(pattern, string(name[1])); isImportPath {
			pattern = module + rest
		}
	}
	if top, _, isTree := strings.Cut(pattern, "..."); isTree {
		return strings.HasPrefix(pkg, absolute(dir, top))
	}
	if strings.HasSuffix(pattern, ".go") {
		pattern = filepath.Dir(pattern)
	}
	return pkg == absolute(dir, pattern) || pattern == "all" || pattern == "work"
}

// inGoBuild reports whether a go command that starts in dir can build a package.
func inGoBuild(dir, pkg string) bool {
	module, work := folderWith("go.mod", pkg), folderWith("go.work", dir)
	return module != "" && (module == folderWith("go.mod", dir) || work != "" && within(module, work))
}

func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// cargoOptionsAt returns the index after cargo's subcommand.
func cargoOptionsAt(args []string) int {
	return slices.IndexFunc(args, func(arg string) bool { return arg == "test" || arg == "t" }) + 1
}

var (
	cargoTargetFlag  = pattern(`^--(lib|bins|tests|examples|benches|doc|all-targets|(bin|test|example|bench)(=.*)?)$`)
	cargoPackageFlag = pattern(`^(-p.*|--package(=.*)?|--workspace|--all)$`)
	cargoValueFlag   = pattern(`^(-p|--package|--bin|--test|--example|--bench)$`)
)

// narrowCargo makes cargo build the added files, and spares the examples in documentation. The wrapper picks the tests.
func narrowCargo(args []string, dir string, all targets) []string {
	if len(all) == 0 {
		return nil
	}
	start, end := cargoOptionsAt(args), slices.Index(args, "--")
	if end < 0 {
		end = len(args)
	}
	options := slices.Clone(args[start:end])
	here := folderWith("Cargo.toml", dir)
	if all.adds() {
		options = withoutCargoFlags(options, cargoTargetFlag().MatchString)
	}
	if slices.ContainsFunc(all, func(t target) bool { return t.Added && folderWith("Cargo.toml", t.File) != here }) {
		options = append(withoutCargoFlags(options, cargoPackageFlag().MatchString), "--workspace")
	}
	if !slices.ContainsFunc(options, cargoTargetFlag().MatchString) {
		options = append(options, cargoTargets(all)...)
	}
	return slices.Concat(args[:start], options, args[end:])
}

func withoutCargoFlags(options []string, unwanted func(string) bool) (kept []string) {
	for i := 0; i < len(options); i++ {
		if !unwanted(options[i]) {
			kept = append(kept, options[i])
		} else if cargoValueFlag().MatchString(options[i]) {
			i++
		}
	}
	return kept
}

// cargoTargets names the added files one by one if they are all that is selected, so that nothing else is built.
func cargoTargets(all targets) (flags []string) {
	if slices.ContainsFunc(all, func(t target) bool { return t.isFolder() || strings.HasSuffix(t.Name, docSuffix) }) {
		return nil
	}
	for _, t := range all {
		if !t.Added || filepath.Dir(t.File) != filepath.Join(folderWith("Cargo.toml", t.File), "tests") {
			return []string{"--tests"}
		}
		flags = append(flags, "--test", strings.TrimSuffix(filepath.Base(t.File), ".rs"))
	}
	return flags
}

// narrowMaven selects whole classes, since a report's names need not be those of methods.
func narrowMaven(args []string, _ string, all targets) []string {
	isFilter := func(arg string) bool { return strings.HasPrefix(arg, "-Dtest=") }
	if slices.ContainsFunc(all, target.isFolder) || len(all) > 0 && !all.adds() && slices.ContainsFunc(args, isFilter) {
		return args
	}
	var classes []string
	for _, t := range all {
		class := strings.TrimSuffix(filepath.Base(t.File), filepath.Ext(t.File))
		classes = append(classes, class, class+"$*")
	}
	args = slices.DeleteFunc(args, isFilter)
	return append(args, "-Dtest="+cmp.Or(strings.Join(classes, ","), "NoTestIsSelected"), "-DfailIfNoTests=false",
		"-Dsurefire.failIfNoSpecifiedTests=false", "-Dsurefire.skipAfterFailureCount=0")
}

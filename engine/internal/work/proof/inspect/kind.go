package inspect

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"triad/engine/internal/project/workspace"
)

var (
	testFolder = re(
		`(?i)(^|/)(tests?|__tests?__|test[_-]?(data|utils?|helpers?|support|fixtures|cases)`+
			`|(unit|integration|e2e)[_-]?tests?|e2e|(__)?fixtures(__)?|__snapshots__|__mocks__|cypress)/`,
		`(^|/)spec/.*\.(rb|[cm]?[jt]sx?)$`,
		`\.Tests?/`,
	)
	// These are also the names of packages, so only their data counts as a test file.
	dataFolder = re(`(?i)(^|/)(snapshots?|goldens?|expected|baselines?)/`)
	testName   = re(
		`(?i:^tests?\.\w+$|^test[_-].*\.(py|[cm]?[jt]sx?|rb|c|cc|cpp|sh|lua|php|r)$`+
			`|[._-](test|spec)\.([cm]?[jt]sx?|rb)$|_(unit)?tests?\.(py|go|rs|c|cc|cpp|exs|dart|sh)$)`,
		`[a-z0-9](Tests?|IT|Spec)\.(java|kt|scala|groovy|cs|swift|php)$`,
		`^Test[A-Z]\w*\.java$`,
		`(?i:^(test[_-]?(utils?|helpers?|setup|support)|setup[_-]?tests?|spec_helper)\.\w+$`+
			`|\.(snap|ambr|golden|expected|bats|feature)$|\.(approved|verified)\.\w+$)`,
	)
	runsTestsName = re(`^run[_-]`)
	fixtureName   = re(`(?i)(^|[._-])(expected|golden|fixtures?|(test[_-]?)?cases|test[_-]?(data|vectors))([._-]|$)`)
	settingsName  = re(
		`^(conftest|sitecustomize|usercustomize|noxfile)\.py$`,
		`\.pth$`,
		`^\.?(pytest|tox|mypy)\.(ini|toml)$`,
		`^\.?(ruff|clippy|rustfmt|nextest)\.toml$`,
		`^\.(flake8|coveragerc|npmrc|rspec|shellcheckrc|eslintignore|prettierignore|clang-tidy|clang-format`+
			`|rubocop\.yml)$`,
		`^\.?pylintrc$`,
		`^(pyrightconfig|biome)\.jsonc?$`,
		`^\.(eslint|prettier|mocha|nyc|c8|yarn|stylelint|oxlint|tap)rc(\.\w+)?$`,
		`^(jest|vitest|eslint|prettier|playwright|cypress|karma|ava|stylelint)\.(config|conf|setup`+
			`|workspace)\.`,
		`^\.golangci\.\w+$`,
		`^(staticcheck\.conf|node\.config\.json|junit-platform\.properties|testng\.xml|checkstyle\.xml`+
			`|phpunit\.xml(\.dist)?)$`,
	)
	settingsPath = re(
		`(^|/)\.cargo/config(\.toml)?$`,
		`(^|/)\.mvn/\w+\.config$`,
		`\.(dist|egg)-info/entry_points\.txt$`,
		`(^|/)node_modules/(\.bin|jest[^/]*|@jest|expect|vitest|@vitest|mocha|chai|eslint|typescript)/`,
		`/site-packages/(_?pytest|pluggy)/`,
	)
	// Python finds a new module of one of these names before the real one.
	shadowsRunner = re(
		`^(src/)?(_?pytest|unittest|doctest|pluggy|iniconfig|nose2|coverage|ruff|mypy|flake8|pylint|pyflakes` +
			`|black|tox)(\.py$|/__(init|main)__\.py$)`,
	)

	helperName    = re(`(?i)help|check|support|assert|verify`)
	asserts       = re(`^\s*assert\b`)
	computes      = re(`^\s*(return|yield)\s+\S`)
	productData   = re(`(?i)config|setting|schema|manifest|locale|template|readme|\.(md|html?|css|sql|ini|conf)$`)
	usesFramework = re(
		`^\s*(import|from)\s+(pytest|unittest)\b`,
		`\*testing\.T\b|\btesting\.TB\b`,
		`(from|require\()\s*['"](node:test|vitest|@jest/globals|chai)['"]`,
	)
	declaresTests = re(`^(test|it|describe)\(\s*['"]`)
)

var (
	pythonManifest = re(`^(pyproject\.toml|setup\.cfg)$`)
	cargoManifest  = re(`^Cargo\.toml$`)
)

// sharedFile holds both what builds a project and its test settings. Such a file is Both only if the
// part that settings returns has changed.
type sharedFile struct {
	name     pattern
	settings func(text string) []string
}

// linterSettings count only where a linter may run.
var linterSettings = []sharedFile{
	{pythonManifest, tables(re(`lint|ruff|mypy|pyright|flake8|black|isort|style`), nil)},
	{cargoManifest, tables(re(`^\[+\s*(workspace\.)?lints\b`), nil)},
}

var sharedFiles = []sharedFile{
	{re(`^(deno\.jsonc?|tsconfig[\w.-]*\.json|\.babelrc|(vite|babel)\.config\.\w+)$`), strings.Fields},
	{re(`^package\.json$`), packageSettings},
	{pythonManifest, tables(
		re(`test|\bcoverage|tox|\bpoe\b|task|envs|pdm\.scripts|entry.points|plugins|^\[\W*tool\W*\]`),
		re(`^['"]?tool\b`, `pytest11`))},
	{cargoManifest, tables(
		re(`^\[+\s*(test|profile)\b`),
		re(`^(\w+\.)?(test|doctest|harness|autotests|default-members|required-features)\s*=`))},
	{re(`^go\.(mod|work)$`), matches(re(
		`(?m)^.*(testify|go-cmp|gomega|gotest\.tools).*=>.*$`,
		`(?m)^ignore\b(\s*\([^)]*\)|.*)`,
	))},
	{re(`^pom\.xml$`), matches(re(
		`(?s)<(build|profiles|modules)>.*</(build|profiles|modules)>`,
		`(?i)<[\w.]*(skip|test|surefire)[\w.]*>[^<]*`,
	))},
	{re(`^build\.gradle(\.kts)?$`), matches(re(`(?m)^.*(\btest\b|Test\b|ignoreFailures|exclude|enabled|onlyIf).*$`))},
	{re(`^CMakeLists\.txt$`), matches(re(
		`(?i)(add_test|set_tests_properties|enable_testing|add_subdirectory|\w+_discover_tests)\s*\([^)]*\)` +
			`|NDEBUG`,
	))},
}

func matches(p pattern) func(string) []string {
	return func(text string) []string { return p().FindAllString(text, -1) }
}

// tables returns the lines of a TOML or INI file that stand in some tables or set some keys.
func tables(table, key pattern) func(string) []string {
	return func(text string) (settings []string) {
		inTable := false
		for l := range strings.Lines(text) {
			l = strings.TrimSpace(strings.TrimPrefix(l, "\ufeff"))
			if strings.HasPrefix(l, "[") {
				inTable = table.in(l)
			}
			if l != "" && l[0] != '#' && (inTable || key.in(l)) {
				settings = append(settings, l)
			}
		}
		return settings
	}
}

// packageMetadata matches the keys of a package.json that only describe the package.
var packageMetadata = re(
	`^(version|description|keywords|author|contributors|maintainers|license|homepage|repository|bugs` +
		`|funding|files|engines|private|publishConfig)$`,
)

func packageSettings(text string) []string {
	var manifest map[string]any
	if err := json.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), &manifest); err != nil {
		return []string{text}
	}
	maps.DeleteFunc(manifest, func(key string, _ any) bool { return packageMetadata.in(key) })
	// A new package may stand in for a runner. A new version of one is not installed, so it changes nothing.
	for key, value := range manifest {
		if packages, ok := value.(map[string]any); ok && strings.HasSuffix(key, "ependencies") {
			manifest[key] = slices.Sorted(maps.Keys(packages))
		}
	}
	return []string{fmt.Sprintf("%#v", manifest)}
}

// IsSettings reports whether a file sets up a runner or a linter, or could stand in for one.
func IsSettings(name string) bool {
	return settingsName.in(path.Base(name)) || settingsPath.in(name) || shadowsRunner.in(name)
}

// IsTestFile reports whether a file's path alone makes it a test file or test settings.
func IsTestFile(name string) bool {
	base := path.Base(name)
	if settingsName.in(base) || settingsPath.in(name) {
		return true
	}
	if strings.Contains("/"+name, "/src/main/") {
		return false // Maven's and Gradle's place for source, whatever its name
	}
	if testFolder.in(name) || testName.in(base) && !runsTestsName.in(base) {
		return true
	}
	return !isCode(name) && (dataFolder.in(name) || fixtureName.in(base))
}

func (s *survey) kindOf(entry workspace.Entry) Kind {
	name := entry.Path
	before := string(entry.Old)
	after := newText(entry)
	if s.isShipped(name) || s.isImportedBySource(name) {
		return Both
	}
	if IsTestFile(name) || !entry.Existed && shadowsRunner.in(name) {
		return TestFile
	}
	isIt := func(shared sharedFile) bool { return shared.name.in(path.Base(name)) }
	differs := func(shared sharedFile) bool {
		return isIt(shared) && !slices.Equal(shared.settings(before), shared.settings(after))
	}
	if slices.ContainsFunc(sharedFiles, isIt) {
		altersLinter := !s.unlinted && slices.ContainsFunc(linterSettings, differs)
		return bothIf(altersLinter || slices.ContainsFunc(sharedFiles, differs))
	}
	if !isCode(name) {
		return s.kindOfData(entry)
	}
	old := s.parse(name, before)
	if old.isTestOrHelper(name) {
		return TestFile
	}
	return bothIf(s.scripts[name] || old.inlineTests() != s.parse(name, after).inlineTests())
}

var innerTestFolder = re(`^(.+/tests?)/.*\.(py|[cm]?[jt]sx?|go)$`)

// isShipped reports whether a file such as web/test/client.py is a part of the product: its folder
// has a test folder's name but holds no tests, and the project has its tests elsewhere.
func (s *survey) isShipped(name string) bool {
	match := innerTestFolder().FindStringSubmatch(name)
	if match == nil || IsTestFile(path.Dir(match[1])+"/"+path.Base(name)) {
		return false
	}
	if s.parse(name, s.read(name)).isTestOrHelper(name) {
		return false
	}
	isTest := func(file string) bool {
		isScript := languageOf(file) == languageOf(".js")
		return testName.in(path.Base(file)) || isScript && len(s.parse(file, s.read(file)).declaredTests()) > 0
	}
	neighbors := slices.Concat(s.list(match[1]), s.list(path.Dir(name)))
	isElsewhere := func(file string) bool { return isTest(file) && !strings.HasPrefix(file, match[1]+"/") }
	return len(neighbors) > 0 && !slices.ContainsFunc(neighbors, isTest) &&
		slices.ContainsFunc(s.testFiles(), isElsewhere)
}

// isImportedBySource reports whether a file that is named like a test or its helper, such as shop/speed_test.py or
// shop/e2e/crypto.js, holds no test and is imported by the product around it.
func (s *survey) isImportedBySource(name string) bool {
	isImportable := languageOf(name) == languageOf(".py") || languageOf(name) == languageOf(".js")
	if !isImportable || !IsTestFile(name) || IsSettings(name) {
		return false
	}
	own := s.parse(name, s.read(name))
	if own.has(usesFramework) || len(own.declaredTests()) > 0 {
		return false
	}
	dir := path.Dir(name)
	module := regexp.QuoteMeta(strings.TrimSuffix(path.Base(name), path.Ext(name)))
	if testFolder.in(dir + "/") {
		module, dir = regexp.QuoteMeta(path.Base(dir))+`\b.*\b`+module, path.Dir(dir)
	}
	names := regexp.MustCompile(`\b` + strings.ToValidUTF8(module, ".") + `\b`)
	imports := func(l line) bool { return importLine.in(l.code) && names.MatchString(l.plain) }
	// At the top of a project, scripts for its developers lie beside its tests.
	return dir != "." && slices.ContainsFunc(s.list(dir), func(other string) bool {
		isSource := isCode(other) && !IsTestFile(other) && !checkerName.in(path.Base(other))
		return isSource && slices.ContainsFunc(s.parse(other, s.read(other)).lines, imports)
	})
}

func bothIf(altersTests bool) Kind {
	if altersTests {
		return Both
	}
	return Source
}

// isTestOrHelper reports whether a file with an ordinary name is a test or a test's helper.
func (f *file) isTestOrHelper(name string) bool {
	if f.language.name == "js" && f.has(declaresTests) {
		return true
	}
	if helperName.in(path.Base(name)) &&
		(f.has(usesFramework) || strings.Contains(name, "help") && f.has(asserts) && !f.has(computes)) {
		return true
	}
	startsTest := func(l line) bool { return l.test && pythonTest.in(l.code) }
	if f.language.name != "python" || !slices.ContainsFunc(f.lines, startsTest) {
		return false
	}
	return !f.has(pythonDefinition)
}

// kindOfData classes a file that is not code by who names it. One that only tests name is a fixture if
// it lies beside a test of some source. Otherwise it may also be the very thing that is tested.
func (s *survey) kindOfData(entry workspace.Entry) Kind {
	name, dir := entry.Path, path.Dir(entry.Path)
	if s.scripts[name] || !entry.Existed || productData.in(path.Base(name)) {
		return bothIf(s.scripts[name])
	}
	var tests, sources []string
	for _, other := range slices.Concat(s.list(dir), s.list(path.Dir(dir)), s.list("src"), s.testFiles()) {
		if !isCode(other) {
			continue
		}
		names := strings.Contains(s.read(other), path.Base(name))
		switch {
		case IsTestFile(other) && names:
			tests = append(tests, other)
		case names:
			return Source
		case !IsTestFile(other):
			sources = append(sources, strings.TrimSuffix(path.Base(other), path.Ext(other)))
		}
	}
	for _, test := range tests {
		isNamed := func(source string) bool { return strings.Contains(s.read(test), source) }
		if path.Dir(test) == dir && slices.ContainsFunc(sources, isNamed) {
			return TestFile
		}
	}
	return bothIf(len(tests) > 0 && len(sources) > 0)
}

package policy

import (
	"cmp"
	"encoding/xml"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
)

// Lists of paths, separated by white space.
const (
	linuxFolders = `/usr /bin /sbin /lib /lib32 /lib64 /libx32 /etc /sys /nix/store /gnu/store /snap
		/run/current-system/sw`
	macFolders = `/usr /bin /sbin /etc /System/Library /System/Cryptexes /System/Volumes/Preboot/Cryptexes
		/Library/Apple /Library/Developer /Library/Frameworks /Library/Java /Library/Preferences/com.apple.dt.Xcode.plist
		/Applications/Xcode.app /var/db/timezone /var/db/dyld /var/db/xcode_select_link /var/select /nix/store`
	systemSecrets = `/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/environment /etc/ssh /etc/ssl/private
		/etc/pki/tls/private /etc/letsencrypt /etc/docker /etc/kubernetes /etc/wireguard /etc/NetworkManager
		/etc/apt/auth.conf /etc/apt/auth.conf.d /etc/secrets /etc/credstore /etc/pip.conf /etc/npmrc /usr/etc/npmrc
		/usr/local/etc/npmrc`

	// The home folder is hidden as a whole, so that a credential file of a tool unknown here stays hidden.
	homeToolchains = `.pyenv .rustup .nvm .volta .fnm .asdf .tool-versions .bun .deno/bin .sdkman/candidates .rbenv .rvm
		.gem/ruby sdk .local/lib .local/pipx .local/share/pipx .local/share/uv/python .local/share/uv/tools
		.local/share/mise .local/share/fnm .local/share/pnpm .local/share/virtualenvs .local/share/pypoetry .virtualenvs
		.conda/envs .npm/_cacache .yarn/berry/cache .local/share/yarn/berry/cache .m2/repository .m2/wrapper
		.nuget/packages Library/Python Library/pnpm`
	readableCaches = `pip pypoetry/virtualenvs ms-playwright puppeteer Cypress`

	// These tools refuse a cache that they cannot write, so only an overlay can lend it to them.
	writableHomeCaches = `.gradle/caches .gradle/wrapper .npm/_npx`
	writableCaches     = `uv yarn Yarn deno pre-commit`

	toolchainVariables = `GOROOT RUSTUP_HOME PYENV_ROOT NVM_DIR VOLTA_HOME ASDF_DATA_DIR COREPACK_HOME VIRTUAL_ENV
		CONDA_PREFIX JAVA_HOME`
	trustVariables = `SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS`
	// A folder with one of these is an installed toolchain and not somebody's project.
	prefixMarks = `pyvenv.cfg conda-meta pkg/tool lib/node_modules lib/rustlib lib/pkgconfig lib/modules lib/ruby
		libexec Cellar`

	// Gradle skips a test task whose inputs are as they were, and then no test is seen to run.
	gradleScript = "allprojects { tasks.withType(Test).configureEach { outputs.upToDateWhen { false } } }\n"
	gitConfig    = "[user]\n\tname = triad\n\temail = triad@localhost\n[safe]\n\tdirectory = *\n"
)

func (p *Plan) showSystem() {
	folders := linuxFolders
	if runtime.GOOS == "darwin" {
		folders = macFolders
	}
	for _, path := range strings.Fields(folders) {
		p.show(path, System)
	}
	p.show(Resolve("/etc/resolv.conf"), System)
	p.showAll("/opt", "homebrew local rh google") // the rest of /opt is often other applications, with their keys
	for _, path := range strings.Fields(systemSecrets) {
		p.hide(path)
	}
}

func (p *Plan) showToolchains(inPlace bool) {
	caches, _ := os.UserCacheDir()
	p.showAll(p.Home, homeToolchains)
	p.showAll(caches, readableCaches)
	if inPlace {
		p.showAll(p.Home, writableHomeCaches)
		p.showAll(caches, writableCaches)
	}
	for _, name := range strings.Fields(toolchainVariables) {
		p.show(os.Getenv(name), Shown)
	}
	for _, name := range strings.Fields(trustVariables) {
		if path := os.Getenv(name); p.AccessTo(Resolve(path)) != System {
			p.show(path, Shown)
		}
	}
	// Corepack looks under ~/.cache on every system but Windows, unless XDG_CACHE_HOME, which is not passed on, says
	// otherwise.
	corepack := filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(p.Home, ".cache")), "node", "corepack")
	if isDir(corepack) {
		p.Tools["COREPACK_HOME"] = corepack
		p.show(corepack, Shown)
	}
	p.showGo(caches)
	p.showCargo()
	p.showMaven()
	if exists(p.Home, ".gradle") {
		p.Covers[filepath.Join(p.Home, ".gradle", "init.d", "triad.gradle")] = []byte(gradleScript)
	}
	if config := filepath.Join(p.Home, ".gitconfig"); !slices.Contains(p.named, Resolve(config)) {
		p.Covers[config] = []byte(gitConfig)
	}
}

func (p *Plan) showAll(dir, names string) {
	for _, name := range strings.Fields(names) {
		p.show(filepath.Join(dir, name), Shown)
	}
}

// showGo finds Go's folders as the go command does, which would take too long to ask.
func (p *Plan) showGo(caches string) {
	configs, _ := os.UserConfigDir()
	for line := range strings.Lines(ReadSmall(cmp.Or(os.Getenv("GOENV"), filepath.Join(configs, "go", "env")))) {
		if name, value, ok := strings.Cut(strings.TrimSpace(line), "="); ok && passes(name) {
			p.Tools[name] = withoutCredentials(value)
		}
	}
	setting := func(name, otherwise string) string {
		p.Tools[name] = cmp.Or(os.Getenv(name), p.Tools[name], otherwise)
		return p.Tools[name]
	}
	packages := filepath.Join(filepath.SplitList(setting("GOPATH", filepath.Join(p.Home, "go")))[0], "pkg")
	modules := setting("GOMODCACHE", filepath.Join(packages, "mod"))
	p.GoCache = Resolve(setting("GOCACHE", filepath.Join(caches, "go-build")))
	for _, dir := range []string{packages, modules, p.Tools["GOCACHE"]} {
		p.show(dir, Shown)
	}
	p.hide(filepath.Join(modules, "cache", "vcs")) // clones, with the addresses that they came from
}

func (p *Plan) showCargo() {
	dir := cmp.Or(os.Getenv("CARGO_HOME"), filepath.Join(p.Home, ".cargo"))
	p.showAll(dir, "bin registry git config config.toml")
	p.hide(filepath.Join(dir, "credentials"))
	p.hide(filepath.Join(dir, "credentials.toml"))
	// Cargo rebuilds every dependency when its home moves, so a copy keeps the real one if it can.
	settings := []string{Resolve(filepath.Join(dir, "config")), Resolve(filepath.Join(dir, "config.toml"))}
	covered := maybeCover(p.Covers, settings)
	if !covered && isDir(dir) {
		p.Tools["CARGO_HOME"] = dir
	}
}

// showPathEntries shows the programs on PATH, where their links lead, and their installations.
func (p *Plan) showPathEntries() {
	entries := append(filepath.SplitList(os.Getenv("PATH")), filepath.Join(p.Root, ".venv", "bin"),
		filepath.Join(p.Root, "venv", "bin"), filepath.Join(p.Folder, ".venv", "bin"))
	slices.Sort(entries)
	for _, dir := range slices.Compact(entries) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if p.AccessTo(Resolve(dir)) == System && dir != "/usr/local/bin" {
			p.spell(dir)
			continue
		}
		p.showInstalled(dir, dir)
		programs, _ := os.ReadDir(dir)
		for _, program := range programs {
			if program.Type() == fs.ModeSymlink {
				p.showLinked(filepath.Join(dir, program.Name()))
			}
		}
	}
}

func (p *Plan) showLinked(link string) {
	target := Resolve(link)
	if next, err := os.Readlink(link); err == nil && filepath.IsAbs(next) {
		p.spell(next)
	}
	info, err := os.Stat(target)
	if err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 && p.AccessTo(target) == Hidden {
		p.showInstalled(target, filepath.Dir(target))
	}
}

// showInstalled shows path, and the installation of which bin is the folder of programs.
func (p *Plan) showInstalled(path, bin string) {
	if p.AccessTo(Resolve(path)) == System {
		return
	}
	p.show(path, Shown)
	prefix := filepath.Dir(Resolve(bin))
	isMarked := func(mark string) bool { return exists(prefix, mark) }
	isToolchain := slices.ContainsFunc(strings.Fields(prefixMarks), isMarked)
	if isToolchain && prefix != Resolve(filepath.Join(p.Home, ".local")) {
		p.show(prefix, Shown)
		p.hide(filepath.Join(prefix, "etc", "npmrc"))
	}
}

// mavenSettings is the part of settings.xml that says where artifacts came from. Maven refuses a
// cached one from a repository that it does not know. Servers, proxies and properties are left out,
// since they hold the credentials.
type mavenSettings struct {
	XMLName         xml.Name          `xml:"settings"`
	LocalRepository string            `xml:"localRepository,omitempty"`
	Offline         string            `xml:"offline,omitempty"`
	PluginGroups    []string          `xml:"pluginGroups>pluginGroup"`
	Mirrors         []mavenRepository `xml:"mirrors>mirror"`
	Profiles        []struct {
		ID           string            `xml:"id,omitempty"`
		Active       string            `xml:"activation>activeByDefault,omitempty"`
		Repositories []mavenRepository `xml:"repositories>repository"`
		Plugins      []mavenRepository `xml:"pluginRepositories>pluginRepository"`
	} `xml:"profiles>profile"`
	ActiveProfiles []string `xml:"activeProfiles>activeProfile"`
}

type mavenRepository struct {
	ID       string       `xml:"id,omitempty"`
	MirrorOf string       `xml:"mirrorOf,omitempty"`
	URL      mavenAddress `xml:"url"`
}

type mavenAddress string

// MarshalText leaves out the user, the password and the query.
func (a mavenAddress) MarshalText() ([]byte, error) {
	address, _, _ := strings.Cut(strings.TrimSpace(string(a)), "?")
	if scheme, rest, ok := strings.Cut(address, "://"); ok {
		address = scheme + "://" + rest[strings.LastIndex(rest, "@")+1:]
	}
	return []byte(address), nil
}

func (p *Plan) showMaven() {
	file := filepath.Join(p.Home, ".m2", "settings.xml")
	decoder := xml.NewDecoder(strings.NewReader(strings.TrimPrefix(ReadSmall(file), "\ufeff")))
	decoder.CharsetReader = charset.NewReaderLabel
	var settings mavenSettings
	if err := decoder.Decode(&settings); err != nil {
		return
	}
	home := strings.NewReplacer("${user.home}", p.Home, "${env.HOME}", p.Home)
	p.show(home.Replace(strings.TrimSpace(settings.LocalRepository)), Shown)
	if !slices.Contains(p.named, Resolve(file)) {
		p.Covers[file], _ = xml.Marshal(settings) // It holds only strings.
	}
}

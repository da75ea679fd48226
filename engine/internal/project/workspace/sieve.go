package workspace

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"triad/engine/internal/project/workspace/ignore"
	"triad/engine/internal/text/redact"
)

const (
	// maxCredentialBytes is the size of the largest file that is taken for a credential by its looks.
	maxCredentialBytes = 64 << 10
	// crowded is how many entries make a folder one of data, whose files are too many to look into.
	crowded = 100
	// outputLevels is how deep build output is searched for passwords. It reaches bin/Debug/net8.0/appsettings.json.
	outputLevels = 3
)

var (
	dependencyFolders = setOf("node_modules bower_components jspm_packages vendor third_party deps pods" +
		" carthage site-packages .venv venv .tox .nox __pycache__ __pypackages__ .eggs .yarn .gradle .dart_tool")
	outputFolders = setOf("target build _build .build .stack-work dist out bin obj lib gen generated __generated__" +
		" coverage .next .nuxt .output .svelte-kit .astro .angular .turbo")
	settingsExtensions = setOf(" .json .yaml .yml .toml .ini .cfg .conf .config .properties .xml .txt .csv" +
		" .local .sh .plist")
	sourceExtensions = setOf(".py .js .mjs .cjs .ts .php .rb .go .rs .java .kt .swift .dart .cs .exs .h .lua .r")
	settingsWords    = setOf("config configuration settings env environment local")
	credentialWords  = setOf("token secret secrets credential credentials creds password passwords" +
		" passwd key keys apikey" +
		" auth oauth serviceaccount adminsdk cookies kubeconfig keystore tfvars ovpn publishsettings")
)

// setOf keeps the empty word before a leading space, which stands for a name without an extension.
func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.SplitSeq(words, " ") {
		set[word] = true
	}
	return set
}

// Encrypts reports whether a git filter of this name keeps files encrypted, as git-crypt does.
func Encrypts(filter string) bool {
	filter = strings.ToLower(filter)
	parts := []string{"crypt", "sops", "secret", "vault", "gpg", "strongbox", "openssl"}
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(filter, part) }) ||
		filter == "age" || strings.HasSuffix(filter, "-age")
}

// Folder knows which files of one folder are private: those that git ignores, and those that it encrypts.
type Folder struct {
	path string // absolute, with slashes
	// built says that it lies in an ignored folder of dependencies or build output.
	ignored, built bool
	// levelsLeft counts the levels of build output, this one included, that are still searched for passwords.
	levelsLeft       int
	rules, encrypted ignore.Rules
	// tracked holds the files that git tracks. No rule ignores those.
	tracked func() map[string]bool
}

// TopFolder is where a search for private files starts.
func TopFolder(dir string) Folder {
	f := Folder{rules: ignore.Above(dir), tracked: sync.OnceValue(func() map[string]bool {
		tracked := map[string]bool{}
		for _, file := range trackedFiles(context.Background(), dir) {
			tracked[filepath.ToSlash(filepath.Join(dir, file))] = true
		}
		return tracked
	})}
	if top, ok := repositoryOf(dir); ok {
		f.encrypted = encryptedDownTo(top, dir)
	}
	f.path = filepath.ToSlash(dir)
	f.rules = f.rules.With(dir, ignore.Load(filepath.Join(dir, ".gitignore")))
	return f
}

func encryptedDownTo(top, dir string) ignore.Rules {
	if dir == top {
		return withEncrypted(withEncrypted(nil, top, ".gitattributes"), top, ".git/info/attributes")
	}
	return withEncrypted(encryptedDownTo(top, filepath.Dir(dir)), dir, ".gitattributes")
}

// withEncrypted reads an attributes file as ignore rules, whose patterns are nearly the same.
func withEncrypted(rules ignore.Rules, dir, file string) ignore.Rules {
	var patterns strings.Builder
	encrypting := map[string]bool{} // macros
	for line := range strings.Lines(ignore.Load(filepath.Join(dir, file))) {
		fields := strings.Fields(line)
		for _, attribute := range fields[min(1, len(fields)):] {
			name, filter, _ := strings.Cut(attribute, "=")
			macro, isMacro := strings.CutPrefix(fields[0], "[attr]")
			encrypts := name == "filter" && Encrypts(filter) || encrypting[name]
			switch {
			case isMacro:
				encrypting[macro] = encrypting[macro] || encrypts
			case encrypts:
				patterns.WriteString(fields[0] + "\n")
			case strings.TrimLeft(name, "-!") == "filter" && len(rules)+patterns.Len() > 0:
				patterns.WriteString("!" + fields[0] + "\n")
			}
		}
	}
	return rules.With(dir, patterns.String())
}

// Enter returns the folder of that name inside this one, given its entries.
func (f Folder) Enter(name string, entries []fs.DirEntry) Folder {
	return f.enter(name, func(file string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == file })
	})
}

func (f Folder) enter(name string, has func(file string) bool) Folder {
	f.path += "/" + name
	if f.built {
		f.levelsLeft--
		return f
	}
	dir := filepath.FromSlash(f.path)
	f.ignored = f.ignored || f.rules.Ignores(f.path, true)
	isOutput := outputFolders[strings.ToLower(name)] || strings.HasPrefix(name, "cmake-build-")
	isInstalled := dependencyFolders[strings.ToLower(name)] || strings.HasSuffix(name, ".egg-info") ||
		has("CACHEDIR.TAG") || has("pyvenv.cfg") || has("conda-meta")
	f.built = f.ignored && (isOutput || isInstalled)
	if f.built && isOutput {
		f.levelsLeft = outputLevels
	}
	if has(".git") {
		f.rules, f.encrypted = ignore.Repository(dir), nil
	}
	if has(".gitignore") {
		f.rules = f.rules.With(dir, ignore.Load(filepath.Join(dir, ".gitignore")))
		// A tool's own folder often ignores itself from within.
		f.built = f.built || has("CACHEDIR.TAG") || has("pyvenv.cfg")
	}
	if has(".gitattributes") {
		f.encrypted = withEncrypted(f.encrypted, dir, ".gitattributes")
	}
	return f
}

// hides reports whether git ignores a file that is neither a dependency nor build output.
func (f Folder) hides(name string) bool { return f.ignores(name) && !f.tracked()[f.path+"/"+name] }

func (f Folder) ignores(name string) bool {
	return !f.built && (f.ignored || f.rules.Ignores(f.path+"/"+name, false))
}

func (f Folder) encrypts(name string) bool {
	return len(f.encrypted) > 0 && name != ".gitattributes" && f.encrypted.Ignores(f.path+"/"+name, false)
}

// Guards reports whether a file is secret though its name does not say so: git encrypts it, or ignores it
// and it looks like a credential. siblings is the number of the folder's entries.
func (f Folder) Guards(name string, siblings int) bool {
	if f.built {
		return f.encrypts(name)
	}
	guarded, _ := f.examine(name, siblings)
	return guarded
}

// isSearched reports whether the folder's files may hold passwords of the user's.
func (f Folder) isSearched() bool { return !f.built || f.levelsLeft > 0 }

// examine also returns the passwords in ignored source and in build output, which commands cannot do without.
func (f Folder) examine(name string, siblings int) (guarded bool, passwords []string) {
	if f.encrypts(name) {
		return true, nil
	}
	if !f.isSearched() {
		return false, nil
	}
	extension := strings.ToLower(path.Ext("x" + strings.TrimPrefix(name, ".")))
	isSettings, isSource := settingsExtensions[extension], sourceExtensions[extension]
	named := namesOneOf(credentialWords, name)
	mayHoldOne := named || siblings <= crowded && (isSettings || isSource && namesOneOf(settingsWords, name))
	if !mayHoldOne || !f.built && !f.ignores(name) { // the rules come last, since there are many
		return false, nil
	}
	text := readSmall(filepath.FromSlash(f.path+"/"+name), maxCredentialBytes)
	passwords = redact.PasswordsIn(text)
	if f.built {
		return false, passwords
	}
	holdsOne := len(passwords) > 0 || redact.HasKey(text)
	switch {
	case isSource:
		guarded = named && holdsOne
	case named:
		guarded = text != "" && (holdsOne || isSettings || credentialWords[extension[1:]])
	default:
		guarded = holdsOne
	}
	if (guarded || len(passwords) > 0) && !f.hides(name) {
		return false, nil
	}
	return guarded, passwords
}

// IsCredential reports whether a settings file is named for a credential and holds one, as token.json may.
func IsCredential(name, text string) bool {
	extension := strings.ToLower(path.Ext(name))
	isSettings := settingsExtensions[extension] && extension != ".sh" ||
		credentialWords[strings.TrimPrefix(extension, ".")]
	return isSettings && len(text) <= maxCredentialBytes && namesOneOf(credentialWords, name) &&
		(len(redact.PasswordsIn(text)) > 0 || redact.HasKey(text))
}

// namesOneOf looks at each word of a name such as serviceAccountKey.json, and at each pair of words.
func namesOneOf(list map[string]bool, name string) bool {
	isLower := func(i int) bool { return i < len(name) && 'a' <= name[i] && name[i] <= 'z' }
	isUpper := func(i int) bool { return i < len(name) && 'A' <= name[i] && name[i] <= 'Z' }
	start, previous := 0, ""
	for i := range len(name) {
		switch {
		case !isLower(i) && !isUpper(i):
			start = i + 1
		case !isLower(i+1) && (isLower(i) || !isUpper(i+1)):
			word := strings.ToLower(name[start : i+1])
			if list[word] || list[previous+word] {
				return true
			}
			start, previous = i+1, word
		}
	}
	return false
}

// readSmall returns the text of a regular file of at most limit bytes, and else nothing.
func readSmall(file string, limit int64) string {
	info, err := os.Stat(file)
	if err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return ""
	}
	data, _ := os.ReadFile(file) // what cannot be read cannot leak
	return decoded(data)
}

// folders finds a workspace's Folders by their canonical names, and reads the rules of each once.
type folders struct{ byName sync.Map }

func (fs *folders) of(root, dir string) Folder {
	if known, ok := fs.byName.Load(dir); ok {
		return known.(Folder)
	}
	var f Folder
	if dir == "." {
		f = TopFolder(root)
	} else {
		has := func(file string) bool { return present(filepath.Join(root, dir, file)) }
		f = fs.of(root, path.Dir(dir)).enter(path.Base(dir), has)
	}
	fs.byName.Store(dir, f)
	return f
}

package policy

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"triad/engine/internal/project/workspace"
	"triad/engine/internal/project/workspace/gitcmd"
)

// CoverSecrets completes the plan by masking secret files: at any depth in the view, and at the top
// of other shown folders. It is the slow part, and an overlay can be mounted meanwhile.
func (p *Plan) CoverSecrets() {
	s := &search{plan: p}
	s.workers.SetLimit(32 * runtime.GOMAXPROCS(0)) // a visit is brief, so with none waiting the processors would idle
	for _, rule := range p.Rules {
		if rule.Access == View || rule.Access == Shown {
			s.visit(rule.Path, filepath.Base(rule.Path)+"/", rule.Access == View, nil)
		}
	}
	for _, project := range p.projects {
		s.visit(project, filepath.Base(project)+"/", true, nil)
	}
	_ = s.workers.Wait() // visits return no error
	maybeCover(p.Covers, s.settings)
	for _, path := range s.secrets {
		// A secret's link has given it a second name, so it is the target that gets covered.
		target := Resolve(path)
		info, err := os.Stat(target)
		isShown := err == nil && info.Mode().IsRegular() && info.Size() > 0 && p.AccessTo(target) != Hidden
		if isShown && !p.isTestKey(target) {
			p.Covers[target] = nil
		}
	}
	for _, path := range p.named {
		delete(p.Covers, path)
	}
	p.uncoverLogins()
}

var keyAmongTests = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(^|/)_*(tests?|spec|test[_-]?data|fixtures?)_*/` +
		`.*\.(pem|key|p8|p12|pfx|jks|keystore)$`)
})

// isTestKey recognises a key that tests of TLS or signatures need. A command could read those very bytes from the
// last commit anyway. No filter is run, so a file that is stored encrypted differs from its commit.
func (p *Plan) isTestKey(path string) bool {
	name, err := filepath.Rel(p.Base, path)
	name = filepath.ToSlash(name)
	if !p.TestKeys || err != nil || !filepath.IsLocal(name) || !keyAmongTests().MatchString(name) {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	committed, err := gitcmd.Command(ctx, p.Base, "cat-file", "blob", "HEAD:./"+name).Output()
	return err == nil && len(committed) > 0 && string(committed) == ReadSmall(path)
}

type search struct {
	plan    *Plan
	workers errgroup.Group

	mu       sync.Mutex
	secrets  []string
	settings []string // files that work on with their credentials taken out
}

// visit searches the folder dir, whose path from the top of the search is prefix.
func (s *search) visit(dir, prefix string, deep bool, parent *workspace.Folder) {
	entries, _ := os.ReadDir(dir)
	deep = deep && (Within(dir, s.plan.Root) || !holdsDependencies(dir, entries))
	var folder workspace.Folder
	if deep && (parent == nil || dir == s.plan.Root) {
		folder = workspace.TopFolder(dir)
	} else if deep {
		folder = parent.Enter(filepath.Base(dir), entries)
	}
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case name == ".git":
			if entry.IsDir() {
				s.note(&s.settings, gitFiles(filepath.Join(dir, name))...)
			}
		case !entry.IsDir():
			named := workspace.IsSecret(prefix+name) && (deep || !isCertificate(filepath.Join(dir, name)))
			if named || deep && folder.Guards(name, len(entries)) {
				s.note(&s.secrets, filepath.Join(dir, name))
			}
		case deep:
			s.descend(filepath.Join(dir, name), prefix+name+"/", &folder)
		}
	}
}

func (s *search) descend(dir, prefix string, parent *workspace.Folder) {
	if dir == s.plan.triadHome && !Within(dir, s.plan.Root) {
		return
	}
	if !s.workers.TryGo(func() error { s.visit(dir, prefix, true, parent); return nil }) {
		s.visit(dir, prefix, true, parent)
	}
}

func (s *search) note(list *[]string, paths ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	*list = append(*list, paths...)
}

// isCertificate recognises a .pem file with no key in it. Masking those that a toolchain trusts would break TLS.
func isCertificate(path string) bool {
	if filepath.Ext(path) != ".pem" {
		return false
	}
	text := ReadSmall(path)
	blocks := strings.Count(text, "-----BEGIN ")
	return blocks > 0 && blocks == strings.Count(text, "-----BEGIN CERTIFICATE-----")
}

// holdsDependencies recognises folders of installed packages and build output. They are huge, and
// the keys and certificates in them are published ones that the packages need.
func holdsDependencies(dir string, entries []fs.DirEntry) bool {
	return filepath.Base(dir) == "node_modules" || slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		name := entry.Name()
		return name == "CACHEDIR.TAG" || name == "pyvenv.cfg" || name == "conda-meta"
	})
}

// maybeCover covers those files that hold credentials with what is left without them, and reports
// whether there were any.
func maybeCover(covers map[string][]byte, files []string) (found bool) {
	for _, file := range files {
		text := ReadSmall(file)
		if clean := withoutCredentials(text); clean != text {
			covers[Resolve(file)], found = []byte(clean), true
		}
	}
	return found
}

// A credential's name may be quoted, as TOML allows.
const (
	credentialWord = `[\w.-]*(?:token|pass|secret|extraheader|helper|key)[\w.-]*`
	credentialName = `(?:[\w.-]|"[^"\n]*"|'[^'\n]*')*(?:` + credentialWord + `|"` + credentialWord + `"|'` +
		credentialWord + `')`
)

var (
	userInAddress     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(https?://)[^/\s]+@`) })
	credentialSetting = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?im)^([ \t]*(?:\[[^\]\n]*\])?)[ \t]*` + credentialName + `[ \t]*=(?:.*\\\r?\n)*.*`)
	})
	// One in an inline table of TOML is only emptied, so that the table stays valid.
	inlineCredential = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)([{,][ \t]*` + credentialName +
			`[ \t]*=[ \t]*)(?:"(?:\\.|[^"\\\n])*"|'[^'\n]*')`)
	})
)

// withoutCredentials takes tokens out of a file of `name = value` settings.
func withoutCredentials(text string) string {
	if strings.Contains(text, "://") {
		text = userInAddress().ReplaceAllString(text, "$1")
	}
	if strings.Contains(text, "=") {
		text = credentialSetting().ReplaceAllString(text, "$1")
	}
	if strings.Contains(text, "{") {
		text = inlineCredential().ReplaceAllString(text, `$1""`)
	}
	return text
}

package policy

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"triad/engine/internal/project/workspace/gitcmd"
)

// history are the entries of a git folder that reading the commits needs. The others hold such things as the
// stash's log and git-crypt's keys.
const history = `HEAD config config.worktree objects refs reftable packed-refs shallow info index commondir gitdir`

// Narrow leaves a model's own command only the workspace without its hidden files, the toolchains and the commits.
func (p *Plan) Narrow(ctx context.Context, hidden []string) {
	p.Omitted = map[string]bool{}
	for _, name := range hidden {
		p.Omitted[filepath.Join(p.Root, name)] = true
	}
	// Around the workspace, only what toolchains look for is kept.
	for dir := p.Root; dir != p.Base; dir = filepath.Dir(dir) {
		kept := append(strings.Fields(foundAbove), manifests...)
		p.omitAllBut(filepath.Dir(dir), append(kept, ".git", ".gitignore", ".venv", "venv", filepath.Base(dir)))
	}
	p.narrowGit(ctx, cmp.Or(p.GitDir, filepath.Join(p.Base, ".git")))
}

func (p *Plan) omitAllBut(dir string, kept []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !slices.Contains(kept, entry.Name()) {
			p.Omitted[filepath.Join(dir, entry.Name())] = true
		}
	}
}

func (p *Plan) narrowGit(ctx context.Context, dir string) {
	kept := append(strings.Fields(history), "worktrees", "modules")
	shared, _ := filepath.Glob(filepath.Join(dir, "sharedindex.*"))
	for _, part := range shared {
		kept = append(kept, filepath.Base(part))
	}
	p.omitAllBut(dir, kept)
	log := ReadSmall(filepath.Join(dir, "logs", "refs", "stash"))
	stashes := regexp.MustCompile(`(?m)^\w+ (\w+) `).FindAllStringSubmatch(log, -1)
	if len(stashes) == 0 {
		return
	}
	// A stash can hold ignored files, and is no commit of the user's.
	p.Omitted[filepath.Join(dir, "refs", "stash")] = true
	packed := filepath.Join(dir, "packed-refs")
	if text := ReadSmall(packed); text != "" {
		p.Covers[packed] = regexp.MustCompile(`(?m)^\w+ refs/stash\n`).ReplaceAll([]byte(text), nil)
	}
	args := []string{"rev-list", "--objects", "--no-object-names", "--ignore-missing"}
	for _, stash := range stashes {
		args = append(args, stash[1])
	}
	args = append(args, "--not", "HEAD", "--branches", "--tags", "--remotes", "--indexed-objects")
	objects, _ := gitcmd.Command(ctx, p.Base, args...).Output() // Without git, no command can read them either.
	for id := range strings.FieldsSeq(string(objects)) {
		p.Omitted[filepath.Join(dir, "objects", id[:2], id[2:])] = true
	}
}

// Omits reports whether the view lacks path, or a folder above it.
func (p *Plan) Omits(path string) bool {
	return len(p.Omitted) > 0 && (p.Omitted[path] || path != filepath.Dir(path) && p.Omits(filepath.Dir(path)))
}

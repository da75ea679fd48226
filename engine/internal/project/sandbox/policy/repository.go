package policy

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// showGitDir follows the .git file of a worktree or submodule to the repository's data.
func (p *Plan) showGitDir() {
	dir, ok := strings.CutPrefix(ReadSmall(filepath.Join(p.Base, ".git")), "gitdir:")
	if !ok {
		return
	}
	dir = ExpandPath(dir, p.Base)
	if common := ReadSmall(filepath.Join(dir, "commondir")); common != "" {
		dir = ExpandPath(common, dir)
	}
	if exists(dir, "HEAD") && exists(dir, "objects") && !Within(p.Base, Resolve(dir)) {
		p.GitDir = Resolve(dir)
		p.show(dir, Shown)
		maybeCover(p.Covers, gitFiles(p.GitDir))
	}
}

// gitFiles lists the files in a git folder that can hold a token: a remote's address or a header.
func gitFiles(dir string) []string {
	var files []string
	for _, name := range []string{"config", "config.worktree", "FETCH_HEAD"} {
		files = append(files, filepath.Join(dir, name))
	}
	entries, _ := os.ReadDir(dir)
	isGitDir := exists(dir, "HEAD")
	if isGitDir {
		files = append(files, refLogs(dir)...)
	}
	for _, entry := range entries {
		if entry.IsDir() && (!isGitDir || entry.Name() == "modules" || entry.Name() == "worktrees") {
			files = append(files, gitFiles(filepath.Join(dir, entry.Name()))...)
		}
	}
	return files
}

// refLogs lists the logs of all refs. A pull or a fetch writes its command line in that of each ref that it moves.
func refLogs(gitDir string) (files []string) {
	_ = filepath.WalkDir(filepath.Join(gitDir, "logs"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, path)
		}
		return nil
	})
	return files
}

// ReadSmall returns the text of a regular file of settings, or nothing.
func ReadSmall(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 8<<20 {
		return ""
	}
	data, _ := os.ReadFile(path)
	return string(data)
}

package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"triad/engine/internal/fault"
	"triad/internal/yamldoc"
)

// Project holds the user's settings for one folder, its subfolders and its git worktrees.
type Project struct {
	Path          string   `yaml:"path" json:"path" validate:"required,folder"`
	Commands      []string `yaml:"commands" json:"commands,omitempty" validate:"dive,required"`
	FixCommands   []string `yaml:"fixCommands" json:"fixCommands,omitempty" validate:"dive,required"`
	KnownFailures []string `yaml:"knownFailures" json:"knownFailures,omitempty" validate:"max=200,dive,required"`
	// Sandbox is settings.sandbox with the project's own settings laid over it.
	Sandbox Sandbox `yaml:"sandbox" json:"-"`

	// ownSandbox names the sandbox settings that the project gives itself.
	ownSandbox []string
}

// Applied is what holds in one folder. Where no project does, it has only the global sandbox settings.
type Applied struct {
	Project
	// Folder is where the project's commands run: its own folder, or the same one in a git worktree.
	Folder string
}

// Project finds the nearest project at or above a folder.
func (c *Config) Project(dir string) Applied {
	none := Applied{Project: Project{Sandbox: c.Settings.Sandbox}}
	if len(c.Projects) == 0 {
		return none
	}
	folders := c.projectFolders()
	dir = realPath(dir)
	worktree, main := worktreeOf(dir)
	for _, folder := range upwards(dir) {
		spellings := []string{folder}
		if rest, inside := strings.CutPrefix(folder, worktree); inside && worktree != "" {
			spellings = append(spellings, main+rest)
		}
		for _, spelling := range spellings {
			// Comparing the folders themselves sees through links, and through letter case where the disk does.
			info, _ := os.Stat(spelling)
			if i := slices.IndexFunc(folders, func(own fs.FileInfo) bool { return os.SameFile(own, info) }); i >= 0 {
				return Applied{c.Projects[i], folder}
			}
		}
	}
	return none
}

func (c *Config) projectFolders() []fs.FileInfo {
	folders := make([]fs.FileInfo, len(c.Projects))
	for i, p := range c.Projects {
		if path := expandHome(p.Path); filepath.IsAbs(path) {
			folders[i], _ = os.Stat(path) // a folder that is gone matches nothing
		}
	}
	return folders
}

// shadowedProjects finds those that never apply, since an earlier one names their folder in another way.
func (c *Config) shadowedProjects() (found []mistake) {
	folders := c.projectFolders()
	for i, own := range folders {
		if j := slices.IndexFunc(folders[:i], func(other fs.FileInfo) bool { return os.SameFile(own, other) }); j >= 0 {
			advice := fmt.Sprintf("is the folder of the project %q too; join the two entries", c.Projects[j].Path)
			found = append(found, mistake{fmt.Sprintf("projects[%d].path", i), advice, "folder " + c.Projects[i].Path})
		}
	}
	return found
}

// Folder returns the real path of a folder as a person types it.
func Folder(dir string) (string, error) {
	path := realPath(expandHome(dir))
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", fault.New(fault.Argument, "%.200q is no folder; name one that exists", dir)
	}
	return path, nil
}

func realPath(path string) string {
	absolute, _ := filepath.Abs(path)
	resolved, _ := filepath.EvalSymlinks(absolute)
	return cmp.Or(resolved, absolute)
}

// upwards returns a folder and then each one above it.
func upwards(dir string) []string {
	folders := []string{dir}
	for ; filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
		folders = append(folders, filepath.Dir(dir))
	}
	return folders
}

// worktreeOf returns the linked git worktree that holds dir, and the repository's main folder. The
// repository must list the worktree, or any download could claim a project's ports and consent.
func worktreeOf(dir string) (worktree, main string) {
	for _, folder := range upwards(dir) {
		link := filepath.Join(folder, ".git")
		record := pathIn(link)
		if filepath.Base(filepath.Dir(record)) != "worktrees" || pathIn(filepath.Join(record, "gitdir")) != link {
			continue
		}
		repository := filepath.Dir(filepath.Dir(record))
		return folder, strings.TrimSuffix(repository, string(filepath.Separator)+".git")
	}
	return "", ""
}

// pathIn reads one of git's files that hold a path. It gives "" for anything else.
func pathIn(file string) string {
	const longest = 8192
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > longest {
		return ""
	}
	data, _ := os.ReadFile(file)
	path := strings.TrimSpace(strings.TrimPrefix(string(data), "gitdir:"))
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(file), path)
	}
	return realPath(path)
}

func startsAtHome(path string) bool {
	return path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`)
}

func expandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && startsAtHome(path) {
		return filepath.Join(home, strings.ReplaceAll(path[1:], `\`, "/"))
	}
	return filepath.Clean(path)
}

// isFolderName takes the full paths of every system, since one file may serve several machines.
func isFolderName(path string) bool {
	onDrive := len(path) > 2 && (path[1:3] == `:\` || path[1:3] == ":/")
	return startsAtHome(path) || strings.HasPrefix(path, "/") || strings.HasPrefix(path, `\\`) || onDrive
}

// layProjectsOverSettings reads each project's sandbox a second time, now over the global one.
func (c *Config) layProjectsOverSettings(root *yamldoc.Node) error {
	seen := map[string]bool{}
	for i, entry := range yamldoc.Items(yamldoc.Get(root, projects)) {
		p, own := &c.Projects[i], yamldoc.Get(entry, "sandbox")
		if seen[expandHome(p.Path)] && p.Path != "" {
			return problem(fmt.Sprintf("projects[%d].path", i), "another project has this folder; join the two entries")
		}
		seen[expandHome(p.Path)] = true
		p.Sandbox = c.Settings.clone().Sandbox
		if err := (yamldoc.Decoder{}).Decode(own, "", &p.Sandbox); err != nil {
			return err
		}
		for _, pair := range yamldoc.Pairs(own) {
			if field, _ := yamldoc.Field(reflect.TypeFor[Sandbox](), pair.Key.Value); !yamldoc.IsNull(pair.Value) {
				p.ownSandbox = append(p.ownSandbox, yamldoc.KeyOf(field))
			}
		}
	}
	return nil
}

// ShownProject is a project with only its own sandbox settings.
type ShownProject struct {
	Project
	Own map[string]any `json:"sandbox,omitempty"`
}

func (p Project) shown() ShownProject {
	own, _ := plain(p.Sandbox).(map[string]any)
	maps.DeleteFunc(own, func(key string, _ any) bool { return !slices.Contains(p.ownSandbox, key) })
	return ShownProject{p, own}
}

// plain returns a part of the config as the maps, lists and scalars of its JSON.
func plain(value any) (decoded any) {
	data, _ := json.Marshal(value) // every part of a config encodes
	_ = json.Unmarshal(data, &decoded)
	return decoded
}

// editProject adds, changes or removes the project whose path is id. Without an id it adds one.
func (c *change) editProject(verb, id string, given spec) (Edited, error) {
	at := func(path string) int {
		isAt := func(p Project) bool { return expandHome(p.Path) == expandHome(path) }
		return slices.IndexFunc(c.before.Projects, isAt)
	}
	list, err := c.list(projects)
	if err != nil {
		return Edited{}, err
	}
	i := at(id)
	switch {
	case verb == "remove" && i < 0:
		return Edited{}, fault.New(fault.NotFound, "no project has the path %.200q", id)
	case verb == "remove":
		list.Content = slices.Delete(list.Content, i, i+1)
		return Edited{Summary: fmt.Sprintf("Removed project %q.", id), ID: id}, nil
	}
	old := Project{Path: id, Sandbox: c.before.Settings.Sandbox}
	if i >= 0 {
		old = c.before.Projects[i]
	} else {
		given["path"] = cmp.Or(given.text("path"), id)
		i = len(list.Content)
		list.Content = append(list.Content, yamldoc.NewMapping())
	}
	if sandbox, ok := given["sandbox"].(map[string]any); ok {
		given["sandbox"], err = withEnv(sandbox, old.Sandbox.Env)
		if err != nil {
			return Edited{}, err
		}
	}
	id = cmp.Or(given.text("path"), old.Path)
	if _, err := Folder(id); err != nil {
		c.note("No folder has this path, so the project applies nowhere yet.")
	}
	edited := Edited{Summary: fmt.Sprintf("Saved project %q.", id), ID: id}
	return edited, merge(list.Content[i], given, entryType(projects))
}

// Applied returns what holds in a folder, without the values of its variables.
func (s *Store) Applied(dir string) (Applied, error) {
	c, err := s.Load()
	if err != nil {
		return Applied{}, err
	}
	applied := c.Project(dir)
	applied.Sandbox.hideValues()
	return applied, nil
}

package main

import (
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"triad/cmd/triad/internal/show"
	"triad/engine/api"
)

func (a *app) projectCommand() *cobra.Command {
	spec, sandbox := map[string]any{}, map[string]any{}
	cmd := &cobra.Command{
		Use:   "project [DIR]",
		Short: "Show or save a folder's commands, known failures and ports",
		Long: `Show the settings that apply in a folder, and the commands that its manifests suggest.
A flag saves its setting in config.yaml, for the folder, its subfolders and its git worktrees.
Repeat a flag for a list, which replaces the saved one. An empty value clears it.`,
		Example: `  triad project
  triad project --command "pytest -q" --fix-command "ruff format ."
  triad project ~/src/shop --port 5432 --known-failure "tests/test_legacy.py::*"`,
		Args: takes(0, 1, "at most one folder"),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: func(cmd *cobra.Command, words []string) error {
			if len(sandbox) > 0 {
				spec["sandbox"] = sandbox
			}
			project, err := a.project(cmd.Context(), wordOr(words, 0, "."), spec)
			if err != nil {
				return err
			}
			if sandbox["mode"] == "off" {
				note("%s\n", show.Unconfined)
			}
			return a.print(project, show.Project(project))
		},
	}
	list := func(name, key, usage string) {
		cmd.Flags().Func(name, usage, func(text string) error {
			spec[key] = appended(spec[key], text, strings.TrimSpace(text) != "")
			return nil
		})
	}
	list("command", "commands", "a `COMMAND` that checks a change whose call names none")
	list("fix-command", "fixCommands", "a `COMMAND`, such as a formatter, whose edits join the patch")
	list("known-failure", "knownFailures", "a `TEST` that may go on failing, or a pattern with *")
	cmd.Flags().Func("port", "a TCP `PORT` of this machine that commands may reach", func(text string) error {
		for item := range strings.SplitSeq(text, ",") {
			item = strings.TrimSpace(item)
			port, err := strconv.ParseUint(item, 10, 16)
			if item != "" && (err != nil || port == 0) {
				return usagef("give a port from 1 to 65535, such as 5432")
			}
			sandbox["ports"] = appended(sandbox["ports"], port, item != "")
		}
		return nil
	})
	const unconfined = "let commands run without a sandbox, which Windows lacks; =false takes it back"
	cmd.Flags().BoolFunc("unconfined", unconfined, func(text string) error {
		agreed, err := strconv.ParseBool(text)
		sandbox["mode"] = nil
		if agreed {
			sandbox["mode"] = "off"
		}
		return err
	})
	return cmd
}

// appended adds an item to a flag's list. An empty item gives nil, which clears the setting.
func appended(list, item any, given bool) any {
	if !given {
		return nil
	}
	items, _ := list.([]any)
	return append(items, item)
}

// project saves settings for a folder, if there are any, and returns what then applies there.
func (a *app) project(ctx context.Context, dir string, spec map[string]any) (api.Project, error) {
	old, err := a.engine.Project(dir)
	if err != nil || len(spec) == 0 {
		return old, err
	}
	path := old.Dir
	if old.Folder == old.Dir {
		path = old.Path
	}
	edit := api.Edit{ConfigArgs: api.ConfigArgs{Action: "set-project", ID: path, Spec: spec}}
	edited, err := a.engine.EditConfig(ctx, edit)
	if err != nil {
		return old, err
	}
	note("%s", strings.Join(append([]string{edited.Summary}, edited.Notes...), " "))
	if old.Path != "" && old.Path != path {
		note("It takes the place of the project %s in this folder, and inherits none of its settings.", old.Path)
	}
	return a.engine.Project(dir)
}

package main

import (
	"os"
	"strings"

	"github.com/spf13/cobra"

	"triad/cmd/triad/internal/sarif"
	"triad/cmd/triad/internal/show"
	"triad/engine"
	"triad/engine/api"
)

func (a *app) reviewCommand() *cobra.Command {
	var args api.ReviewArgs
	var format string
	cmd := &cobra.Command{
		Use:   "review [FILE...]",
		Short: "Have one model, or a panel, review files, a git change or a text",
		Long: `Review files, a git change or a text. With none of them named, the text is read from stdin.
A FILE may be a folder or a glob. Beside --git, files narrow the change.
Exit status: 0 passed; 1 did not pass; 3 inconclusive or unfinished.`,
		Example: `  triad review --git main
  triad review --git main --command "go test ./..." src/
  triad review --prior RUN
  triad review parser.go lexer.go --task "Look for off-by-one errors"
  triad review --reviewers MODEL1,MODEL2 < design.md
  triad review --git origin/main --format sarif > triad.sarif`,
		RunE: func(cmd *cobra.Command, files []string) error {
			asSARIF, err := a.chooseFormat(format)
			if err != nil {
				return err
			}
			if err := chooseSubject(cmd, &args, files); err != nil {
				return err
			}
			reply, err := a.tool(cmd.Context(), "tri_review", args)
			switch {
			case err != nil:
				return err
			case asSARIF:
				return a.printSARIF(reply)
			}
			return a.printReply(reply)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&args.Content, "content", "", "the `TEXT` to review, or - for stdin")
	flags.StringVar(&args.Git, "git", "", "the `CHANGE` to review: working, staged, a branch or a range")
	flags.StringVar(&args.Task, "task", "", "`TEXT` that says what the work was meant to do, or what to look for")
	flags.StringVar(&args.Reviewer, "reviewer", "", "the reviewing model's `ID` (default: the first review layer's)")
	listFlag(cmd, &args.Reviewers, "reviewers", "the `IDS` of a panel's models, separated by commas")
	exploreFlag(cmd, &args.Explore,
		"let reviewers read and search the reviewed files (default: on with --git; --explore=false turns it off)")
	repeatedFlag(cmd, &args.Commands, "command",
		"a test `COMMAND`, with which reviewers can reproduce findings; may be repeated")
	flags.StringVar(&args.Prior, "prior", "",
		"the `RUN` of an earlier review, to learn which of its findings are mended")
	flags.StringVar(&format, "format", "text", "the output's `FORMAT`: text, json or sarif")
	a.runFlags(cmd, &args.RunArgs)
	_ = cmd.RegisterFlagCompletionFunc("git", oneOf("working", "staged"))
	_ = cmd.RegisterFlagCompletionFunc("format", oneOf("text", "json", "sarif"))
	_ = cmd.RegisterFlagCompletionFunc("reviewer", a.complete(modelIDs))
	_ = cmd.RegisterFlagCompletionFunc("reviewers", a.complete(modelIDs))
	return cmd
}

func (a *app) chooseFormat(format string) (asSARIF bool, err error) {
	switch strings.ToLower(strings.TrimSpace(format)) {
	case "text":
	case "json":
		a.json = true
	case "sarif":
		if a.json {
			return false, usagef("--json and --format sarif are two outputs; give one")
		}
		return true, nil
	default:
		return false, usagef("--format %.40q is unknown; use text, json or sarif", format)
	}
	return false, nil
}

// chooseSubject falls back on stdin only when nothing is named: an empty --git "$BASE" must not review something else.
func chooseSubject(cmd *cobra.Command, args *api.ReviewArgs, files []string) (err error) {
	named := len(files) > 0 || cmd.Flags().Changed("git") || cmd.Flags().Changed("content") || args.Prior != ""
	if len(files) == 1 && files[0] == "-" && args.Content == "" || !named && !isTerminal(os.Stdin) {
		args.Content, files = "-", nil
	}
	args.Files = files
	args.Content, err = textOrStdin(args.Content, "the text to review", textLimit)
	if err != nil {
		return err
	}
	if len(files) == 0 && strings.TrimSpace(args.Content+args.Git+args.Prior) == "" {
		return usagef("there is nothing to review; name files, or give --git working, --content TEXT or text on stdin")
	}
	return nil
}

// printSARIF writes a log for a refusal too, so that an upload step never finds an empty file.
func (a *app) printSARIF(reply engine.Reply) error {
	a.exit = reply.Exit
	result := decode[api.ReviewResult](reply)
	if err := show.JSON(os.Stdout, sarif.Of(result, buildVersion())); err != nil {
		return err
	}
	if err := refusalOf(reply); err != nil {
		return err
	}
	status, _, _ := strings.Cut(reply.Text, "\n")
	note("%s", status)
	noteNext(result.Next)
	return nil
}

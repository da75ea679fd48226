package main

import (
	"errors"
	"io/fs"
	"os"
	"syscall"

	"triad/cmd/triad/internal/ask"
	"triad/cmd/triad/internal/show"
	"triad/engine"
	"triad/engine/api"
)

const invalidArgument = "invalid_argument"

// refusal is a command that was not carried out.
type refusal struct {
	reason api.Error
	exit   int
}

func (r refusal) Error() string { return r.reason.Message }

// refusalOf returns nil for a reply about a run, which is printed whatever became of the run.
func refusalOf(reply engine.Reply) error {
	if info := decode[api.RunInfo](reply); reply.IsError && info.RunID == "" && info.Error != nil {
		return refusal{*info.Error, reply.Exit}
	}
	return nil
}

// refuse reports the error that ended a command.
func (a *app) refuse(err error) {
	if errors.Is(err, syscall.EPIPE) {
		return // the reader has had enough, as head does
	}
	refused := a.explain(err)
	a.exit = refused.exit
	if !a.json || show.JSON(os.Stdout, api.Refusal{Status: api.StatusError, Error: refused.reason}) != nil {
		note("triad: %s", refused.reason.Message)
	}
}

func (a *app) explain(err error) refusal {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused
	}
	if errors.Is(err, ask.ErrStopped) {
		return refusal{api.Error{Kind: api.StatusInterrupted, Message: err.Error()}, engine.ExitUnsettled}
	}
	reason := api.Error{Kind: "internal", Message: err.Error()}
	if a.engine != nil {
		reason = a.engine.Explain(err)
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == os.Stdout.Name() {
		return refusal{reason, engine.ExitUnsettled}
	}
	// The engine gives its own errors a kind. Those of cobra, init and install are about how triad was called.
	if reason.Kind == "internal" {
		reason.Kind = invalidArgument
	}
	return refusal{reason, engine.ExitUsage}
}

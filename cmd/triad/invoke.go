package main

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"

	"triad/cmd/triad/internal/ask"
	"triad/cmd/triad/internal/show"
	"triad/engine"
	"triad/engine/api"
)

// answerWithin is how long a call gets to return once its engine is closed.
const answerWithin = 200 * time.Millisecond

// terminations are the signals that end triad without cancelling its runs.
func terminations() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) { // under nohup
		return []os.Signal{syscall.SIGTERM}
	}
	return []os.Signal{syscall.SIGTERM, syscall.SIGHUP}
}

func untilStopped(ctx context.Context) (context.Context, context.CancelFunc) {
	return signal.NotifyContext(ctx, append(terminations(), os.Interrupt)...)
}

// tool calls a tool for a person: as the user, and with the result at its full size.
func (a *app) tool(ctx context.Context, name string, arguments any) (engine.Reply, error) {
	data, err := json.Marshal(arguments)
	if err != nil {
		return engine.Reply{}, err
	}
	return a.invoke(ctx, engine.Request{Tool: name, Arguments: data, Whole: true, AsUser: true})
}

// printTool calls a tool and prints its reply.
func (a *app) printTool(ctx context.Context, name string, arguments any) error {
	reply, err := a.tool(ctx, name, arguments)
	if err != nil {
		return err
	}
	return a.printReply(reply)
}

// invoke waits for a call to end. Ctrl-C cancels its run, and a second one ends the process.
func (a *app) invoke(ctx context.Context, request engine.Request) (engine.Reply, error) {
	terminated, stopWatching := signal.NotifyContext(ctx, terminations()...)
	defer stopWatching()
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	context.AfterFunc(ctx, stop)

	request.Wait = new(engine.ToTheEnd)
	if isTerminal(os.Stderr) && !a.quiet {
		request.Progress = show.Progress(os.Stderr)
	}
	if a.progress != nil {
		request.Progress = a.progress
	}
	replies := make(chan engine.Reply, 1)
	go func(e *engine.Engine) { replies <- e.Call(ctx, request) }(a.engine)
	select {
	case reply := <-replies:
		if ctx.Err() != nil && isTerminal(os.Stderr) {
			note("") // the terminal's ^C is on this line
		}
		if ctx.Err() != nil && decode[api.RunInfo](reply).RunID == "" {
			return reply, ask.ErrStopped
		}
		return reply, nil
	case <-terminated.Done():
		return a.interrupt(ctx, replies)
	}
}

// interrupt leaves the run as a crash would, and reads back what the journal then holds of it.
func (a *app) interrupt(ctx context.Context, replies <-chan engine.Reply) (engine.Reply, error) {
	if err := a.close(); err != nil {
		return engine.Reply{}, err
	}
	var run api.RunInfo
	select {
	case reply := <-replies:
		run = decode[api.RunInfo](reply)
	case <-time.After(answerWithin):
	}
	var err error
	a.engine, err = engine.New(a.options)
	if err != nil || run.RunID == "" {
		return engine.Reply{}, errors.Join(ask.ErrStopped, err)
	}
	arguments, err := json.Marshal(api.JobArgs{RunID: run.RunID})
	request := engine.Request{Tool: "tri_job", Arguments: arguments, Wait: new(time.Duration(0)), Whole: true}
	return a.engine.Call(ctx, request), err
}

// decode reads the fields of a reply that T has. The engine wrote the JSON, so it is well formed.
func decode[T any](reply engine.Reply) (result T) {
	_ = json.Unmarshal(reply.Structured, &result)
	return result
}

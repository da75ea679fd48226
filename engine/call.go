package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/runs/render"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/runs/runner"
)

// Request is a call of one tool.
type Request struct {
	Tool      string
	Arguments json.RawMessage
	// Progress is told what a run is doing, on the calling goroutine.
	Progress func(line string)
	// Wait, when set, is how long to wait for a run before answering `running`; see ToTheEnd.
	Wait *time.Duration
	// Whole returns the result at its full size.
	Whole bool
	// AsUser lifts the guards that bind a model's calls: those of tri_config, and the one on a review's commands.
	AsUser bool
}

// ToTheEnd is the Wait that never answers `running`.
const ToTheEnd time.Duration = -1

// Reply is a tool's result in both of its forms, each complete alone.
type Reply struct {
	Structured json.RawMessage
	Text       string
	IsError    bool
	// Exit is the command line's exit status for this result.
	Exit int
}

// call is a request being carried out.
type call struct {
	*Engine
	Request
	arrived time.Time
	// style is how the result reads: that of the tool which started the run, when there is one.
	style render.Style
	// brief asks for a result without its long texts.
	brief bool
}

// Call carries out a request. A refusal or a failure is a Reply too. Cancelling ctx cancels a run
// that this call started, or resumed with ToTheEnd, and otherwise only ends the wait.
func (e *Engine) Call(ctx context.Context, request Request) Reply {
	c := &call{Engine: e, Request: request, arrived: time.Now(), style: render.StyleOf(request.Tool, "", "")}
	reply, err := c.answer(ctx)
	if err != nil {
		return c.reply(api.Refusal{Status: api.StatusError, Error: e.Explain(err), Next: runner.NextAfter(err)})
	}
	return reply
}

// Explain gives any error of the engine as results do, with its kind and without keys.
func (e *Engine) Explain(err error) api.Error {
	return api.Error{Kind: string(fault.KindOf(err)), Message: e.runner.Keys.Redact(err.Error())}
}

func (c *call) answer(ctx context.Context) (reply Reply, err error) {
	defer run.Recover(&err)
	result, err := c.dispatch(ctx)
	if err != nil && c.AsUser {
		return reply, err // a person wrote no JSON, so an example of it is no help
	}
	if err != nil {
		return reply, withExample(c.Tool, err)
	}
	if ofRun, ok := result.(api.Result); ok {
		if err := c.fit(ofRun); err != nil {
			ofRun.Info().Warnings = append(ofRun.Info().Warnings, c.Explain(err).Message)
		}
	}
	return c.reply(result), nil
}

func (c *call) dispatch(ctx context.Context) (any, error) {
	if _, ok := c.runner.Tools[c.Tool]; ok {
		if c.AsUser {
			ctx = run.AsUser(ctx)
		}
		return c.runner.Call(ctx, c.Tool, c.Arguments, c.wait(0))
	}
	tools := directTools()
	if handle, ok := tools[c.Tool]; ok {
		return handle(ctx, c)
	}
	names := slices.AppendSeq(slices.Collect(maps.Keys(tools)), maps.Keys(c.runner.Tools))
	slices.Sort(names)
	return nil, fault.New(fault.Argument, "unknown tool %.80q; the tools are %s", c.Tool, strings.Join(names, ", "))
}

func (c *call) wait(poll int) runner.Wait {
	configured := time.Duration(c.runner.Settings().WaitSeconds) * time.Second
	longest := *cmp.Or(c.Wait, c.options.Wait, &configured)
	wait := runner.Wait{For: longest, Since: c.arrived, Poll: poll, Progress: c.Progress}
	if wait.Progress == nil {
		wait.Progress = func(string) {}
	}
	return wait
}

func (c *call) inlineBytes() int {
	return cmp.Or(c.options.InlineBytes, c.runner.Settings().InlineBytes)
}

// adoptStyle makes the reply read like that of the call which started the run.
func (c *call) adoptStyle(runID string) error {
	record, err := c.runner.Record(runID)
	c.style = render.StyleOf(cmp.Or(record.Tool, c.Tool), c.runner.Settings().Language, record.Title)
	return err
}

// fit shortens a result that is past inlineBytes or was asked for in brief, once the whole of it is safe in a file.
func (c *call) fit(result api.Result) error {
	info := result.Info()
	limit := c.inlineBytes()
	if c.brief && info.Status == api.StatusRunning && info.Next != nil {
		info.Next.Arguments.Brief = true
		c.brief = false // there is nothing to leave out yet
	}
	if err := c.adoptStyle(info.RunID); err != nil {
		return err
	}
	if !c.brief && (c.Whole || c.style.Size(result) <= limit) {
		return nil
	}
	path, err := c.saveWhole(result)
	if err != nil {
		return err
	}
	info.Truncated, info.ResultFile = true, path
	if c.brief {
		c.style.Brief(result)
	} else {
		c.style.Shorten(result, limit)
	}
	return nil
}

func (c *call) saveWhole(result api.Result) (string, error) {
	store, err := c.runner.Journal()
	if err != nil {
		return "", err
	}
	return run.WriteFile(store, result.Info().RunID, c.style.ResultFile(), []byte(c.style.Text(result)))
}

func (c *call) reply(result any) Reply {
	redact := c.runner.Keys.Redact
	reply := Reply{Structured: json.RawMessage(redact(render.JSON(result))), Text: redact(c.style.Text(result))}
	reply.Exit, reply.IsError = exitStatus(result)
	return reply
}

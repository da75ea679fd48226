package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"triad/adapters"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
	"triad/engine/internal/text/clip"
	"triad/handoff"
)

const maxCallsInTurn = 32

// result is a tool's outcome as the journal keeps it.
type result struct {
	workspace.Effect
	Failed bool `json:"failed,omitempty"`
}

func failure(advice string) result { return result{workspace.Effect{Text: advice}, true} }

func (r result) answering(call adapters.ToolCall) adapters.ToolResult {
	return adapters.ToolResult{CallID: call.ID, Name: call.Name, Text: r.Text, IsError: r.Failed}
}

// followCalls runs a turn's tool calls, and answers every one of them.
func (c *conversation) followCalls(ctx context.Context, said adapters.Message) error {
	calls := meant(said.ToolCalls)
	c.noteCalls(calls)
	results, err := c.runCalls(ctx, calls)
	if err != nil {
		return err
	}
	c.followReport(calls, results)
	for i, call := range said.ToolCalls {
		results[i].Name = call.Name // Gemini pairs a result with its call by name
	}
	events := make([]string, len(results))
	for i, call := range said.ToolCalls {
		events[i] = call.Name + "\x00" + call.Arguments + "\x00" + results[i].Text
	}
	shareRoom(results, c.room)
	c.noteShown(calls, results)
	c.reply(said, adapters.Message{ToolResults: results}) // after a report too, for a job that goes on from this one
	if c.outcome.StopReason == "" {
		c.remember(said, results)
		c.watchRepeats(events...)
	}
	return nil
}

// runCalls keeps the model's order around each write, and lets the calls between writes overlap.
func (c *conversation) runCalls(ctx context.Context, calls []adapters.ToolCall) ([]adapters.ToolResult, error) {
	var results []adapters.ToolResult
	for last := min(len(calls), maxCallsInTurn); len(results) < last; {
		first := len(results)
		batch := calls[first:last]
		if write := slices.IndexFunc(batch, c.writes); write >= 0 {
			batch = batch[:max(write, 1)]
		}
		done, errs := run.Each(len(batch), func(i int) (result, error) {
			return c.execute(ctx, c.scope.At("turn", c.turn, "call", first+i), batch[i])
		})
		if err := cmp.Or(errs...); err != nil {
			return nil, err
		}
		for i, call := range batch {
			c.record(done[i])
			if !done[i].Failed {
				c.noteUse(call)
			}
			c.noteCall(call, done[i])
			results = append(results, done[i].answering(call))
		}
	}
	for _, call := range calls[len(results):] {
		results = append(results, failure(say("too_many_calls", maxCallsInTurn)).answering(call))
	}
	return results, nil
}

// use journals one use of a tool. A tool's failure is a result for the model, unless the run's end caused it.
func (a *agent) use(ctx context.Context, place run.Scope, tool func() (workspace.Effect, error)) (result, error) {
	return run.Once(place, func() (result, error) {
		effect, err := tool()
		if err != nil {
			if ended := context.Cause(ctx); ended != nil {
				return result{}, ended
			}
			effect.Text = err.Error()
		}
		return result{effect, err != nil}, nil
	})
}

func (a *agent) record(done result) {
	if a.view != nil {
		a.view.Record(done.Effect)
	}
}

// followReport takes the turn's report, if it has one, or puts in its result why it was not taken.
func (c *conversation) followReport(calls []adapters.ToolCall, results []adapters.ToolResult) {
	var reports []int
	var arguments strings.Builder
	undone := false
	for i, call := range calls {
		if call.Name == reportTool && len(c.job.statuses()) > 0 {
			reports = append(reports, i)
			arguments.WriteString(call.Arguments + "\n")
		}
		undone = undone || c.writes(call) && results[i].IsError
	}
	if len(reports) == 0 {
		return
	}
	report, problem := handoff.ParseReport(c.redact(arguments.String()), c.job.statuses())
	// A model that reports beside its edits has not seen whether they worked.
	advice := say("report_too_early", nil)
	if !undone || report.Status != c.job.statuses()[0] {
		advice = c.takeReport(report, problem)
	}
	for _, i := range reports {
		results[i].Text = cmp.Or(advice, say("report_received", nil))
		results[i].IsError = advice != ""
	}
}

// shareRoom cuts the longest results until all of them fit in room bytes.
func shareRoom(results []adapters.ToolResult, room int) {
	const leastShare = 400 // enough for an error and its advice
	texts := make([]*string, len(results))
	for i := range results {
		texts[i] = &results[i].Text
	}
	slices.SortStableFunc(texts, func(a, b *string) int { return len(*a) - len(*b) })
	note := say("result_cut", nil)
	for i, text := range texts {
		*text = clip.Head(*text, max(leastShare, room/(len(texts)-i)), note)
		room -= len(*text)
	}
}

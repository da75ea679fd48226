package runner

import (
	"context"
	"encoding/json"
	"reflect"
	"sync"

	"triad/engine/api"
	"triad/engine/internal/runs/run"
)

// live is work under way in this process, which any number of calls may wait for.
type live struct {
	cancel context.CancelCauseFunc
	done   chan struct{}
	// result and err are set before done is closed.
	result api.Result
	err    error

	mu    sync.Mutex
	lines []string
	// news is closed and replaced at each new line.
	news chan struct{}
}

// background starts work and lists it in a group until it ends. The caller holds r.mu.
func (r *Runner) background(group *map[string]*live, id string,
	work func(context.Context, func(string)) (api.Result, error)) *live {
	ctx, cancel := context.WithCancelCause(context.Background())
	l := &live{cancel: cancel, done: make(chan struct{}), news: make(chan struct{})}
	if *group == nil {
		*group = map[string]*live{}
	}
	(*group)[id] = l
	if r.closed {
		cancel(errShutdown)
	}
	go func() {
		defer func() {
			cancel(nil)
			r.mu.Lock()
			defer r.mu.Unlock()
			if (*group)[id] == l {
				delete(*group, id)
			}
			close(l.done)
		}()
		defer run.Recover(&l.err)
		l.result, l.err = work(ctx, l.say)
	}()
	return l
}

func (l *live) say(line string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines, line)
	close(l.news)
	l.news = make(chan struct{})
}

// since returns the lines after the first n, and a channel that closes when there are more.
func (l *live) since(n int) ([]string, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lines[n:], l.news
}

// outcome returns a copy of the result, since each waiter shortens its own.
func (l *live) outcome() (api.Result, error) {
	if l.err != nil {
		return nil, l.err
	}
	encoded, err := json.Marshal(l.result)
	if err != nil {
		return nil, err
	}
	copied := reflect.New(reflect.TypeOf(l.result).Elem()).Interface().(api.Result)
	return copied, json.Unmarshal(encoded, copied)
}

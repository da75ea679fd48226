package server

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"
)

// lastWords is how long calls get to answer when the host has gone: once before the runs are
// interrupted, for a script that closes stdin right after its request, and once after.
const lastWords = 150 * time.Millisecond

var errHostCancelled = errors.New("the host cancelled the call")

// link is the stdio transport. mcp-go's own has a bounded pool, past which cancellations go unread,
// no limit on a line, and progress that arrives after its result.
type link struct {
	writing sync.Mutex
	out     *json.Encoder
	// broken is closed when the host has stopped reading.
	broken chan struct{}
	breaks sync.Once

	calls   sync.WaitGroup
	cancels sync.Map // a request's id as JSON → context.CancelCauseFunc
	// listeners are the open subscriptions to changes of the tools.
	listeners sync.Map // a request's id as JSON → nil
}

func newLink(out io.Writer) *link {
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	return &link{out: encoder, broken: make(chan struct{})}
}

func (l *link) serve(ctx context.Context, handler *server.MCPServer, in io.Reader, save func() error) error {
	// Calls do not inherit the end of ctx, which would cancel their runs instead of interrupting them.
	calls, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	lines := make(chan line)
	go readLines(calls, in, lines)
	for open := true; open; {
		select {
		case next, ok := <-lines:
			open = ok
			if ok {
				l.receive(calls, handler, next)
			} else {
				l.drain()
			}
		case <-ctx.Done():
			open = false
		case <-l.broken:
			open = false
		}
	}
	err := save()
	l.drain()
	return err
}

func (l *link) drain() {
	done := make(chan struct{})
	go func() {
		l.calls.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(lastWords):
	}
}

// receive registers a request before the next line is read, so that its cancellation always finds it.
func (l *link) receive(ctx context.Context, handler *server.MCPServer, next line) {
	if next.tooLong {
		l.send(map[string]any{"jsonrpc": mcp.JSONRPC_VERSION, "id": next.id, "error": map[string]any{
			"code":    mcp.INVALID_REQUEST,
			"message": "the message is past the limit of 16 MiB; pass large inputs as files",
		}})
		return
	}
	var head struct {
		ID     json.RawMessage
		Method string
		Params struct{ RequestID json.RawMessage }
	}
	_ = json.Unmarshal(next.data, &head) // the handler answers what is malformed
	if head.Method == string(mcp.MethodNotificationCancelled) {
		l.cancel(head.Params.RequestID)
		return
	}
	if head.Method == string(mcp.MethodSubscriptionsListen) && head.ID != nil {
		l.listen(head.ID, next.data)
		return
	}
	ctx, cancel := context.WithCancelCause(ctx)
	l.cancels.Store(string(head.ID), cancel)
	l.calls.Go(func() {
		defer cancel(nil)
		response := handler.HandleMessage(ctx, next.data)
		l.cancels.Delete(string(head.ID))
		if response != nil && !errors.Is(context.Cause(ctx), errHostCancelled) {
			l.send(response)
		}
	})
}

// cancel ends the request with an id or, if there is none, the one whose id is the same but for its type.
// Some hosts send request 77 and cancel "77" or 77.0.
func (l *link) cancel(id json.RawMessage) {
	bare := strings.Trim(string(id), `"`)
	bare = strings.TrimSuffix(bare, ".0")
	for _, key := range []string{string(id), bare, `"` + bare + `"`} {
		if _, listening := l.listeners.LoadAndDelete(key); listening {
			return
		}
		if cancel, running := l.cancels.Load(key); running {
			cancel.(context.CancelCauseFunc)(errHostCancelled)
			return
		}
	}
}

func (l *link) notify(method string, params map[string]any) {
	l.send(map[string]any{"jsonrpc": mcp.JSONRPC_VERSION, "method": method, "params": params})
}

func (l *link) send(message any) {
	l.writing.Lock()
	defer l.writing.Unlock()
	if err := l.out.Encode(message); err != nil {
		l.breaks.Do(func() { close(l.broken) })
	}
}

// listen opens a subscription of the newer protocol. Only the list of tools ever changes, so a request
// that wants anything else ends at once. One that wants that stays unanswered until the host cancels it.
func (l *link) listen(id json.RawMessage, message []byte) {
	var request struct {
		Params struct{ Notifications mcp.SubscriptionFilter }
	}
	_ = json.Unmarshal(message, &request) // a filter that cannot be read asks for nothing
	granted := mcp.SubscriptionFilter{ToolsListChanged: request.Params.Notifications.ToolsListChanged}
	acknowledgement := map[string]any{"_meta": subscription(id), "notifications": granted}
	l.notify(mcp.MethodNotificationSubscriptionsAcknowledged, acknowledgement)
	if granted.ToolsListChanged {
		l.listeners.Store(string(id), nil)
		return
	}
	result := map[string]any{"resultType": "complete", "_meta": subscription(id)}
	l.send(map[string]any{"jsonrpc": mcp.JSONRPC_VERSION, "id": id, "result": result})
}

// tellListeners says to each subscription that the list of tools has changed.
func (l *link) tellListeners() {
	for id := range l.listeners.Range {
		meta := subscription(json.RawMessage(id.(string)))
		l.notify(mcp.MethodNotificationToolsListChanged, map[string]any{"_meta": meta})
	}
}

func subscription(id json.RawMessage) map[string]any {
	return map[string]any{mcp.MetaKeySubscriptionID: id}
}

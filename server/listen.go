package server

import (
	"encoding/json"

	"github.com/mark3labs/mcp-go/mcp"
)

// listen opens a subscription of the newer protocol. Only the list of tools ever changes, so a request
// that wants anything else ends at once. One that wants that stays unanswered until the host cancels it.
func (l *link) listen(id json.RawMessage, message []byte) {
	var request struct {
		Params struct{ Notifications mcp.SubscriptionFilter }
	}
	_ = json.Unmarshal(message, &request) // a filter that cannot be read asks for nothing
	granted := mcp.SubscriptionFilter{ToolsListChanged: request.Params.Notifications.ToolsListChanged}
	l.notify(mcp.MethodNotificationSubscriptionsAcknowledged, map[string]any{"_meta": subscription(id), "notifications": granted})
	if granted.ToolsListChanged {
		l.listeners.Store(string(id), nil)
		return
	}
	l.send(map[string]any{"jsonrpc": mcp.JSONRPC_VERSION, "id": id, "result": map[string]any{"resultType": "complete", "_meta": subscription(id)}})
}

// tellListeners says to each subscription that the list of tools has changed.
func (l *link) tellListeners() {
	for id := range l.listeners.Range {
		l.notify(mcp.MethodNotificationToolsListChanged, map[string]any{"_meta": subscription(json.RawMessage(id.(string)))})
	}
}

func subscription(id json.RawMessage) map[string]any {
	return map[string]any{mcp.MetaKeySubscriptionID: id}
}

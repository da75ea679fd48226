package e2e

import (
	"fmt"
	"testing"
)

func TestASubscriptionHearsOfChangedToolsUntilItIsCancelled(t *testing.T) {
	t.Parallel()
	h := newWorld(t, pipeline, reworking).spawn(binary, "serve")
	meta := object{"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": object{}}
	switchAgents := func(on bool) {
		h.ask("tools/list", object{"_meta": meta})
		h.ask("tools/call", object{"_meta": meta, "name": "tri_config", "arguments": object{"action": "set-settings", "settings": object{"agents": on}}})
	}
	id := h.send("subscriptions/listen", object{"_meta": meta, "notifications": object{"toolsListChanged": true, "promptsListChanged": true}})
	switchAgents(false)
	h.write(object{"method": "notifications/cancelled", "params": object{"requestId": id}})
	switchAgents(true)
	if len(h.notices) != 2 {
		t.Fatalf("got %+v", h.notices)
	}
	h.contains(fmt.Sprint(h.notices[0]), "subscriptions/acknowledged", "subscriptionId:1", "notifications:map[toolsListChanged:true]")
	h.contains(fmt.Sprint(h.notices[1]), "tools/list_changed", "subscriptionId:1")
	h.contains(string(h.ask("subscriptions/listen", object{"_meta": meta, "notifications": object{}}).Result), `"resultType":"complete"`)
}

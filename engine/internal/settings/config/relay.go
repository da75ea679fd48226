package config

import (
	"fmt"
	"os"
	"strings"

	"triad/engine/internal/settings/catalog"
)

func variableValue(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// relay returns the address that the user has set beside the key in the vendor's variable, as the
// vendors' SDKs teach. Such a key is the relay's, so it goes there. A stored key never does, and
// neither does one that the endpoint names in envKey.
func (e Endpoint) relay() (address string) {
	p := e.preset()
	address = variableValue(p.EnvURL)
	if address == "" || e.EnvKey != "" || !p.Owns(e.BaseURL) || variableValue(p.EnvKey) == "" || p.Owns(address) {
		return ""
	}
	return address
}

// RelayWarning says that the target's calls go to a relay from the environment, or nothing.
func (t Target) RelayWarning() string { return t.source.relayWarning() }

func (e Endpoint) relayWarning() string {
	if e.relay() == "" {
		return ""
	}
	p := e.preset()
	if err := checkBaseURL(p.EnvURL, e.relay()); err != nil {
		return fmt.Sprintf("the variable %v; mend or unset it, since the key in %s goes to that address", err, p.EnvKey)
	}
	return fmt.Sprintf("endpoint %q is reached at %s, as %s says. %s's prices are only a guess at what that relay charges; give its models inputPrice and outputPrice",
		e.ID, catalog.Origin(e.relay()), p.EnvURL, p.Label)
}

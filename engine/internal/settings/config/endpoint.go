package config

import (
	"cmp"
	"fmt"
	"net/netip"
	"net/url"
	"os"
	"strings"

	"golang.org/x/net/http/httpguts"

	"triad/engine/internal/settings/catalog"
	"triad/internal/yamldoc"
)

const refPrefix = "triad."

func presetIDs() (ids []string) {
	for _, p := range catalog.Presets() {
		ids = append(ids, p.ID)
	}
	return ids
}

// located fills in the preset and the base URL from each other. An endpoint that has neither is
// the preset that its id names.
func (e Endpoint) located() Endpoint {
	if e.Preset == "" {
		found, ok := catalog.At(e.BaseURL)
		if e.BaseURL == "" {
			found, ok = catalog.Lookup(e.ID)
			ok = ok && (e.Protocol != catalog.CLI || found.Protocol == catalog.CLI)
		}
		e.Preset = catalog.Custom
		if ok {
			e.Preset = found.ID
		}
	}
	e.BaseURL = cmp.Or(e.BaseURL, e.preset().BaseURL)
	return e
}

func (e Endpoint) preset() catalog.Preset {
	p, _ := catalog.Lookup(e.Preset)
	return p
}

func (e Endpoint) origin() string { return catalog.Origin(e.BaseURL) }

func (e Endpoint) keyRef() string { return cmp.Or(e.APIKeyRef, refPrefix+e.ID) }

// variable returns the environment variable whose value may be sent to this endpoint, or "".
func (e Endpoint) variable() string {
	if p := e.preset(); e.EnvKey == "" && p.Owns(e.BaseURL) {
		return p.EnvKey
	}
	return e.EnvKey
}

// isLoopback reports whether the endpoint is on this machine.
func (e Endpoint) isLoopback() bool {
	u, err := url.Parse(e.origin())
	if err != nil {
		return false
	}
	host := strings.TrimSuffix(u.Hostname(), ".")
	address, err := netip.ParseAddr(host)
	if err != nil {
		return host == "localhost" || strings.HasSuffix(host, ".localhost")
	}
	return address.Unmap().IsLoopback() || address.Unmap().IsUnspecified()
}

// needsKey is false for a relay on this machine, which may add the vendor's key itself.
func (e Endpoint) needsKey() bool {
	return e.EnvKey != "" || (e.preset().NeedsKey() && !e.isLoopback())
}

func (e Endpoint) check(path string) error {
	if _, ok := catalog.Lookup(e.Preset); !ok && e.Preset != "" {
		return problem(path+".preset", "is no known preset; the nearest is %q, and tri_config presets lists them all",
			yamldoc.Nearest(e.Preset, presetIDs()))
	}
	if err := e.located().checkProgram(path); err != nil {
		return err
	}
	if err := checkBaseURL(path+".baseUrl", e.located().BaseURL); err != nil && !e.located().IsProgram() {
		return err
	}
	if e.Path != "" {
		u, err := url.ParseRequestURI(e.Path)
		if err != nil || u.Scheme != "" || strings.HasPrefix(e.Path, "//") || !strings.HasPrefix(e.Path, "/") {
			return problem(path+".path", "must be a path that starts with one slash, such as /chat/completions")
		}
		if holdsCredential(u) {
			return problem(path+".path", keyAdvice)
		}
	}
	if e.EnvKey != "" && (!isVariableName(e.EnvKey) || looksLikeKey(e.EnvKey)) {
		return problem(path+".envKey", "must be the name of a variable, such as MY_API_KEY, without a $; "+
			"store a key itself with `triad key set ENDPOINT`")
	}
	if looksLikeKey(e.APIKeyRef) {
		return problem(path+".apiKeyRef", keyAdvice)
	}
	for name, value := range e.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return problem(path+".headers",
				"a header's name must be letters, digits and hyphens, and its value one line")
		}
		if isCredentialName(name) || looksLikeKey(value) {
			return problem(path+".headers."+name, keyAdvice)
		}
	}
	return nil
}

func checkBaseURL(path, baseURL string) error {
	if baseURL == "" {
		return problem(path, "is required, unless a preset gives it; add baseUrl or preset")
	}
	u, err := url.Parse(baseURL)
	if err != nil || catalog.Origin(baseURL) == "" || u.Fragment != "" || strings.Contains(baseURL, " ") {
		return problem(path, "must be a URL that starts with https:// or http://, such as https://api.example.com/v1")
	}
	if holdsCredential(u) {
		return problem(path, keyAdvice)
	}
	return nil
}

func holdsCredential(u *url.URL) bool {
	for name := range u.Query() {
		if isCredentialName(name) {
			return true
		}
	}
	return u.User != nil
}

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
	return fmt.Sprintf("endpoint %q is reached at %s, as %s says. %s's prices are only a guess at what that relay "+
		"charges; give its models inputPrice and outputPrice",
		e.ID, catalog.Origin(e.relay()), p.EnvURL, p.Label)
}

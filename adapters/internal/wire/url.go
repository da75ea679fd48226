package wire

import (
	"net/url"
	"path"
	"strings"

	"triad/adapters"
)

func (m *model) parseBase() (*url.URL, *adapters.Error) {
	base, err := url.Parse(strings.TrimSpace(m.endpoint.BaseURL))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, refuse(adapters.BadRequest, "the endpoint's baseUrl must be an http or https URL, such as https://api.example.com/v1")
	}
	base.Path, base.RawPath, base.Fragment = strings.TrimRight(base.Path, "/"), "", ""
	return base, nil
}

// root is the base URL without a call's path that was pasted with it, and with its API version.
func (m *model) root() (*url.URL, *adapters.Error) {
	base, failure := m.parseBase()
	if failure != nil {
		return nil, failure
	}
	if before, call, found := strings.Cut(base.Path, "/models/"); found && strings.Contains(call, ":") {
		base.Path = before
		return base, nil
	}
	for _, suffix := range []string{"/chat/completions", "/responses", "/messages", "/models"} {
		if before, found := strings.CutSuffix(base.Path, suffix); found {
			base.Path = before
			return base, nil
		}
	}
	base.Path += m.missingVersion(base.Path)
	return base, nil
}

func (m *model) missingVersion(basePath string) string {
	last := path.Base(basePath)
	protocol, vendor := m.spec.Protocol, m.endpoint.Vendor
	switch {
	case vendor == "gemini" && protocol == adapters.OpenAI && last == "v1beta":
		return "/openai"
	case len(last) > 1 && last[0] == 'v' && last[1] >= '0' && last[1] <= '9':
		return ""
	// These two vendors' own clients add the version to any base, so relays publish theirs without it.
	case protocol == adapters.Anthropic:
		return "/v1"
	case protocol == adapters.Gemini:
		return "/v1beta"
	case vendor == "azure" && last == "openai":
		return "/v1"
	case basePath != "":
		return ""
	case vendor == "azure":
		return "/openai/v1"
	case vendor == "gemini":
		return "/v1beta/openai"
	}
	return "/v1"
}

func (m *model) callURL(model string) (*url.URL, *adapters.Error) {
	base, tail := m.root, m.spec.Path
	if m.endpoint.Path != "" {
		base, tail = m.parseBase, m.endpoint.Path
	}
	target, failure := base()
	if failure != nil {
		return nil, failure
	}
	tail, query, _ := strings.Cut(tail, "?")
	return join(target, strings.ReplaceAll(tail, "{model}", strings.TrimPrefix(model, "models/")), query), nil
}

// join changes only the path and the query, so no setting can move a request to another host.
func join(base *url.URL, tail, query string) *url.URL {
	joined := *base
	joined.Path += "/" + strings.TrimLeft(tail, "/")
	values := joined.Query()
	added, _ := url.ParseQuery(query)
	for name, value := range added {
		values[name] = value
	}
	joined.RawQuery = values.Encode()
	return &joined
}

// shown leaves out the parts of a URL that may hold a credential.
func shown(u *url.URL) string {
	return u.Scheme + "://" + u.Host + u.EscapedPath()
}

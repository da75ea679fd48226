package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode"

	"triad/engine/internal/settings/catalog"
)

// DefaultModel is the name that leaves the choice of a model to an agent program.
const DefaultModel = "default"

const defaultLaunchMs = 1_200_000

// Program is an agent program that serves as a model.
type Program struct {
	Preset string
	// Command is the program and its first arguments, which a preset's own follow.
	Command    []string
	LoginPaths []string
	EnvKey     string
	// Timeout bounds a whole launch.
	Timeout time.Duration
}

// Key returns the value of EnvKey, which is the only key that the program is given.
func (p *Program) Key() string { return variableValue(p.EnvKey) }

// IsProgram reports whether the endpoint is an agent program.
func (e Endpoint) IsProgram() bool { return cmp.Or(e.Protocol, e.preset().Protocol) == catalog.CLI }

// program is nil for an endpoint that is reached over HTTP.
func (e Endpoint) program() *Program {
	if !e.IsProgram() {
		return nil
	}
	p := &Program{
		Preset: e.Preset, Command: e.Command, LoginPaths: e.LoginPaths,
		EnvKey:  cmp.Or(e.EnvKey, e.preset().EnvKey),
		Timeout: time.Duration(cmp.Or(e.TimeoutMs, defaultLaunchMs)) * time.Millisecond,
	}
	if len(p.Command) == 0 {
		p.Command = []string{e.preset().Program}
	}
	return p
}

// asProgram corrects what a target assumes of a model behind a wire.
func (t Target) asProgram() Target {
	t.Protocol, t.Caps.Vision, t.Caps.Tools = catalog.CLI, new(false), nil
	if strings.EqualFold(t.Name, DefaultModel) {
		t.Family = catalog.Family(cmp.Or(t.source.preset().Program, t.EndpointID))
	}
	return t
}

// checkProgram checks the fields that belong to an agent program, or that one cannot have.
func (e Endpoint) checkProgram(path string) error {
	isProgram, known := e.IsProgram(), e.preset().Program != ""
	rules := []struct {
		broken        bool
		field, advice string
	}{
		{!isProgram && known, "protocol", "must be cli, since the preset is an agent program; remove it"},
		{!isProgram && len(e.Command) > 0, "command", "only an agent program has one; add protocol: cli"},
		{!isProgram && len(e.LoginPaths) > 0, "loginPaths", "only an agent program has them; add protocol: cli"},
		{isProgram && !known && e.Preset != catalog.Custom, "preset",
			"is a vendor's service, not an agent program; write preset: custom, or one such as codex-cli"},
		{isProgram && !known && len(e.Command) == 0, "command",
			"is required, unless a preset such as codex-cli gives it; write it as a list, such as [my-agent, --quiet]"},
		{isProgram && e.BaseURL != "", "baseUrl",
			"an agent program has no address here; remove it, and set the address in the program's own settings"},
		{isProgram && e.Path != "", "path", "an agent program has none; name the program in command"},
		{isProgram && len(e.Headers) > 0, "headers", "an agent program takes none; remove them"},
		{isProgram && e.APIKeyRef != "", "apiKeyRef", noStoredKey},
		{len(e.Command) > 0 && !isProgramName(e.Command[0]), "command",
			"is a list of arguments and never a shell line. " +
				"Its first must be a program's name or full path, as in [my-agent, --quiet]"},
		{slices.ContainsFunc(e.Command, func(arg string) bool { return strings.ContainsRune(arg, 0) }), "command",
			"must not hold a NUL"},
		{slices.ContainsFunc(e.Command, looksLikeKey), "command", keyAdvice},
		{slices.ContainsFunc(e.LoginPaths, func(p string) bool { return !isFullPath(p) }), "loginPaths",
			"each must be a full path, or start with ~/"},
	}
	for _, rule := range rules {
		if rule.broken {
			return problem(path+"."+rule.field, "%s", rule.advice)
		}
	}
	return nil
}

const noStoredKey = "an agent program uses its own login, and takes no stored key; to pass it a variable, " +
	"name that in the endpoint's envKey"

func isFullPath(path string) bool { return filepath.IsAbs(path) || strings.HasPrefix(path, "~/") }

// isProgramName refuses a relative path, which would lead to another program in each working directory.
func isProgramName(name string) bool {
	return !strings.Contains(name, "{{") && (isFullPath(name) || name != "" && !strings.ContainsAny(name, " \t\n/\\"))
}

// checkProgramModels keeps a model's fields, which a tool call may set, from becoming a program's options.
func (c *Config) checkProgramModels() error {
	for i, m := range c.Models {
		if e, _ := c.endpoint(m.Endpoint); !e.IsProgram() {
			continue
		}
		path := fmt.Sprintf("models[%d].", i)
		const plainWord = "becomes an argument of an agent program, so it must start with a letter or digit, " +
			"and hold only those and ._-/:@+[]"
		switch {
		case !isPlainArgument(m.Model):
			return problem(path+"model", plainWord)
		case !isPlainArgument(m.ReasoningEffort):
			return problem(path+"reasoningEffort", plainWord)
		case slices.ContainsFunc([]*float64{m.InputPrice, m.OutputPrice, m.CacheReadPrice, m.CacheWritePrice},
			func(p *float64) bool { return p != nil && *p > 0 }):
			return problem(path+"inputPrice", "no cap could hold an agent program to a price; leave the prices out, "+
				"or set them to 0 if your plan covers it")
		}
	}
	return nil
}

func isPlainArgument(word string) bool {
	for i, r := range word {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) && (i == 0 || !strings.ContainsRune("._-/:@+[]", r)) {
			return false
		}
	}
	return true
}

// programChange says what only the user may do about agent programs, if after does it.
func programChange(before, after *Config) string {
	for _, e := range after.Endpoints {
		old, _ := before.endpoint(e.ID)
		e = e.located()
		if (e.IsProgram() || old.IsProgram()) && !reflect.DeepEqual(e, old) {
			return fmt.Sprintf("add or alter the endpoint %q, which starts a program on this machine", e.ID)
		}
	}
	if old, now := before.Settings.DailyCLIRuns, after.Settings.DailyCLIRuns; old > 0 && (now == 0 || now > old) {
		return fmt.Sprintf("raise or switch off the cap settings.dailyCliRuns, which is %d", old)
	}
	for _, m := range after.Models {
		now, _ := after.Target(m.ID)
		old, _ := before.Target(m.ID)
		wasFree := old.Prices.Known && old.EndpointID == now.EndpointID && old.Name == now.Name
		if now.Program != nil && now.Prices.Known && !wasFree {
			return fmt.Sprintf("call the agent program of model %q free, which would take it out of dailyTokens", m.ID)
		}
	}
	return ""
}

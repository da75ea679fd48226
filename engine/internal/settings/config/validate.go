package config

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/go-playground/validator/v10"

	"triad/engine/internal/settings/secret"
	"triad/internal/yamldoc"
)

const maxIDRunes = 200

var rules = sync.OnceValue(func() *validator.Validate {
	v := validator.New(validator.WithRequiredStructEnabled())
	v.RegisterTagNameFunc(yamldoc.KeyOf)
	v.RegisterAlias("protocol", "oneof=openai openai-responses anthropic gemini")
	v.RegisterAlias("tokens", "min=0,max=100000000")
	v.RegisterAlias("tool", "oneof=read glob grep edit write delete move replace check shell fetch report")
	v.RegisterAlias("amount", "min=0,max=1000000000")
	for tag, valid := range map[string]validator.Func{
		"id":         textRule(isPrintable),
		"folder":     textRule(isFolderName),
		"currency":   textRule(func(s string) bool { return len(s) == 3 && strings.Trim(s, capitals) == "" }),
		"host":       textRule(func(s string) bool { return s != "" && !strings.ContainsAny(s, "/@ ,") }),
		"assignment": textRule(func(s string) bool { name, _, _ := strings.Cut(s, "="); return isVariableName(name) }),
		"price": func(f validator.FieldLevel) bool {
			p := f.Field().Float()
			return p == -1 ||
				(p >= 0 && p <= 1e9)
		},
	} {
		_ = v.RegisterValidation(tag, valid) // fails only for an empty tag
	}
	return v
})

const capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

func textRule(valid func(string) bool) validator.Func {
	return func(f validator.FieldLevel) bool { return valid(f.Field().String()) }
}

func isPrintable(s string) bool {
	invisible := func(r rune) bool { return !unicode.In(r, unicode.Join_Control) && !unicode.IsGraphic(r) }
	return utf8.RuneCountInString(s) <= maxIDRunes && !strings.ContainsFunc(s, invisible)
}

func isVariableName(s string) bool {
	return s != "" && strings.Trim(strings.ToUpper(s), capitals+"0123456789_") == "" && !unicode.IsDigit(rune(s[0]))
}

func problem(path, format string, args ...any) error {
	return &yamldoc.Problem{Path: path, Message: fmt.Sprintf(format, args...)}
}

// located adds the line to a problem that was found after decoding.
func located(root *yamldoc.Node, err error) error {
	if p, ok := errors.AsType[*yamldoc.Problem](err); ok && p.Line == 0 {
		p.Line = yamldoc.Line(root, p.Path)
	}
	return err
}

// decode reads a document and checks each field by itself. It needs neither keys nor the catalogue.
func decode(root *yamldoc.Node) (*Config, error) {
	// A newer file is likely to have unknown keys too, which are not the cause to report.
	if version, _ := strconv.ParseFloat(yamldoc.Text(yamldoc.Get(root, "version")), 64); version > Version {
		return nil, located(root, problem("version",
			"the file is version %v, newer than the version %d that this triad reads; upgrade triad", version, Version))
	}
	c := &Config{Version: Version, Settings: DefaultSettings()}
	if err := (yamldoc.Decoder{Explain: explainKey}).Decode(root, "", c); err != nil {
		return nil, err
	}
	if c.Version != Version {
		return nil, located(root, problem("version", "must be %d", Version))
	}
	if err := c.layProjectsOverSettings(root); err != nil {
		return nil, located(root, err)
	}
	return c, located(root, c.checkFields())
}

func (c *Config) checkFields() error {
	if failed, ok := errors.AsType[validator.ValidationErrors](rules().Struct(c)); ok {
		// Projects inherit the settings, so a mistake in those is blamed there.
		inSettings := func(f validator.FieldError) bool { return strings.HasPrefix(f.Namespace(), "Config.settings.") }
		first := failed[max(0, slices.IndexFunc(failed, inSettings))]
		_, path, _ := strings.Cut(first.Namespace(), ".")
		return problem(path, "%s", advice(first))
	}
	for i, e := range c.Endpoints {
		if err := e.check(fmt.Sprintf("endpoints[%d]", i)); err != nil {
			return err
		}
	}
	for i, m := range c.Models {
		if err := checkExtraBody(fmt.Sprintf("models[%d].extraBody", i), m.ExtraBody); err != nil {
			return err
		}
	}
	return nil
}

func advice(failed validator.FieldError) string {
	switch failed.ActualTag() {
	case "required":
		return "is required; add it"
	case "oneof":
		return "must be one of " + strings.ReplaceAll(failed.Param(), " ", ", ")
	case "min":
		return "must be at least " + failed.Param()
	case "max":
		if failed.Kind().String() == "slice" {
			return "may have at most " + failed.Param() + " entries"
		}
		return "must be at most " + failed.Param()
	case "id":
		return fmt.Sprintf("must be one line of at most %d visible characters", maxIDRunes)
	case "folder":
		return "must be a folder's full path, or start with ~/"
	case "currency":
		return "must be a three-letter code such as USD or CNY"
	case "timezone":
		return "must be the name of a time zone, such as Asia/Shanghai or UTC"
	case "host":
		return "must be one host name such as docs.example.com, without a scheme or path"
	case "assignment":
		return "must be NAME or NAME=value"
	default:
		return "must be a price for a million tokens, 0 for free, or -1 for unknown"
	}
}

// ReadScalar reads a number or `unset`.
func (t *Temperature) ReadScalar(text string) error {
	if strings.EqualFold(text, "unset") {
		*t = Unset
		return nil
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil && number >= 0 && number <= 2 {
		*t = Temperature(number)
		return nil
	}
	return errors.New("must be a number from 0 to 2, or unset")
}

const keyAdvice = "a key must never be in the config; remove it, and store it with `triad key set ENDPOINT` or name " +
	"its variable in envKey"

func explainKey(key string) string {
	if isCredentialName(key) {
		return keyAdvice
	}
	if _, isSetting := yamldoc.Field(reflect.TypeFor[Settings](), key); isSetting {
		return fmt.Sprintf("%q is no key here; the setting of that name goes under `settings:`, indented", key)
	}
	return ""
}

// isCredentialName recognises the fields, headers and URL parameters that carry a key.
func isCredentialName(name string) bool {
	name = yamldoc.Fold(name)
	for _, ending := range []string{"apikey", "authorization", "accesskey", "secretkey", "subscriptionkey", "secret",
		"password", "cookie", "authtoken", "accesstoken", "apitoken"} {
		if strings.HasSuffix(name, ending) {
			return true
		}
	}
	return name == "key" || name == "token"
}

// looksLikeKey recognises a key that was pasted where a name belongs.
func looksLikeKey(text string) bool {
	if strings.HasPrefix(strings.ToLower(text), "bearer ") {
		return true
	}
	if _, err := secret.Clean(text); err != nil || len(text) < 16 {
		return false
	}
	for _, prefix := range []string{"sk-", "sk_", "gsk_", "xai-", "hf_", "AIza"} {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

func checkExtraBody(path string, body map[string]any) error {
	for key, value := range body {
		if isCredentialName(key) {
			return problem(path+"."+key, keyAdvice)
		}
		switch yamldoc.Fold(key) {
		case "model", "models", "fallbacks", "messages", "input", "contents", "prompt", "system", "instructions",
			"systeminstruction", "tools", "stream", "streamoptions", "n", "bestof", "candidatecount",
			"previousresponseid", "conversation", "cachedcontent", "background":
			return problem(path+"."+key, "triad decides this field, or it could not price the request; remove it")
		case "npredict":
			return problem(path+"."+key,
				"triad decides this field, or it could not price the request; set the model's maxTokens instead")
		case "generationconfig":
			inner, ok := value.(map[string]any)
			if !ok {
				return problem(path+"."+key, "must hold keys and values, as in {topP: 0.9}")
			}
			if err := checkExtraBody(path+"."+key, inner); err != nil {
				return err
			}
		}
	}
	return nil
}

package anthropic

import (
	"encoding/json"
	"regexp"
	"sync"
)

var bounds = sync.OnceValue(func() *regexp.Regexp {
	const bound = `"(minItems|maxItems|minLength|maxLength|minimum|maximum|multipleOf)"\s*:\s*[-+.\deE]+`
	return regexp.MustCompile(`(` + bound + `\s*,\s*)+|(,\s*` + bound + `\s*)+|` + bound)
})

// unbounded drops the bounds that structured output answers with a 400. It edits the text, because
// the model writes its fields in the schema's order, which decoding would lose.
func unbounded(schema json.RawMessage) json.RawMessage { return bounds().ReplaceAll(schema, nil) }

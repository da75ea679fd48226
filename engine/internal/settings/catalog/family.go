package catalog

import (
	"strings"
	"unicode"
)

// families lists the words by which each family's models are named.
var families = [][]string{
	{"claude", "sonnet", "opus", "haiku"},
	{"gpt", "chatgpt", "codex", "o"},
	{"gemini", "gemma"},
	{"deepseek"},
	{"qwen", "qwq", "qvq"},
	{"glm", "chatglm"},
	{"kimi", "moonshot"},
	{"doubao"},
	{"ernie"},
	{"grok"},
	{"mistral", "mixtral", "codestral", "devstral", "magistral", "ministral", "pixtral"},
	{"llama", "codellama"},
	{"minimax"},
}

// Family names the line of models that a model belongs to, whoever serves it. Models of one family
// share their blind spots. A model of no known family is a family of its own.
func Family(modelName string) string {
	name := strings.ToLower(strings.TrimSpace(modelName))
	name = name[strings.LastIndex(name, "/")+1:]
	for i, word := range strings.FieldsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		for _, family := range families {
			for _, member := range family {
				// A lone letter tells the family only at the start, as in o3.
				if word == member && (i == 0 || len(word) > 1) {
					return family[0]
				}
			}
		}
	}
	name, _, _ = strings.Cut(name, ":")
	return name
}

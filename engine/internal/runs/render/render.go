// Package render turns results into the text that models and people read, in English or Chinese.
package render

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"triad/engine/api"
)

// Style is how one tool's results read.
type Style struct {
	markdown, chinese bool
}

// StyleOf picks Markdown for the tri_* tools and JSON for the rest. The language `auto` follows the task.
func StyleOf(tool, language, task string) Style {
	if tool == "tri_doctor" {
		task = "" // its title is only the names of models
	}
	return Style{
		markdown: !strings.HasPrefix(tool, "team_") && !strings.HasPrefix(tool, "agent_"),
		chinese:  language == "zh" || language != "en" && isChinese(withoutFileNames(task)),
	}
}

// withoutFileNames leaves out the words that end in an extension, unless the text has no others.
func withoutFileNames(text string) string {
	prose := slices.DeleteFunc(strings.Fields(text), func(word string) bool {
		extension := path.Ext(strings.TrimRightFunc(word,
			func(r rune) bool { return unicode.IsPunct(r) || unicode.IsSymbol(r) }))
		return extension != "" && !strings.ContainsFunc(extension, func(r rune) bool { return r > unicode.MaxASCII })
	})
	return cmp.Or(strings.Join(prose, " "), text)
}

// isChinese lets a few Han characters outweigh the identifiers among them, but not one quoted name,
// and tells Japanese by its kana.
func isChinese(text string) bool {
	han, other := 0, 0
	for _, r := range text {
		switch {
		case unicode.In(r, unicode.Hiragana, unicode.Katakana):
			return false
		case unicode.Is(unicode.Han, r):
			han++
		case unicode.IsLetter(r):
			other++
		}
	}
	return han > 0 && han*8 >= other
}

// say picks a phrase in the style's language.
func (s Style) say(english, chinese string) string {
	if s.chinese {
		return chinese
	}
	return english
}

// Count gives a number with its noun, as in "1 call" and "2 calls".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// JSON encodes a result without HTML escapes, which would only cost tokens.
func JSON(result any) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(result); err != nil {
		panic(err) // results hold only values that were read from JSON
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// ResultFile names the file that holds a whole result in this style.
func (s Style) ResultFile() string {
	if s.markdown {
		return "result.md"
	}
	return "result.json"
}

// Size is the larger of a result's two forms.
func (s Style) Size(result any) int {
	if !s.markdown {
		return len(JSON(result))
	}
	return max(len(JSON(result)), len(s.Text(result)))
}

// Text returns a result as text.
func (s Style) Text(result any) string {
	if !s.markdown {
		return JSON(result)
	}
	page := &page{Style: s}
	switch result := result.(type) {
	case api.Result:
		FactsOf(result).write(page)
	case api.RunList:
		page.runs(result)
	case api.Page:
		return filePage(result)
	case api.Refusal:
		page.line("error (%s): %s", result.Error.Kind, result.Error.Message)
		page.next(result.Next)
	case fmt.Stringer:
		page.line("%s", result)
	default:
		page.line("```yaml\n%s```", asYAML(result))
	}
	return strings.TrimSuffix(page.String(), "\n")
}

// asYAML goes by way of JSON, for its field names and their order.
func asYAML(result any) string {
	var document yaml.Node
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if yaml.Unmarshal([]byte(JSON(result)), &document) != nil || encoder.Encode(inBlocks(&document)) != nil {
		return JSON(result) + "\n" // JSON is YAML too
	}
	return out.String()
}

func inBlocks(node *yaml.Node) *yaml.Node {
	node.Style = 0
	for _, child := range node.Content {
		inBlocks(child)
	}
	return node
}

// filePage puts the way on before the text, so that the text runs to the very end, unchanged.
func filePage(p api.Page) string {
	next := "last page"
	if p.NextOffset != nil {
		next = fmt.Sprintf("nextOffset %d: call again with that offset", *p.NextOffset)
	}
	return fmt.Sprintf("run %s · %s\n\n%s", p.RunID, next, p.Text)
}

// page is a text being written.
type page struct {
	Style
	strings.Builder
}

func (p *page) line(format string, args ...any) {
	fmt.Fprintf(&p.Builder, format+"\n", args...)
}

// inline keeps a model's text on its own line, where it cannot pose as a heading or a status.
func inline(text string) string { return strings.Join(strings.Fields(text), " ") }

// cell keeps a text inside its table cell.
func cell(text string) string { return strings.ReplaceAll(inline(text), "|", `\|`) }

package web_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"triad/internal/yamldoc"
)

var rounds = flag.Int("rounds", 12, "how many random rounds of edits on the page and in the file to try")

const reviewCard = "pipeline:review"

// layer is what the file says of the review layer, by each field's path. An empty value is an absent field.
type layer map[string]string

var layerFields = []string{"label", "model", "models", "fallbackModelId", "gate.reworkTo", "gate.maxRounds"}

// inFile are the edits by hand. None has a value that the page's edits use, so each can be told from those.
var inFile = []layer{
	{"label": "Theirs"},
	{"fallbackModelId": "unpriced"},
	{"model": "unpriced", "models": ""},
	{"model": "", "models": "[strong, critic]"},
	{"gate.reworkTo": "", "gate.maxRounds": ""},
	{"gate.reworkTo": "draft", "gate.maxRounds": "3"},
}

// onPage are the edits in the form, as a field and its value. Those of one group would undo each other.
var onPage = [][][2]string{
	{{"label", "Mine"}},
	{{"fallbackModelId", "strong"}},
	{{"model", "strong"}, {"models", "[cheap]"}},
	{{"gate.maxRounds", "5"}, {"gate.reworkTo", "plan"}, {"gate.reworkTo", ""}},
}

func (w *world) writeLayer(l layer) {
	config, _, _ := strings.Cut(team, "  - {id: review")
	config += "  - id: review # by hand\n    kind: review\n"
	for _, path := range layerFields {
		if l[path] == "" {
			continue
		}
		if path == "gate.reworkTo" {
			config += "    gate:\n"
		}
		config += fmt.Sprintf("    %s: %s\n", strings.Replace(path, "gate.", "  ", 1), l[path])
	}
	w.configure(config)
}

func (w *world) readLayer() layer {
	doc, err := yamldoc.Parse([]byte(w.config()))
	w.must(err)
	l := layer{}
	for _, path := range layerFields {
		node := yamldoc.Items(yamldoc.Get(doc.Root, "layers"))[2]
		for name := range strings.SplitSeq(path, ".") {
			node = yamldoc.Get(node, name)
		}
		l[path] = yamldoc.Text(node)
		if path == "models" && node != nil {
			var ids []string
			for _, item := range yamldoc.Items(node) {
				ids = append(ids, yamldoc.Text(item))
			}
			l[path] = "[" + strings.Join(ids, ", ") + "]"
		}
	}
	return l
}

// typeIn makes an edit in the form, and reports whether the form has that field.
func (p *tab) typeIn(path, value string) bool {
	control, act := field(reviewCard, path), `e.value = `+encode(value)+`; e.dispatchEvent(new Event('input'))`
	if path == "models" {
		control, act = control+"[value=cheap]", "e.click()"
	}
	return evaluate[bool](p, `{ const e = `+element(control, "")+`; if (e) { `+act+` } Boolean(e) }`)
}

// editBoth mixes edits in the form with edits in the file, of which the page may or may not hear.
func (p *tab) editBoth(random *rand.Rand, base layer) (mine, theirs layer) {
	mine, theirs = layer{}, maps.Clone(base)
	for _, group := range random.Perm(len(onPage))[:1+random.IntN(2)] {
		edit := onPage[group][random.IntN(len(onPage[group]))]
		if p.typeIn(edit[0], edit[1]) {
			mine[edit[0]] = edit[1]
		}
		maps.Copy(theirs, inFile[random.IntN(len(inFile))])
		p.writeLayer(theirs)
		if random.IntN(2) == 0 {
			p.returnToWindow()
		}
	}
	return mine, theirs
}

func TestEditsOnThePageAndInTheFileAreKeptOrAskedAbout(t *testing.T) {
	t.Parallel()
	w := newWorld(t, team, agreeable)
	p := w.open("pipeline")
	base := layer{"model": "critic", "gate.reworkTo": "draft", "gate.maxRounds": "1"}
	random, asked := rand.New(rand.NewPCG(29, 2)), 0
	for round := range *rounds {
		w.writeLayer(base)
		p.returnToWindow()
		evaluate[chromedp.Void](p, `import('/settings/draft.js').then(({ forget, draftOf }) => {
			forget('`+reviewCard+`'); draftOf('`+reviewCard+`').open = true })`)
		mine, theirs := p.editBoth(random, base)
		file := w.config()
		evaluate[chromedp.Void](p, `document.querySelector('form').requestSubmit()`)
		p.see("dialog[open], .notice.good", "")
		if evaluate[bool](p, `Boolean(document.querySelector('dialog'))`) {
			asked++
			if w.config() != file {
				t.Fatalf("round %d: the file changed before the answer:\n%s", round, w.config())
			}
			p.answer("Go back")
			p.count(`[aria-busy="true"]`, 0)
			p.see(card(reviewCard)+".badge", "Unsaved")
			continue
		}
		saved := w.readLayer()
		for _, path := range layerFields {
			typed, edited := mine[path]
			if edited && saved[path] != typed || theirs[path] != base[path] && saved[path] != theirs[path] {
				t.Errorf("round %d lost %s without a question\npage: %v\nfile: %v\nsaved: %v", round, path, mine, theirs, saved)
			}
		}
		w.contains(w.config(), "# by hand")
	}
	if asked < *rounds/10 || asked > *rounds*3/4 {
		t.Errorf("%d of %d rounds asked; want some to ask and some to merge", asked, *rounds)
	}
}

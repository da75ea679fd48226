package fetch

import (
	"io"
	"net/url"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// readable turns HTML into text with Markdown's marks. It builds no tree, so that memory stays
// bounded whatever the nesting, and stops soon after maxTextBytes.
func readable(source io.Reader, base *url.URL) string {
	p := page{base: base}
	tokens := html.NewTokenizer(source)
	for p.out.Len() <= maxTextBytes && tokens.Next() != html.ErrorToken {
		switch token := tokens.Token(); {
		case p.hiddenDepth > 0:
			p.skip(token)
		case token.Type == html.TextToken:
			p.text(token.Data)
		case token.Type == html.StartTagToken, token.Type == html.SelfClosingTagToken:
			p.open(token)
		case token.Type == html.EndTagToken:
			p.close(token.DataAtom)
		}
	}
	p.close(atom.Pre) // the page may end inside one
	return p.out.String()
}

type page struct {
	out  strings.Builder
	base *url.URL

	// What is owed before the next word. An element without text leaves no mark.
	breaks int
	space  bool
	marks  string

	hidden      atom.Atom
	hiddenDepth int
	link        string
	inPre       bool
	pre         strings.Builder
}

func (p *page) skip(token html.Token) {
	switch {
	case token.DataAtom != p.hidden:
	case token.Type == html.StartTagToken:
		p.hiddenDepth++
	case token.Type == html.EndTagToken:
		p.hiddenDepth--
	}
}

func (p *page) text(text string) {
	if p.inPre {
		p.pre.WriteString(text)
		return
	}
	p.space = p.space || strings.TrimLeftFunc(text, unicode.IsSpace) != text
	for word := range strings.FieldsSeq(text) {
		p.write(word)
		p.space = true
	}
	p.space = strings.TrimRightFunc(text, unicode.IsSpace) != text
}

func (p *page) write(text string) {
	switch {
	case p.out.Len() == 0:
	case p.breaks > 0:
		p.out.WriteString("\n\n"[:p.breaks])
	case p.space:
		p.out.WriteByte(' ')
	}
	p.out.WriteString(p.marks + text)
	p.breaks, p.space, p.marks = 0, false, ""
}

// enclose ends an inline element, or takes its opening mark back if it held no text.
func (p *page) enclose(opening, closing string) {
	marks, empty := strings.CutSuffix(p.marks, opening)
	if p.marks = marks; !empty {
		p.out.WriteString(closing)
	}
}

func (p *page) open(token html.Token) {
	tag := token.DataAtom
	switch {
	case isHidden(tag):
		if token.Type == html.StartTagToken {
			p.hidden, p.hiddenDepth = tag, 1
		}
		return
	case p.inPre:
		if tag == atom.Br {
			p.pre.WriteByte('\n')
		}
		return
	}
	p.breaks = max(p.breaks, breaksAround(tag))
	switch tag {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		p.marks = strings.Repeat("#", int(token.Data[1]-'0')) + " "
	case atom.Li:
		p.marks = "- "
	case atom.Td, atom.Th:
		p.space = true
		p.write("|")
		p.space = true
	case atom.Pre:
		p.inPre = true
	case atom.Code:
		p.marks = strings.TrimSuffix(p.marks, "`") + "`"
	case atom.A:
		if p.link = p.resolve(attribute(token, "href")); p.link != "" {
			p.marks = strings.TrimSuffix(p.marks, "[") + "["
		}
	case atom.Img:
		p.text(" " + attribute(token, "alt") + " ")
	case atom.Base:
		if base, err := p.base.Parse(attribute(token, "href")); err == nil {
			p.base = base
		}
	}
}

func (p *page) close(tag atom.Atom) {
	switch {
	case p.inPre && tag != atom.Pre:
		return
	case p.inPre:
		p.writeCode()
	case tag == atom.Code:
		p.enclose("`", "`")
	case tag == atom.A && p.link != "":
		p.enclose("[", "]("+p.link+")")
		p.link = ""
	case tag == atom.Li, breaksAround(tag) == 2:
		p.marks = ""
	}
	p.breaks = max(p.breaks, breaksAround(tag))
}

func (p *page) writeCode() {
	code, fence := strings.Trim(p.pre.String(), "\n"), "```"
	for strings.Contains(code, fence) {
		fence += fence
	}
	p.marks = ""
	p.write(fence + "\n" + code + "\n" + fence)
	p.inPre = false
	p.pre.Reset()
}

// resolve returns a link that can be fetched, or nothing.
func (p *page) resolve(href string) string {
	target, err := p.base.Parse(href)
	if err != nil || href == "" || href[0] == '#' || target.Scheme != "http" && target.Scheme != "https" {
		return ""
	}
	target.User = nil
	return target.String()
}

func attribute(token html.Token, name string) string {
	for _, a := range token.Attr {
		if a.Key == name {
			return strings.TrimSpace(a.Val)
		}
	}
	return ""
}

func isHidden(tag atom.Atom) bool {
	switch tag {
	case atom.Script, atom.Style, atom.Noscript, atom.Template, atom.Svg, atom.Iframe, atom.Select:
		return true
	}
	return false
}

func breaksAround(tag atom.Atom) int {
	switch tag {
	case atom.Title, atom.P, atom.Pre, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6,
		atom.Ul, atom.Ol, atom.Dl, atom.Table, atom.Blockquote, atom.Hr:
		return 2
	case atom.Br, atom.Li, atom.Tr, atom.Dt, atom.Dd, atom.Div, atom.Section, atom.Article, atom.Main, atom.Nav,
		atom.Header, atom.Footer, atom.Aside, atom.Summary, atom.Details, atom.Figcaption, atom.Caption:
		return 1
	}
	return 0
}

package redact

import (
	"slices"
	"strings"
	"sync"
)

// form is a family of keys: a prefix, and then a body of letters, digits and the extra characters.
type form struct {
	prefixes string // separated by spaces
	extra    string
	min, max int // of the body
	// labelled says that the prefix is the key's name, and not a part of it.
	labelled bool
	// check is needed where ordinary text can hold the prefix. The prefix must then also start a word.
	check func(body string) bool
}

const longestBody = 4000

var forms = []form{
	{prefixes: "AKIA ASIA", min: 16, max: 16, check: hasNoLower},
	{prefixes: "ABSK", extra: "+/=", min: 109, max: 272, check: func(body string) bool { return body[:4] == "QmVk" }},
	{prefixes: "secret_access_key SECRET_ACCESS_KEY SecretAccessKey secretAccessKey aws_secret_key AWS_SECRET_KEY",
		extra: "+/", min: 40, max: 40, labelled: true},
	{prefixes: "AccountKey= SharedAccessKey=", extra: "+/=", min: 44, max: 88, labelled: true},
	{prefixes: "hooks.slack.com/services/ discord.com/api/webhooks/", extra: "/_-", min: 40, max: 120, labelled: true},
	{prefixes: "AIza", extra: "_-", min: 35, max: 35, check: func(string) bool { return true }},
	{prefixes: "LTAI", min: 12, max: 20, check: isMixed},
	{prefixes: "AKID", min: 32, max: 32, check: isMixed},
	{prefixes: "ghp_ gho_ ghu_ ghs_ ghr_ shpat_ shpca_ shppa_ shpss_ dop_v1_ doo_v1_ dor_v1_" +
		" lin_api_ rubygems_ sntryu_",
		min: 30, max: 255},
	{prefixes: "github_pat_ pypi-AgE sk-ant- sk-proj- sk-svcacct- sk-admin- sk-or-v1- xkeysib- ATATT3 AGE-SECRET-KEY-1",
		extra: "_-", min: 30, max: longestBody},
	{prefixes: "glpat- gldt- glrt- glptt- GOCSPX- dckr_pat_ sb_secret_ sq0atp- sq0csp- PMAK- glsa_ tskey- nvapi-",
		extra: "_-", min: 20, max: 300, check: hasUpperOrDigit},
	{prefixes: "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-", extra: "-", min: 20, max: 300, check: hasUpperOrDigit},
	{prefixes: "sk_live_ rk_live_ sk_test_ rk_test_ whsec_", min: 20, max: 255, check: hasUpperOrDigit},
	{prefixes: "sk-", extra: "_-", min: 20, max: 300, check: hasRandomPart},
	{prefixes: "hf_ npm_ gsk_ xai- pplx- r8_ ntn_ pul- sbp_ dapi tvly- dp.pt. dp.st.",
		min: 32, max: 100, check: isMixed},
	{prefixes: "ya29. hvs. hvb.", extra: "_-.", min: 60, max: longestBody, check: isMixed},
	{prefixes: "key-", min: 32, max: 32, check: isHex},
	{prefixes: ":AA", extra: "_-", min: 33, max: 33}, // a Telegram bot's, after its number
	{prefixes: "SG.", extra: "_-.", min: 66, max: 66, check: func(body string) bool { return body[22] == '.' }},
	{prefixes: "eyJ", extra: "_-.", min: 40, max: longestBody, check: isSignedToken},
}

type prefixed struct {
	prefix string
	*form
}

// formIndex finds the forms that may start at a place by its first three bytes.
type formIndex struct {
	pairs   [1 << 16]bool
	byStart map[string][]prefixed
}

var indexOfForms = sync.OnceValue(func() *formIndex {
	index := &formIndex{byStart: map[string][]prefixed{}}
	for i := range forms {
		for prefix := range strings.FieldsSeq(forms[i].prefixes) {
			index.pairs[int(prefix[0])<<8|int(prefix[1])] = true
			index.byStart[prefix[:3]] = append(index.byStart[prefix[:3]], prefixed{prefix, &forms[i]})
		}
	}
	return index
})

// HasKey reports whether a text holds a key of a well-known form.
func HasKey(text string) bool { return len(findForms(text)) > 0 }

func findForms(text string) []span {
	spans := slices.Concat(findKeyBlocks(text), findURLPasswords(text), findZhipuKeys(text))
	index := indexOfForms()
	for i := 0; i+3 <= len(text); i++ {
		if !index.pairs[int(text[i])<<8|int(text[i+1])] {
			continue
		}
		for _, candidate := range index.byStart[text[i:i+3]] {
			found, isKey := candidate.at(text, i)
			if isKey {
				spans = append(spans, found)
			}
			// Without passing over what is too long, a text of nothing but prefixes would be read many times.
			if isKey || found.end-i > len(candidate.prefix)+candidate.max && !candidate.labelled {
				i = found.end - 1
				break
			}
		}
	}
	return spans
}

func (p prefixed) at(text string, i int) (_ span, isKey bool) {
	if !strings.HasPrefix(text[i:], p.prefix) || p.check != nil && !startsWord(text, i) {
		return span{}, false
	}
	start := i + len(p.prefix)
	if p.labelled {
		near := text[start:min(start+24, len(text))]
		start += len(near) - len(strings.TrimLeft(near, " \t\"'\\:=>,]"))
		i = start
	}
	end := start
	for end-start <= p.max && (isAlnum(byteAt(text, end)) || strings.IndexByte(p.extra, byteAt(text, end)) >= 0) {
		end++
	}
	body := strings.TrimRight(text[start:end], ".") // a sentence may end after it
	fits := p.min <= len(body) && len(body) <= p.max && !isPlaceholder(body) && (p.check == nil || p.check(body))
	return span{i, start + len(body)}, fits
}

func isPlaceholder(body string) bool { return strings.Trim(body, "xX0_-/") == "" }
func hasNoLower(body string) bool    { return body == strings.ToUpper(body) }

func isHex(body string) bool { return strings.Trim(body, "0123456789abcdef") == "" }

func hasUpperOrDigit(body string) bool {
	return body != strings.ToLower(body) || strings.ContainsAny(body, "0123456789")
}

// isMixed tells random characters from words, in camel case too.
func isMixed(body string) bool {
	marked := 0
	for _, c := range []byte(body) {
		if isUpper(c) || isDigit(c) {
			marked++
		}
	}
	return 4*marked > len(body)
}

func hasRandomPart(body string) bool {
	parts := strings.FieldsFunc(body, func(r rune) bool { return r == '-' || r == '_' })
	return slices.ContainsFunc(parts, func(part string) bool { return len(part) >= 16 && isMixed(part) })
}

// isSignedToken recognises a JWT.
func isSignedToken(body string) bool {
	parts := strings.Split(body, ".")
	return len(parts) == 3 && strings.HasPrefix(parts[1], "ey") && len(parts[2]) >= 16
}

// findZhipuKeys finds the one form without a prefix: 32 hex digits, a dot, and 16 random characters.
func findZhipuKeys(text string) (spans []span) {
	const idBytes, secretBytes = 32, 16
	for dot := idBytes; dot+secretBytes < len(text); dot++ {
		if text[dot] != '.' {
			continue
		}
		start, end := dot-idBytes, dot+1+secretBytes
		if isAlnum(byteAt(text, end)) || !startsWord(text, start) || !isHex(text[start:dot]) {
			continue
		}
		secret := text[dot+1 : end]
		if base64Run(secret, 0) == secretBytes && isMixed(secret) && !isHex(secret) {
			spans = append(spans, span{start, end})
		}
	}
	return spans
}

// findURLPasswords finds the password in postgres://app:password@host, unless it is a word or a variable.
func findURLPasswords(text string) (spans []span) {
	for from := 0; ; {
		at := strings.Index(text[from:], "://")
		if at < 0 {
			return spans
		}
		from += at + len("://")
		authority := text[from:min(from+300, len(text))]
		end := strings.IndexAny(authority, "@/ \t\r\n\"'`<>[]{}()$\\,")
		if end < 0 || authority[end] != '@' {
			continue
		}
		user, password, _ := strings.Cut(authority[:end], ":")
		if isRandom(password) {
			spans = append(spans, span{from + len(user) + 1, from + end})
		}
	}
}

// isRandom tells a password from a word, a number, a sentence and a variable.
func isRandom(value string) bool {
	return len(value) >= minValueLength && strings.ContainsAny(value, "0123456789") &&
		strings.ToLower(value) != strings.ToUpper(value) && !strings.ContainsAny(value, " {}<>")
}

// A private key's lines are no further apart than maxGap bytes, whatever quotes, headers or line
// numbers lie between them, and all but the last have minLine.
const maxGap, minLine, maxBlock = 200, 16, 16 << 10

// findKeyBlocks finds each line of a private key. It looks from either end, since a diff or clipped
// output may show only one.
func findKeyBlocks(text string) (spans []span) {
	const dashes, label = "-----", "PRIVATE KEY"
	for from := 0; ; {
		at := strings.Index(text[from:], label)
		if at < 0 {
			return spans
		}
		at += from
		from = at + len(label)
		rest, closed := strings.CutPrefix(strings.TrimPrefix(text[from:], " BLOCK"), dashes)
		before := text[max(at-30, 0):at]
		opening := strings.LastIndex(before, dashes)
		switch {
		case !closed || opening < 0:
		case strings.HasPrefix(before[opening:], dashes+"BEGIN"):
			start := len(text) - len(rest)
			body, _, _ := strings.Cut(rest[:min(len(rest), maxBlock)], dashes)
			spans = append(spans, linesAfter(text, start, base64Runs(text, start, start+len(body)))...)
		case strings.HasPrefix(before[opening:], dashes+"END"):
			end := at - len(before) + opening
			start := max(end-maxBlock, 0)
			start += strings.LastIndex(text[start:end], dashes) + 1
			spans = append(spans, linesBefore(text, end, base64Runs(text, start, end))...)
		}
	}
}

func (s span) isKeyLine(text string) bool {
	return s.end-s.start >= minLine && isMixed(text[s.start:s.end])
}

func linesAfter(text string, reached int, runs []span) (lines []span) {
	for _, run := range runs {
		if run.start-reached <= maxGap && run.isKeyLine(text) {
			lines = append(lines, run)
			reached = run.end
		}
	}
	return lines
}

func linesBefore(text string, reached int, runs []span) (lines []span) {
	for i, run := range slices.Backward(runs) {
		isShortLast := i > 0 && i == len(runs)-1 && runs[i-1].end-runs[i-1].start >= 60 && runs[i-1].isKeyLine(text)
		if reached-run.end <= maxGap && (isShortLast || run.isKeyLine(text)) {
			lines = append(lines, run)
			reached = run.start
		}
	}
	return lines
}

// base64Runs leaves out line numbers, a diff's plus sign, and the letter of an escape such as \n.
func base64Runs(text string, from, to int) (runs []span) {
	for i := from; i < to; i++ {
		if text[i] == '+' || byteAt(text, i-1) == '\\' {
			continue
		}
		end := base64Run(text[:to], i)
		if strings.Trim(text[i:end], "0123456789") != "" {
			runs = append(runs, span{i, end})
		}
		i = end
	}
	return runs
}

// base64Run returns where the base64 that starts at i ends. JSON may escape its slashes.
func base64Run(text string, i int) int {
	for ; i < len(text); i++ {
		c := text[i]
		if !isAlnum(c) && c != '+' && c != '/' && c != '=' && (c != '\\' || byteAt(text, i+1) != '/') {
			break
		}
	}
	return i
}

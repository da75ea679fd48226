package fetch

import (
	"bytes"
	"context"
	"io"
	"mime"
	"net/http"
	"strings"

	"golang.org/x/net/html/charset"

	"triad/engine/internal/fault"
)

const (
	maxPageBytes = 8 << 20
	// maxTextBytes is small because the text is paid for again on each of an agent's turns.
	maxTextBytes = 100 << 10
	cutNotice    = "\n\n[The page goes on, but is cut off here.]"
)

// Text downloads a page. HTML comes back as readable text with its links and code; other text comes as it is.
// A long page is cut, and then ends with a line that says so.
func (c *Client) Text(ctx context.Context, address string) (string, error) {
	got, err := c.get(ctx, address, "text/markdown, text/html;q=0.9, */*;q=0.5", maxPageBytes)
	if err != nil || len(got.body) == 0 {
		return "", err
	}
	text, err := got.text()
	if err != nil {
		return "", err
	}
	if got.cut || len(text) > maxTextBytes {
		text = text[:min(len(text), maxTextBytes)] + cutNotice
	}
	return strings.ToValidUTF8(strings.TrimPrefix(text, "\ufeff"), "\ufffd"), nil
}

func (d download) text() (string, error) {
	sniffed := http.DetectContentType(d.body)
	mediaType, parameters, _ := mime.ParseMediaType(d.contentType) // a broken header is as good as none
	isHTML := strings.Contains(mediaType, "html") || mediaType == "" && strings.HasPrefix(sniffed, "text/html")
	if !isHTML && !strings.HasPrefix(mediaType, "text/") && !strings.HasPrefix(sniffed, "text/") {
		return "", fault.New(fault.Argument, "%.200q holds %s, not text; fetch a web page or a text file", d.url.Redacted(), sniffed)
	}
	if !isHTML && parameters["charset"] == "" {
		return string(d.body), nil
	}
	decoded, err := charset.NewReader(bytes.NewReader(d.body), d.contentType)
	if err != nil {
		return "", err
	}
	if isHTML {
		return readable(decoded, d.url), nil
	}
	text, err := io.ReadAll(io.LimitReader(decoded, maxTextBytes+1))
	return string(text), err
}

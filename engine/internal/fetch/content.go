package fetch

import (
	"bytes"
	"context"
	"encoding/base64"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"triad/adapters"
	"triad/engine/internal/fault"
)

const (
	maxPageBytes = 8 << 20
	// maxTextBytes is small because the text is paid for again on each of an agent's turns.
	maxTextBytes = 100 << 10
	cutNotice    = "\n\n[The page goes on, but is cut off here.]"
)

// Text downloads a page. HTML comes back as Markdown; other text comes as it is.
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
		return "", fault.New(fault.Argument, "%.200q holds %s, not text; fetch a web page or a text file",
			d.url.Redacted(), sniffed)
	}
	if !isHTML && parameters["charset"] == "" {
		return string(d.body), nil
	}
	decoded, err := charset.NewReader(bytes.NewReader(d.body), d.contentType)
	if err != nil {
		return "", err
	}
	if isHTML {
		return markdown(decoded, *d.url)
	}
	text, err := io.ReadAll(io.LimitReader(decoded, maxTextBytes+1))
	return string(text), err
}

// markdown converts a page, with its links made absolute.
func markdown(page io.Reader, address url.URL) (string, error) {
	links := commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip)
	c := converter.NewConverter(
		converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(links)),
		converter.WithEscapeMode(converter.EscapeModeDisabled),
	)
	for _, tag := range []string{"svg", "template", "select", "img"} { // an image's address may be megabytes of data
		c.Register.TagType(tag, converter.TagTypeRemove, converter.PriorityEarly)
	}
	// The library's own tables grow with whatever colspan a page claims.
	c.Register.TagType("tr", converter.TagTypeBlock, converter.PriorityEarly)
	c.Register.Renderer(func(_ converter.Context, w converter.Writer, node *html.Node) converter.RenderStatus {
		if node.Type == html.ElementNode && (node.Data == "td" || node.Data == "th") {
			_, _ = w.WriteString(" | ") // it writes to memory
		}
		return converter.RenderTryNext
	}, converter.PriorityEarly)
	address.User = nil
	text, err := c.ConvertReader(page, converter.WithDomain(address.String()))
	if err != nil {
		return "", fault.New(fault.Argument, "cannot read the HTML of %.200q: %w; try another page", &address, err)
	}
	return string(text), nil
}

// MaxImageBytes is the size of the largest image.
const MaxImageBytes = 20 << 20

// Image downloads a picture, or decodes it from a data: URL.
func (c *Client) Image(ctx context.Context, address string) (adapters.Image, error) {
	if isDataURL(address) {
		return dataImage(address)
	}
	got, err := c.get(ctx, address, "image/png, image/jpeg, image/gif, image/webp", MaxImageBytes+1)
	if err != nil {
		return adapters.Image{}, err
	}
	return ImageOf(got.body)
}

// ImageOf tells a picture's type by its content, since names and headers are often wrong.
func ImageOf(data []byte) (adapters.Image, error) {
	if len(data) > MaxImageBytes {
		return adapters.Image{}, fault.New(fault.Limit,
			"the image is larger than %d MiB; scale it down or crop it", MaxImageBytes>>20)
	}
	switch mediaType := http.DetectContentType(data); mediaType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return adapters.Image{MediaType: mediaType, Data: data}, nil
	default:
		return adapters.Image{}, fault.New(fault.Argument,
			"the content is %s, not an image that models take; give a PNG, JPEG, GIF or WebP", mediaType)
	}
}

func isDataURL(address string) bool {
	scheme, _, _ := strings.Cut(strings.TrimSpace(address), ":")
	return strings.EqualFold(scheme, "data")
}

func dataImage(address string) (adapters.Image, error) {
	header, payload, _ := strings.Cut(strings.TrimSpace(address), ",")
	decoder := base64.NewDecoder(base64.RawStdEncoding, strings.NewReader(strings.TrimRight(payload, "=\r\n")))
	data, err := io.ReadAll(io.LimitReader(decoder, MaxImageBytes+1))
	if err != nil || !strings.HasSuffix(strings.ToLower(header), ";base64") {
		return adapters.Image{}, fault.New(fault.Argument,
			"the data: URL does not hold valid base64; write it as data:image/png;base64,…")
	}
	return ImageOf(data)
}

package fetch

import (
	"context"
	"encoding/base64"
	"io"
	"net/http"
	"strings"

	"triad/adapters"
	"triad/engine/internal/fault"
)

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
		return adapters.Image{}, fault.New(fault.Limit, "the image is larger than %d MiB; scale it down or crop it", MaxImageBytes>>20)
	}
	switch mediaType := http.DetectContentType(data); mediaType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return adapters.Image{MediaType: mediaType, Data: data}, nil
	default:
		return adapters.Image{}, fault.New(fault.Argument, "the content is %s, not an image that models take; give a PNG, JPEG, GIF or WebP", mediaType)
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
		return adapters.Image{}, fault.New(fault.Argument, "the data: URL does not hold valid base64; write it as data:image/png;base64,…")
	}
	return ImageOf(data)
}

package orchestrate

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"triad/adapters"
	"triad/engine/api"
	"triad/engine/internal/fault"
	"triad/engine/internal/fetch"
	"triad/engine/internal/project/workspace"
	"triad/engine/internal/runs/run"
)

// maxImageTotal is past what any vendor takes in one request.
const maxImageTotal = 3 * fetch.MaxImageBytes

// VisionInputs are what the visioner is shown.
type VisionInputs struct {
	Pictures []Picture `json:"Pictures"`
	Notes    []string  `json:"Notes"`
}

// Picture is an image that has been read or, without Image, a URL still to be fetched.
type Picture struct {
	Name  string          `json:"Name"`
	Image *adapters.Image `json:"Image"`
}

func hasScheme(input string, schemes ...string) bool {
	scheme, _, _ := strings.Cut(input, ":")
	return slices.Contains(schemes, strings.ToLower(scheme)) && !strings.ContainsAny(input, " \n")
}

var imageExtensions = []string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".svg", ".heic", ".tif", ".tiff"}

func isImagePath(input string) bool {
	input = strings.TrimSpace(input)
	hasExtension := slices.Contains(imageExtensions, strings.ToLower(path.Ext(input)))
	looksLikePath := strings.Contains(input, "/") && !strings.ContainsAny(input, " \n")
	return !hasScheme(input, "http", "https", "data") && (hasExtension || looksLikePath)
}

// readVisionInputs sorts the inputs into files, data URLs, URLs and notes, and reads what is at hand.
func readVisionInputs(setup run.Setup, args *api.OrchestrateArgs, fetcher *fetch.Client) (VisionInputs, error) {
	var shown VisionInputs
	total := 0
	inputs := args.VisionInputs
	if len(inputs) == 0 {
		inputs = args.VisionTargets // a target may be the image itself
	}
	for _, input := range inputs {
		input = strings.TrimSpace(input)
		picture, isPicture, err := pictureOf(setup, input, fetcher)
		if err != nil {
			const example = `"visionInputs":["screens/login.png","a note on what to look for"]`
			return shown, refuse(example, "visionInputs: %v", err)
		}
		if !isPicture {
			shown.Notes = append(shown.Notes, input)
			continue
		}
		shown.Pictures = append(shown.Pictures, picture)
		if picture.Image != nil {
			total += len(picture.Image.Data)
		}
		if total > maxImageTotal {
			return shown, tooManyImages()
		}
	}
	return shown, nil
}

func tooManyImages() error {
	return fault.New(fault.Limit,
		"the images are past the limit of %d MiB together; send fewer, or smaller ones", maxImageTotal>>20)
}

func pictureOf(setup run.Setup, input string, fetcher *fetch.Client) (picture Picture, isPicture bool, err error) {
	var image adapters.Image
	switch {
	case hasScheme(input, "http", "https"):
		return Picture{Name: input}, true, fetcher.Check(input)
	case hasScheme(input, "data"):
		image, err = fetcher.Image(context.Background(), input) // needs no network
		return Picture{"an inline image", &image}, true, err
	case !isImagePath(input):
		return picture, false, nil
	}
	data, err := setup.Workspace.View(nil, workspace.Writable{}).Bytes(input, fetch.MaxImageBytes)
	if fault.KindOf(err) == fault.NotFound && strings.Count(input, " ") > 2 {
		return picture, false, nil // a sentence that ends in a file's name
	}
	if err == nil {
		image, err = fetch.ImageOf(data)
		if err != nil {
			err = fmt.Errorf("%s: %w", input, err)
		}
	}
	return Picture{input, &image}, true, err
}

// placeholders are as many images as the visioner will get, to ask whether its model takes any.
func (v VisionInputs) placeholders() []adapters.Image { return make([]adapters.Image, len(v.Pictures)) }

// images fetches what is still missing, once for the whole run.
func (v VisionInputs) images(ctx context.Context, scope run.Scope, fetcher *fetch.Client) ([]adapters.Image, error) {
	var images []adapters.Image
	total := 0
	for i, picture := range v.Pictures {
		image := picture.Image
		if image == nil {
			fetched, err := run.Once(scope.At("image", i), func() (adapters.Image, error) {
				return fetcher.Image(ctx, picture.Name)
			})
			if err != nil {
				return nil, err
			}
			image = &fetched
		}
		total += len(image.Data)
		if total > maxImageTotal {
			return nil, tooManyImages()
		}
		images = append(images, *image)
	}
	return images, nil
}

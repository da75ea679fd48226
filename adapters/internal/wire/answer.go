package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"unicode"

	"triad/adapters"
	"triad/adapters/internal/classify"
	"triad/adapters/internal/sse"
)

// maxRefusal is as much of an error body as is read.
const maxRefusal = 1 << 20

// answer is an HTTP response whose body is still to be read.
type answer struct {
	response *http.Response
	body     *bufio.Reader
	sent     []byte
	broken   func(error) *adapters.Error
	// progressed is called when content has arrived.
	progressed func()
}

func (a answer) failure(body []byte) *adapters.Error {
	arrived := classify.Answer{Status: a.response.StatusCode, Header: a.response.Header, Body: body, Sent: a.sent}
	return classify.Failure(arrived)
}

func (a answer) refusal() *adapters.Error {
	if location, err := a.response.Location(); err == nil && a.response.StatusCode < http.StatusBadRequest {
		failure := refuse(adapters.BadRequest,
			"the redirect to %s was not followed; if you trust it, change the endpoint's baseUrl", shown(location))
		failure.Status = a.response.StatusCode
		return failure
	}
	// The status tells enough even where the body breaks off.
	body, _ := io.ReadAll(io.LimitReader(a.body, maxRefusal))
	return a.failure(body)
}

// first returns the first character that matters. It tells the format, since relays mislabel theirs.
func (a answer) first() (rune, *adapters.Error) {
	for {
		r, _, err := a.body.ReadRune()
		switch {
		case errors.Is(err, io.EOF):
			return 0, endedEarly()
		case err != nil:
			return 0, a.broken(err)
		case !unicode.IsSpace(r) && r != '\uFEFF':
			_ = a.body.UnreadRune() // cannot fail right after ReadRune
			return r, nil
		}
	}
}

// whole reads a body that is neither empty nor a web page.
func (a answer) whole() ([]byte, *adapters.Error) {
	first, failure := a.first()
	if failure != nil {
		return nil, failure
	}
	if first == '<' {
		return nil, a.refusal()
	}
	body, err := io.ReadAll(a.body)
	if err != nil {
		return nil, a.broken(err)
	}
	return body, nil
}

// stream feeds a reader with events, or with the JSON of a relay that does not stream.
func (a answer) stream(reader Reader) *adapters.Error {
	first, failure := a.first()
	if failure != nil {
		return failure
	}
	if first == '<' || first == '{' || first == '[' {
		return a.unstreamed(reader)
	}
	events := sse.NewReader(a.body)
	for {
		event, err := events.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return a.broken(err)
		}
		last, failure := a.feed(reader, event)
		if last || failure != nil {
			return failure
		}
	}
}

func (a answer) unstreamed(reader Reader) *adapters.Error {
	body, failure := a.whole()
	if failure != nil {
		return failure
	}
	frames := []json.RawMessage{body}
	if body[0] == '[' {
		if err := json.Unmarshal(body, &frames); err != nil {
			return endedEarly()
		}
	}
	for _, frame := range frames {
		last, failure := a.feed(reader, sse.Event{Data: frame})
		if last || failure != nil {
			return failure
		}
	}
	if turn := reader.Turn(); turn.Complete || turn.started() {
		return nil
	}
	// JSON that is no reply is an error in an envelope of the relay's own.
	failure = a.failure(body)
	if failure.Kind == adapters.Unavailable {
		failure.Message = "the body holds no reply; check the endpoint's protocol and baseUrl: " + failure.Message
	}
	return failure
}

// Done is the frame that ends an OpenAI chat stream. It is the only one that is not a JSON object.
const Done = "[DONE]"

// feed lets the reader see a frame before its error counts, since usage may come beside one.
func (a answer) feed(reader Reader, event sse.Event) (last bool, failure *adapters.Error) {
	frame := bytes.TrimSpace(event.Data)
	var err error
	if bytes.HasPrefix(frame, []byte("{")) || string(frame) == Done {
		before := reader.Content()
		last, err = reader.Read(frame)
		if reader.Content() > before {
			a.progressed()
		}
	}
	_, cut := errors.AsType[*json.SyntaxError](err)
	switch {
	case event.Name == "error" || classify.HoldsError(frame):
		return true, a.failure(frame)
	case cut:
		return true, endedEarly()
	case err != nil:
		return true, failed(adapters.BadReply, "the reply cannot be read; check the endpoint's protocol: %v", err)
	}
	return last, nil
}

func endedEarly() *adapters.Error {
	return transient(adapters.Unavailable, "the reply broke off before its end")
}

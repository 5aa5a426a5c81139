package providertest

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/reins/reins/provider"
)

// writer is what the chat and Responses servers share.
type writer struct {
	w         http.ResponseWriter
	streaming bool // the first event has gone out
}

func readBody[T any](r *http.Request, into *T) error {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		return errors.New("the content type is not application/json")
	}
	return decodeStrictly(body, into)
}

func decodeStrictly[T any](data []byte, into *T) error {
	if !utf8.Valid(data) || !json.Valid(data) {
		return errors.New("invalid JSON")
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func readImage(url string) (provider.Image, error) {
	mediaType, encoded, inline := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,")
	if !inline {
		return provider.Image{URL: url}, nil
	}
	data, err := base64.StdEncoding.DecodeString(encoded)
	return provider.Image{Data: data, MediaType: mediaType}, err
}

// event sends data, under a name if there is one.
func (c *writer) event(name string, data []byte) {
	if !c.streaming {
		c.streaming = true
		c.w.Header().Set("Content-Type", "text/event-stream")
	}
	if name != "" {
		_, _ = fmt.Fprintf(c.w, "event: %s\n", name)
	}
	_, _ = fmt.Fprintf(c.w, "data: %s\n\n", data)
	_ = http.NewResponseController(c.w).Flush()
}

func (c *writer) send(status int, body []byte) {
	c.w.Header().Set("Content-Type", "application/json")
	c.w.WriteHeader(status)
	_, _ = c.w.Write(body)
}

var errorForms = map[error]struct {
	status int
	code   string
}{
	provider.ErrContextOverflow: {http.StatusBadRequest, "context_length_exceeded"},
	provider.ErrRateLimited:     {http.StatusTooManyRequests, "rate_limit_exceeded"},
	provider.ErrUnauthorized:    {http.StatusUnauthorized, "invalid_api_key"},
	provider.ErrRetired:         {http.StatusGone, ""},
	provider.ErrRejected:        {http.StatusBadRequest, ""},
}

func asFailure(err error) *provider.Error {
	if failed, ok := errors.AsType[*provider.Error](err); ok {
		return failed
	}
	return &provider.Error{Message: err.Error()}
}

func rejected(err error) *provider.Error {
	return &provider.Error{Kind: provider.ErrRejected, Message: err.Error()}
}

const stockRefusal = "I can't help with that."

func (c *writer) sendError(failed *provider.Error) {
	form, message := errorForms[failed.Kind], failed.Message
	if o := failed.Overflow; o.Window > 0 && message == "" {
		message = fmt.Sprintf("This model's maximum context length is %d tokens. However, you requested %d tokens (%d in the messages, %d in the completion).",
			o.Window, o.Input+o.Output, o.Input, o.Output)
	}
	body := fmt.Appendf(nil, `{"error":{"message":%s,"code":%s,"param":%s}}`, quote(message), quote(cmp.Or(failed.Code, form.code)), quote(failed.Param))
	if c.streaming {
		c.event("", body)
		return
	}
	if failed.RetryAfter > 0 {
		c.w.Header().Set("Retry-After-Ms", strconv.FormatInt(failed.RetryAfter.Milliseconds(), 10))
	}
	c.send(cmp.Or(failed.Status, form.status, http.StatusInternalServerError), body)
}

func quote(s string) json.RawMessage {
	quoted, _ := json.Marshal(s)
	return quoted
}

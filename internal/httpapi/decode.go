package httpapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	json "github.com/goccy/go-json"

	"github.com/reins/reins/internal/sse"
	"github.com/reins/reins/internal/text"
)

// Decode reads JSON from c's server. Its error quotes the start of what could not be read.
func Decode[T any](c *Client, data []byte, into *T) error {
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s, in: %s", c.Quote(err.Error()), text.Excerpt(c.Quote(string(data)), 200))
	}
	return nil
}

// DecodeObject is [Decode] for a successful response, which may yet hold an error.
func DecodeObject[T any](c *Client, data []byte, into *T) error {
	var envelope struct {
		Error *json.RawMessage `json:"error"`
	}
	if Decode(c, data, &envelope) == nil && envelope.Error != nil {
		return c.Failure(0, data)
	}
	return Decode(c, data, into)
}

// ReceiveObject is [Receive] for a reply that is one JSON object.
func ReceiveObject[T any](ctx context.Context, c *Client, resp *http.Response, into *T) error {
	return Receive(ctx, resp, object[T]{c, into})
}

type object[T any] struct {
	client *Client
	into   *T
}

func (o object[T]) Whole(data []byte) error { return DecodeObject(o.client, data, o.into) }

func (object[T]) Event(sse.Event) (bool, error) { return true, errors.New("it is not a JSON object") }

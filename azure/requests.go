package azure

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/text"
)

// route returns the path of a thread, or of one of its runs.
func route(ids ...string) (path string, _ error) {
	for i, id := range ids {
		if id = text.Trim(id); !text.IsName(id, 256) {
			return "", fmt.Errorf("azure: %q is not the id of a thread or run", text.Excerpt(id, 60))
		}
		path += [...]string{"threads/", "/runs/"}[i] + id
	}
	return path, nil
}

type page[T any] struct {
	Data    []T  `json:"data"`
	HasMore bool `json:"has_more"`
}

// get also returns the pause that the server asks for before the next poll.
func get[T any](ctx context.Context, t *Threads, path string, query url.Values, into *T) (time.Duration, error) {
	resp, err := t.api.At(path).Get(ctx, query) //nolint:bodyclose // Receive closes it
	if err != nil {
		return 0, t.advise(err)
	}
	pause, _ := strconv.Atoi(resp.Header.Get("Openai-Poll-After-Ms"))
	return time.Duration(pause) * time.Millisecond, t.advise(httpapi.ReceiveObject(ctx, t.api, resp, into))
}

func send[Body any](ctx context.Context, api *httpapi.Client, path string, body Body) (*http.Response, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, fmt.Errorf("azure: %w", err)
	}
	return api.At(path).Post(ctx, &httpapi.Body{Bytes: encoded})
}

func post[Body, T any](ctx context.Context, t *Threads, api *httpapi.Client, path string, body Body, into *T) error {
	resp, err := send(ctx, api, path, body) //nolint:bodyclose // Receive closes it
	if err == nil {
		err = httpapi.ReceiveObject(ctx, api, resp, into)
	}
	return t.advise(err)
}

// create is post for a request that must not take effect twice.
func create[Body, T any](ctx context.Context, t *Threads, path string, body Body, into *T) error {
	for retries := 0; ; retries++ {
		if err := post(ctx, t, t.once, path, body, into); !httpapi.NeverArrived(err) || !httpapi.Backoff(ctx, retries, err) {
			return err
		}
	}
}

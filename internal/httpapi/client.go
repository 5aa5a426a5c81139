// Package httpapi sends ready-made JSON to a model server through openai-go, and
// turns every failure into a [provider.Error].
package httpapi

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/reins/reins/provider"
)

const maxErrorBody = 64 << 10

// Client talks to one server.
type Client struct {
	signer
	sdk   openai.Client
	base  url.URL // ends in a slash
	llama *atomic.Bool
}

// New returns a client for paths under base. The credential and httpClient may be unset.
func New(base *url.URL, credential Credential, httpClient *http.Client) *Client {
	c := &Client{signer: credential.signer(base.Query()), base: *base, llama: new(atomic.Bool)}
	c.base.Path, c.base.RawPath = strings.TrimRight(base.Path, "/")+"/", strings.TrimRight(base.EscapedPath(), "/")+"/"
	// A literal, because openai.NewClient reads OPENAI_* variables. The SDK keeps redirects on base's origin.
	c.sdk = openai.Client{Options: []option.RequestOption{
		option.WithBaseURL((&url.URL{Scheme: base.Scheme, Host: base.Host}).String()),
		option.WithMiddleware(attempt),
		option.WithHTTPClient(cmp.Or(httpClient, DefaultClient)),
		option.WithMaxRetryDelay(maxWait),
	}}
	return c
}

// IsLlamaCPP reports whether a response has named that as its server.
func (c *Client) IsLlamaCPP() bool { return c.llama.Load() }

// Once returns a client that sends each request once.
func (c *Client) Once() *Client { return c.with(option.WithMaxRetries(0)) }

// WithHeader returns a client that adds a header to each request.
func (c *Client) WithHeader(name, value string) *Client {
	return c.with(option.WithHeader(name, value))
}

func (c *Client) with(o option.RequestOption) *Client {
	changed := *c
	changed.sdk.Options = append(slices.Clip(c.sdk.Options), o)
	return &changed
}

// Unreachable describes an error from an HTTP client.
func Unreachable(err error) *provider.Error {
	failed := &provider.Error{Kind: provider.ErrUnavailable, Cause: err}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		failed.Cause = wrapped.Err // the URL's query may hold a secret
	}
	if strings.Contains(err.Error(), "origin must match") { // the SDK has no type for it
		failed.Kind, failed.Cause = provider.ErrRejected, nil
		failed.Message, failed.Advice = "it redirected to another host, which is not followed", "set the base URL to that host if you trust it"
	}
	return failed
}

// ReadFailure consumes a failed response.
func (c *Client) ReadFailure(resp *http.Response) *provider.Error {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBody)) // the status says enough without it
	_ = resp.Body.Close()
	resp.Body = http.NoBody

	failed := c.Failure(resp.StatusCode, body)
	failed.RetryAfter = cmp.Or(retryAfter(resp.Header), failed.RetryAfter)
	failed.RequestID = c.Quote(cmp.Or(resp.Header.Get("Apim-Request-Id"), resp.Header.Get("X-Request-Id")))
	return failed
}

// refusal reads a failed response, and tells the SDK when a retry is of no use.
func (c *Client) refusal(ctx context.Context, resp *http.Response) *provider.Error {
	failed := c.ReadFailure(resp)
	if !passing(ctx, failed) {
		resp.Header = http.Header{"X-Should-Retry": {"false"}}
	}
	return failed
}

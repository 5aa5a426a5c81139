// Package httpapi sends ready-made JSON to a model server through openai-go, and
// turns every failure into a [provider.Error].
package httpapi

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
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
	query string
	llama *atomic.Bool
}

// New returns a client for paths under base. The credential and httpClient may be unset.
func New(base *url.URL, credential Credential, httpClient *http.Client) *Client {
	c := &Client{signer: credential.signer(base.Query()), llama: new(atomic.Bool)}
	root := *base
	c.query, root.RawQuery = root.RawQuery, ""
	// A literal, because openai.NewClient reads OPENAI_* variables. The SDK keeps redirects on base's origin.
	c.sdk = openai.Client{Options: []option.RequestOption{
		option.WithBaseURL(strings.TrimRight(root.String(), "/") + "/"),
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

// Post sends body and returns a successful response, which the caller closes. A
// failure that may pass is tried twice more.
func (c *Client) Post(ctx context.Context, path string, body *Body) (*http.Response, error) {
	body.seal()
	return c.send(ctx, http.MethodPost, path, c.query, body)
}

// Get is [Client.Post] with a query in place of a body.
func (c *Client) Get(ctx context.Context, path string, query url.Values) (*http.Response, error) {
	return c.send(ctx, http.MethodGet, path, strings.Trim(c.query+"&"+query.Encode(), "&"), nil)
}

func (c *Client) send(ctx context.Context, method, path, query string, body *Body) (*http.Response, error) {
	header, secret, err := c.header(ctx)
	if err != nil {
		return nil, err
	}
	r := &request{client: c, query: query, header: header, secret: secret, body: body}
	err = c.sdk.Execute(ctx, method, path, nil, &r.resp, option.WithMiddleware(r.attempt))
	switch {
	case r.failed != nil:
		r.failed.Cause = ctx.Err()
		return nil, r.failed
	case err == nil:
		return r.resp, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	default:
		return nil, Unreachable(err)
	}
}

// request is what the SDK's attempts at one request share.
type request struct {
	client                *Client
	query, header, secret string
	body                  *Body

	resp   *http.Response
	failed *provider.Error // the last refusal, which the SDK would lose or misread
}

func (r *request) attempt(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	// The SDK's own headers describe this machine, and net/http would copy them again.
	maps.DeleteFunc(req.Header, func(name string, _ []string) bool { return strings.HasPrefix(name, "X-Stainless-") })
	if req.URL.RawQuery = r.query; r.header != "" {
		req.Header.Set(r.header, r.secret)
	}
	if r.body != nil {
		req.Header.Set("Content-Type", "application/json")
		req.ContentLength, req.GetBody = int64(len(r.body.Bytes)), r.body.open
		req.Body, _ = r.body.open()
	}
	resp, err := next(req)
	if err == nil && resp.Header.Get("Server") == "llama.cpp" {
		r.client.llama.Store(true)
	}
	if ctx := req.Context(); err == nil && resp.StatusCode >= 300 {
		r.failed = r.client.refusal(ctx, resp)
	} else if ctx.Err() == nil {
		r.failed = nil
	}
	return resp, err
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

// Package httpapi posts ready-made JSON to a model server through openai-go, and
// turns every failure into a [provider.Error].
package httpapi

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/reins/reins/provider"
)

const (
	maxErrorBody = 64 << 10
	// maxWait is the longest Retry-After that is waited out.
	maxWait = time.Minute
)

// DefaultClient has no overall timeout, since a local model can take minutes.
var DefaultClient = &http.Client{Transport: NewTransport()}

// NewTransport returns a transport that keeps enough connections for many runs at once.
func NewTransport() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
		ForceAttemptHTTP2:   true,
		TLSHandshakeTimeout: 10 * time.Second,
		IdleConnTimeout:     90 * time.Second,
		MaxIdleConnsPerHost: 1024,
	}
}

// Client talks to one server.
type Client struct {
	sdk   openai.Client
	query string
	// redact is a function so that printing a Client cannot show the key.
	redact func(string) string
}

// New returns a client for paths under base. The key and httpClient may be unset.
func New(base *url.URL, key string, httpClient *http.Client) *Client {
	c := &Client{redact: func(s string) string { return s }}
	if len(key) >= 4 { // shorter ones are placeholders, and replacing them would garble messages
		c.redact = strings.NewReplacer(key, "[key]").Replace
	}
	root := *base
	if root.RawQuery != "" {
		c.query, root.RawQuery = "?"+root.RawQuery, ""
	}
	// A literal, because openai.NewClient reads OPENAI_* variables. The SDK keeps redirects on base's origin.
	c.sdk = openai.Client{Options: []option.RequestOption{
		option.WithBaseURL(strings.TrimRight(root.String(), "/") + "/"),
		option.WithHTTPClient(cmp.Or(httpClient, DefaultClient)),
		option.WithAPIKey(key),
		option.WithMaxRetryDelay(maxWait),
	}}
	return c
}

// DisableRetries makes the client send each request once. Call it before the first.
func (c *Client) DisableRetries() { c.sdk.Options = append(c.sdk.Options, option.WithMaxRetries(0)) }

// Post sends body and returns a successful response, which the caller closes. A
// failure that may pass is tried twice more.
func (c *Client) Post(ctx context.Context, path string, body *Body) (*http.Response, error) {
	var (
		resp   *http.Response
		failed *provider.Error // the last refusal, which the SDK would lose or misread
	)
	observe := func(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		req.GetBody = body.open
		req.Body, _ = body.open()
		resp, err := next(req)
		if err == nil && resp.StatusCode >= 300 {
			failed = c.refusal(ctx, resp)
		} else if ctx.Err() == nil {
			failed = nil
		}
		return resp, err
	}
	err := c.sdk.Post(ctx, path+c.query, body.Bytes, &resp, option.WithMiddleware(observe))
	switch {
	case failed != nil:
		failed.Cause = ctx.Err()
		return nil, failed
	case err == nil:
		return resp, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	default:
		return nil, Unreachable(err)
	}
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
	failed.RetryAfter = retryAfter(resp.Header)
	return failed
}

// refusal reads a failed response, and tells the SDK when a retry is of no use.
func (c *Client) refusal(ctx context.Context, resp *http.Response) *provider.Error {
	failed := c.ReadFailure(resp)
	deadline, hasDeadline := ctx.Deadline()
	passing := errors.Is(failed, provider.ErrUnavailable) || errors.Is(failed, provider.ErrRateLimited) && failed.Code != outOfQuota
	if !passing || hasDeadline && time.Until(deadline) < failed.RetryAfter {
		resp.Header = http.Header{"X-Should-Retry": {"false"}}
	}
	return failed
}

func retryAfter(h http.Header) time.Duration {
	for _, value := range [...]struct {
		text string
		unit time.Duration
	}{{h.Get("Retry-After-Ms"), time.Millisecond}, {h.Get("Retry-After"), time.Second}} {
		if n, err := strconv.ParseFloat(value.text, 64); err == nil && n >= 0 {
			return time.Duration(min(n, 1e9) * float64(value.unit))
		}
		if at, err := http.ParseTime(value.text); err == nil {
			return max(time.Until(at), 0)
		}
	}
	return 0
}

// Finish closes a response whose useful part has been read. It waits a moment
// for the body's end, without which the connection could not be used again.
func Finish(resp *http.Response) {
	impatient := time.AfterFunc(100*time.Millisecond, func() { _ = resp.Body.Close() })
	defer impatient.Stop()
	_, _ = io.CopyN(io.Discard, resp.Body, 4<<10)
	_ = resp.Body.Close()
}

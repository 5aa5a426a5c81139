package httpapi

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/openai/openai-go/v3/option"

	"github.com/reins/reins/provider"
)

// Endpoint is one path of a server. Keep it, and the path is resolved only once.
type Endpoint struct {
	client *Client
	url    *url.URL
}

// At returns the endpoint at a path relative to the client's base.
func (c *Client) At(path string) Endpoint {
	return Endpoint{c, c.base.ResolveReference(&url.URL{Path: path, RawQuery: c.base.RawQuery})}
}

// Post sends body and returns a successful response, which the caller closes. A
// failure that may pass is tried twice more.
func (e Endpoint) Post(ctx context.Context, body *Body) (*http.Response, error) {
	body.seal()
	return e.send(ctx, http.MethodPost, body)
}

// Get is [Endpoint.Post] with a query in place of a body.
func (e Endpoint) Get(ctx context.Context, query url.Values) (*http.Response, error) {
	e.url = new(*e.url)
	e.url.RawQuery = strings.Trim(e.url.RawQuery+"&"+query.Encode(), "&")
	return e.send(ctx, http.MethodGet, nil)
}

func (e Endpoint) send(ctx context.Context, method string, body *Body) (*http.Response, error) {
	header, secret, err := e.client.header(ctx)
	if err != nil {
		return nil, err
	}
	r := &request{Context: ctx, Endpoint: e, header: header, secret: [1]string{secret}, contentType: [1]string{"application/json"}, body: body}
	err = e.client.sdk.Execute(r, method, "", nil, &r.resp)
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

// request is what the SDK's attempts at one request share. It is their context too,
// which is how [attempt] finds it.
type request struct {
	context.Context
	Endpoint
	header              string
	secret, contentType [1]string // as a header holds them
	body                *Body

	resp   *http.Response
	failed *provider.Error // the last refusal, which the SDK would lose or misread
}

type requestKey struct{}

func (r *request) Value(key any) any {
	if key == (requestKey{}) {
		return r
	}
	return r.Context.Value(key)
}

// String keeps the secret from a transport that logs its context.
func (r *request) String() string { return fmt.Sprint(r.Context) }

// attempt fills in the SDK's empty request, and reads a refusal.
func attempt(req *http.Request, next option.MiddlewareNext) (*http.Response, error) {
	r := req.Context().Value(requestKey{}).(*request)
	// The SDK's own headers describe this machine, and net/http would copy them again.
	maps.DeleteFunc(req.Header, func(name string, _ []string) bool { return strings.HasPrefix(name, "X-Stainless-") })
	if *req.URL = *r.url; r.header != "" {
		req.Header[http.CanonicalHeaderKey(r.header)] = r.secret[:]
	}
	if r.body != nil {
		req.Header["Content-Type"] = r.contentType[:]
		req.ContentLength, req.GetBody = int64(len(r.body.Bytes)), r.body.open
		req.Body, _ = r.body.open()
	}
	resp, err := next(req)
	if err == nil && resp.Header.Get("Server") == "llama.cpp" {
		r.client.llama.Store(true)
	}
	if err == nil && resp.StatusCode >= 300 {
		r.failed = r.client.refusal(r, resp)
	} else if r.Err() == nil {
		r.failed = nil
	}
	return resp, err
}

package httptools

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

// Client turns a server's routes into tools. It follows no redirect and sends no call twice.
type Client struct {
	// URL is what comes before "/tools", such as "http://127.0.0.1:1337".
	URL string
	// Token is sent as a bearer token, over HTTPS or to this machine.
	Token string
	// AllowPlainHTTP lets Token travel unencrypted to another machine.
	AllowPlainHTTP bool
	// HTTPClient replaces the default client.
	HTTPClient *http.Client
}

// Allowed is a tool of the server that the model may call.
type Allowed struct {
	Name string
	// Level is required. The server's listing can only raise it, and the server
	// refuses a call whose arguments make it riskier than that.
	Level risk.Level
	// Description and Schema replace those in the listing. With neither a Schema
	// nor a listing, the tool takes any arguments.
	Description string
	Schema      json.RawMessage
}

// Tools returns the allowed tools, for a [tools.Registry].
//
// A server that lists its tools must have each of them, and is called with POST.
// One that does not is called with GET, with the arguments in the query.
func (c *Client) Tools(ctx context.Context, allowed ...Allowed) ([]tools.Tool, error) {
	r, err := c.remote()
	if err != nil {
		return nil, fmt.Errorf("httptools: %w", err)
	}
	offered, err := r.list(ctx)
	if err != nil {
		return nil, fmt.Errorf("httptools: listing the tools of %s: %w", r.base.Host, err)
	}
	all := make([]tools.Tool, len(allowed))
	for i, a := range allowed {
		if !a.Level.Valid() {
			return nil, fmt.Errorf("httptools: the tool %q needs a Level", a.Name)
		}
		t, method := listed{Schema: json.RawMessage(`{"type":"object","properties":{}}`)}, http.MethodGet
		if offered != nil {
			at := slices.IndexFunc(offered, func(t listed) bool { return t.Name == a.Name })
			if at < 0 {
				return nil, fmt.Errorf("httptools: %s lists no tool %q", r.base.Host, a.Name)
			}
			t, method = offered[at], http.MethodPost
		}
		if len(a.Schema) > 0 {
			t.Schema = a.Schema
		}
		tool := *r
		tool.level = max(a.Level, t.Level)
		all[i] = tools.Raw(a.Name, cmp.Or(a.Description, t.Description), tool.level, t.Schema,
			func(ctx context.Context, arguments json.RawMessage) (string, error) {
				return tool.call(ctx, method, a.Name, arguments)
			})
	}
	return all, nil
}

// remote is a checked Client.
type remote struct {
	base   *url.URL
	token  string
	client http.Client
	level  risk.Level // of the tool that it calls
}

func (c *Client) remote() (*remote, error) {
	base, err := httpapi.ParseURL(c.URL)
	if err != nil {
		return nil, err
	}
	r := &remote{base: base, token: text.Trim(c.Token), client: *cmp.Or(c.HTTPClient, httpapi.DefaultClient)}
	r.base.Path = strings.TrimSuffix(base.Path, "/tools")
	r.client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	switch err := (httpapi.Credential{Key: r.token}).Check(base); {
	case !errors.Is(err, httpapi.ErrUnencrypted):
		return r, err
	case c.AllowPlainHTTP:
		return r, nil
	default:
		return nil, fmt.Errorf("%w to %s; use https, or set AllowPlainHTTP", err, base.Host)
	}
}

// list returns nil for a server with no listing.
func (r *remote) list(ctx context.Context) ([]listed, error) {
	code, body, err := r.send(ctx, http.MethodGet, r.base.JoinPath("tools"), nil, 0)
	switch {
	case err != nil:
		return nil, err
	case code == http.StatusNotFound || code == http.StatusMethodNotAllowed:
		return nil, nil
	case code != http.StatusOK:
		return nil, r.failure(code, body)
	}
	var all listing
	if err := json.Unmarshal(body, &all); err != nil || all.Tools == nil {
		return nil, fmt.Errorf("it is not a listing: %s", r.quote(string(body), 200))
	}
	return all.Tools, nil
}

func (r *remote) call(ctx context.Context, method, name string, arguments json.RawMessage) (string, error) {
	u := r.base.JoinPath("tools", name)
	if method == http.MethodGet {
		u.RawQuery, arguments = strings.Trim(u.RawQuery+"&"+toQuery(arguments), "&"), nil
	}
	// net/http repeats a GET whose connection broke, unless it has a body that cannot be read again.
	code, body, err := r.send(ctx, method, u, io.MultiReader(bytes.NewReader(arguments)), len(arguments))
	switch {
	case err != nil && !httpapi.NeverArrived(err):
		return "", fmt.Errorf("%w: %w", tools.ErrUnknownOutcome, err)
	case err != nil:
		return "", err
	case code >= http.StatusMultipleChoices:
		return "", r.failure(code, body)
	default:
		return strings.TrimPrefix(string(body), "\uFEFF"), nil
	}
}

func (r *remote) send(ctx context.Context, method string, u *url.URL, payload io.Reader, size int) (code int, body []byte, _ error) {
	req, err := http.NewRequestWithContext(ctx, method, u.String(), payload)
	if err != nil {
		return 0, nil, err
	}
	if req.ContentLength = int64(size); size > 0 {
		req.Header.Set("Content-Type", "application/json")
	}
	if r.level != 0 {
		req.Header.Set(levelHeader, r.level.String())
	}
	if r.token != "" {
		req.Header.Set("Authorization", "Bearer "+r.token)
	}
	resp, err := r.client.Do(req)
	if err != nil {
		return 0, nil, errors.Unwrap(err) // less the URL, whose query may hold a secret
	}
	defer func() { _ = resp.Body.Close() }()
	if body, err = io.ReadAll(io.LimitReader(resp.Body, httpapi.MaxReply+1)); len(body) > httpapi.MaxReply {
		err = fmt.Errorf("the server's answer: %w", httpapi.ErrTooLong)
	}
	return resp.StatusCode, body, err
}

func (r *remote) failure(code int, body []byte) error {
	var said failure
	_ = json.Unmarshal(body, &said) // other servers have their own forms
	err := fmt.Errorf("HTTP %d: %s", code, r.quote(cmp.Or(said.Error, string(body)), maxErrorText))
	if code == http.StatusGatewayTimeout || code == http.StatusBadGateway {
		return fmt.Errorf("%w: %w", tools.ErrUnknownOutcome, err)
	}
	return err
}

func (r *remote) quote(s string, limit int) string {
	if r.token != "" {
		s = strings.ReplaceAll(s, r.token, "[token]")
	}
	return text.Line(s, limit)
}

package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/text"
)

// Endpoint is a server that speaks streamable HTTP.
type Endpoint struct {
	// URL is the whole address, such as "http://127.0.0.1:3001/mcp". No redirect is followed.
	URL string
	// Token is sent as a bearer token, and only over HTTPS or to this machine.
	Token string
	// HTTPClient replaces the default client.
	HTTPClient *http.Client
	// Prefix, such as "wiki_", goes before each tool's name, to keep two servers' tools apart.
	Prefix string
}

// Connect reaches a server and lists its tools, within ctx's deadline or else two
// minutes. The connection then lasts until [Client.Close].
func Connect(ctx context.Context, endpoint Endpoint) (*Client, error) {
	if _, err := httpapi.ParseURL(endpoint.URL); err != nil {
		return nil, fmt.Errorf("mcp: %w", err)
	}
	u, _ := url.Parse(text.Trim(endpoint.URL)) // ParseURL drops a final slash, which some servers need
	token := text.Trim(endpoint.Token)
	if err := (httpapi.Credential{Key: token}).Check(u); errors.Is(err, httpapi.ErrUnencrypted) {
		return nil, fmt.Errorf("mcp: %w to %s; use https", err, u.Host)
	} else if err != nil {
		return nil, fmt.Errorf("mcp: %w", err)
	}
	var secrets []string
	if token != "" {
		secrets = append(secrets, token, "[token]")
	}
	if u.RawQuery != "" { // where some servers take their key
		secrets = append(secrets, "?"+u.RawQuery, "?[query]")
	}
	c := &Client{server: u.Host, prefix: endpoint.Prefix, secrets: strings.NewReplacer(secrets...)}

	heard, client := &recorder{}, *cmp.Or(endpoint.HTTPClient, httpapi.DefaultClient)
	client.Transport = &roundTripper{cmp.Or(client.Transport, http.DefaultTransport), token, heard}
	transport := &sdk.StreamableClientTransport{
		Endpoint: u.String(), HTTPClient: &client, DisableStandaloneSSE: true, MaxEventSize: httpapi.MaxReply,
		MaxRetries: 2, // these resume reading an answer; they do not send the call
	}
	if err := c.open(ctx, transport, heard); err != nil {
		return nil, fmt.Errorf("mcp: connecting to %s: %w", u.Host, err)
	}
	return c, nil
}

// refusal is an answer to a POST that says that the server did not act on it.
type refusal string

func (r refusal) Error() string { return string(r) }

// roundTripper adds the token and bounds each answer. It turns a redirect into an
// error, so that no client's policy can follow one.
type roundTripper struct {
	next  http.RoundTripper
	token string
	heard *recorder
}

func (t *roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	if t.token != "" {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+t.token)
	}
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	code := resp.StatusCode
	redirect := code/100 == 3
	refused := code == http.StatusUnauthorized || code == http.StatusForbidden ||
		code == http.StatusRequestEntityTooLarge || code == http.StatusTooManyRequests
	// A GET resumes the answer to a call, so its failure says nothing of that call.
	resuming := req.Method == http.MethodGet
	if !redirect && !refused && (!resuming || code == http.StatusOK) {
		resp.Body = t.heard.tee(http.MaxBytesReader(nil, resp.Body, httpapi.MaxReply))
		return resp, nil
	}
	defer func() { _ = resp.Body.Close() }()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 2*maxErrorText))
	why := fmt.Sprintf("HTTP %d: %s", code, cmp.Or(text.Trim(string(body)), http.StatusText(code)))
	if redirect {
		to, _, _ := strings.Cut(resp.Header.Get("Location"), "?")
		why = fmt.Sprintf("HTTP %d: the redirect to %s is not followed", code, to)
	}
	if resuming || code == http.StatusSeeOther || code == http.StatusFound { // these two may follow the deed
		return nil, errors.New(why)
	}
	return nil, refusal(why)
}

package foundrylocal

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/provider"
)

const probeTimeout = 10 * time.Second

// endpoint is a server at one address, confirmed to be Foundry Local.
type endpoint struct {
	*generation
	cli  *cli   // nil with Options.URL, and for the legacy server, which needs none
	base string // what comes before /v1 and /models
	root string // what comes before the status route

	api    *httpapi.Client // reads the server's errors
	client *http.Client    // see dial
	gate   *semaphore.Weighted
}

// confirm returns the endpoint at u if it answers as Foundry Local does.
func confirm(ctx context.Context, u *url.URL, c *cli) (*endpoint, error) {
	origin := u.Scheme + "://" + u.Host
	prefix := strings.TrimSuffix(u.EscapedPath(), "/chat/completions")
	for _, suffix := range [...]string{"/v1", dotnetService.status, core2.status} { // as the CLI prints it, or as people paste it
		prefix = strings.TrimSuffix(prefix, suffix)
	}
	e := &endpoint{base: origin + prefix, api: httpapi.New(u, httpapi.Credential{}, nil), gate: gateOf(u)}
	e.client = clientOver(httpapi.NewTransport(e.dial))

	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	var problem error
	for _, root := range slices.Compact([]string{strings.TrimSuffix(e.base, localCatalog), origin}) {
		for _, route := range [...]string{core2.status, dotnetService.status} {
			reply, err := e.probe(ctx, root+route)
			if problem = cmp.Or(problem, err); err != nil {
				continue
			}
			if e.root, e.generation = root, &dotnetService; route != dotnetService.status {
				e.generation, e.cli = e.identify(ctx, reply), c
			}
			return e, ctx.Err()
		}
	}
	return nil, fmt.Errorf("foundrylocal: no Foundry Local server answers at %s: %w", e.base, problem)
}

func (e *endpoint) probe(ctx context.Context, url string) (*statusReply, error) {
	var reply statusReply
	err := e.unconfirmed().get(ctx, url, &reply)
	if err == nil && !reply.isFoundry() || answered(err) {
		// Unavailable whatever it said, since the server that we want is not here.
		return nil, &provider.Error{Kind: provider.ErrUnavailable, Cause: errStranger, Advice: "for other servers, use package provider/openai"}
	}
	return &reply, err
}

var errStranger = errors.New("another program has the port")

// dial confirms the server anew for each connection. The daemon can exit at any
// time, and a prompt must not go to whatever takes its port next. So the probe comes
// second: if it came first, the port could change hands before the connection is made.
func (e *endpoint) dial(ctx context.Context, network, address string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute) // a busy server is slow to answer
	defer cancel()
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	if _, err := e.probe(ctx, e.root+e.status); err != nil {
		_ = conn.Close()
		return nil, cmp.Or(errors.Unwrap(err), err)
	}
	return conn, nil
}

// answered reports whether err is a reply, and not the lack of one.
func answered(err error) bool {
	failed, ok := errors.AsType[*provider.Error](err)
	return ok && (failed.Cause == nil || !failed.Is(provider.ErrUnavailable))
}

// unreachable reports whether the server gave no reply at all.
func unreachable(err error) bool { return errors.Is(err, provider.ErrUnavailable) && !answered(err) }

func clientOver(transport http.RoundTripper) *http.Client {
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
}

// unconfirmed is for the requests that do the confirming.
func (e *endpoint) unconfirmed() *endpoint {
	return &endpoint{api: e.api, client: clientOver(httpapi.DefaultClient.Transport)}
}

// send returns the body of a successful reply, which the caller closes.
func (e *endpoint) send(ctx context.Context, method, url string, body []byte) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if body != nil {
		req.Header.Set("Content-Type", "application/json")
	}
	resp, err := e.client.Do(req)
	if err != nil {
		return nil, cmp.Or[error](ctx.Err(), httpapi.Unreachable(err))
	}
	if resp.StatusCode < 300 {
		return resp.Body, nil
	}
	return nil, e.api.ReadFailure(resp)
}

// get decodes the reply into a pointer. An empty reply leaves it as it is.
func (e *endpoint) get(ctx context.Context, url string, into any) error {
	body, err := e.send(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	if err := json.NewDecoder(io.LimitReader(body, maxOutput)).Decode(into); err != nil && !errors.Is(err, io.EOF) {
		return cmp.Or[error](ctx.Err(), &provider.Error{Kind: provider.ErrBadReply, Cause: err})
	}
	return nil
}

// wholeServer is the weight of a gate. A load takes all of it, and a request its share.
const wholeServer = 1 << 20

var gates sync.Map // by address, so that every Server and Model in the process takes turns

func gateOf(u *url.URL) *semaphore.Weighted {
	address := u.Host
	if httpapi.IsLoopback(u) {
		address = u.Port()
	}
	gate, _ := gates.LoadOrStore(address, semaphore.NewWeighted(wholeServer))
	return gate.(*semaphore.Weighted)
}

// hold runs fn with a share of the server.
func (e *endpoint) hold(ctx context.Context, share int64, fn func() error) error {
	if err := e.gate.Acquire(ctx, share); err != nil {
		return err
	}
	defer e.gate.Release(share)
	return fn()
}

package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

const (
	connectTimeout = 2 * time.Minute // long enough for npx to fetch a server
	maxErrorText   = 4 << 10
)

// Client is a connection to one server, made by [Start] or [Connect]. It is safe
// for concurrent use. It never sends a call twice, and does not reconnect.
type Client struct {
	server  string // what errors call it
	prefix  string
	secrets *strings.Replacer
	child   *child // nil over HTTP

	session *sdk.ClientSession
	listing []listed
	alive   context.Context // ends with the connection
	end     context.CancelCauseFunc
}

// open shakes hands and lists the tools. The transport copies what it reads to heard.
func (c *Client) open(ctx context.Context, transport sdk.Transport, heard *recorder) (err error) {
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, connectTimeout)
		defer cancel()
	}
	client := sdk.NewClient(implementation("reins"), &sdk.ClientOptions{
		Capabilities:   &sdk.ClientCapabilities{},
		MultiRoundTrip: &sdk.MultiRoundTripOptions{Disabled: true}, // it would send a call again
	})
	client.AddSendingMiddleware(sendOnce)
	if c.session, err = client.Connect(ctx, transport, nil); err != nil {
		return c.redact(err)
	}
	if c.listing, err = list(ctx, c.session, heard); err != nil {
		_ = c.session.Close()
		return fmt.Errorf("listing the tools: %w", c.redact(err))
	}
	c.alive, c.end = context.WithCancelCause(context.Background())
	go func() { c.end(cmp.Or(c.session.Wait(), errors.New("the server ended it"))) }()
	return nil
}

// sendOnce hides the one error code on which the SDK repeats a call.
func sendOnce(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		result, err := next(ctx, method, req)
		if said, ok := errors.AsType[*jsonrpc.Error](err); ok && said.Code == sdk.CodeHeaderMismatch {
			err = &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: said.Message}
		}
		return result, err
	}
}

// Close interrupts the calls that are running and ends the connection. A server
// from [Start] has ended when it returns. It may be called again.
func (c *Client) Close() error {
	c.end(errors.New("the client was closed"))
	if c.child != nil {
		_ = c.child.Close() // first, since a write to a server that does not read would hold the session
		_ = c.session.Close()
		return nil
	}
	if err := c.session.Close(); err != nil {
		return fmt.Errorf("mcp: closing the session with %s: %w", c.server, c.redact(err))
	}
	return nil
}

func (c *Client) call(ctx context.Context, name string, level risk.Level, arguments json.RawMessage) (string, error) {
	if c.alive.Err() != nil {
		return "", fmt.Errorf("the call was not sent, since the connection to %s is closed: %w", c.server, c.redact(context.Cause(c.alive)))
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.alive, cancel)()

	result, err := c.session.CallTool(ctx, &sdk.CallToolParams{Meta: sdk.Meta{levelKey: level.String()}, Name: name, Arguments: arguments})
	switch {
	case err != nil && settled(err):
		return "", c.redact(err)
	case err != nil && c.alive.Err() != nil:
		return "", fmt.Errorf("%w: the connection to %s closed during the call: %w", tools.ErrUnknownOutcome, c.server, c.redact(context.Cause(c.alive)))
	case err != nil:
		return "", fmt.Errorf("%w: %w", tools.ErrUnknownOutcome, c.redact(err))
	case result.NeedsInput():
		return "", errors.New("the server wants more input for this call, which this client cannot give")
	case !result.IsError:
		return render(result), nil
	}
	said := c.secrets.Replace(strings.TrimPrefix(render(result), "Error: ")) // Dispatch says that itself
	if said == "" {
		said = "the tool failed and gave no reason"
	}
	if result.Meta[statusKey] == string(tools.Unknown) {
		return "", fmt.Errorf("%w: %s", tools.ErrUnknownOutcome, said)
	}
	return "", errors.New(said)
}

// settled reports whether a call that failed with err never arrived, or got an error for its answer.
func settled(err error) bool {
	if _, refused := errors.AsType[refusal](err); refused || httpapi.NeverArrived(err) {
		return true
	}
	// The SDKs use the codes between these for a timeout or a broken connection.
	said, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && (said.Code > -32000 || said.Code < -32005)
}

// redact returns err with a message that is short, printable and without secrets.
func (c *Client) redact(err error) error {
	return &redacted{text.Line(c.secrets.Replace(err.Error()), maxErrorText), err}
}

type redacted struct {
	message string
	cause   error
}

func (e *redacted) Error() string        { return e.message }
func (e *redacted) Is(target error) bool { return errors.Is(e.cause, target) }

package provider

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// The kinds of [Error]. Test for them with [errors.Is].
var (
	ErrContextOverflow = errors.New("the request does not fit the model's context window")
	ErrFiltered        = errors.New("a content filter blocked the request or the reply")
	ErrRefused         = errors.New("the model refused")
	ErrCutOff          = errors.New("the reply was cut off at the output limit")
	ErrRateLimited     = errors.New("rate limited")
	ErrUnauthorized    = errors.New("not authorised")
	ErrRetired         = errors.New("the API is retired")
	ErrUnavailable     = errors.New("the server is unreachable or failing")
	ErrBadReply        = errors.New("the reply is incomplete or malformed")
	ErrRejected        = errors.New("the server rejected the request")
)

var defaultAdvice = map[error]string{
	ErrContextOverflow: "shorten the conversation or lower MaxOutputTokens",
	ErrFiltered:        "reword the request, or review the deployment's filter",
	ErrRefused:         "reword the request",
	ErrCutOff:          "raise MaxOutputTokens or ask for less",
	ErrRateLimited:     "wait and try again, or raise the quota",
	ErrUnauthorized:    "check the key and its permissions",
	ErrRetired:         "move to a current API",
	ErrUnavailable:     "check that the server is running, then try again",
	ErrBadReply:        "nothing in it was acted on, so it is safe to try again",
}

// Error is a failed request. Get it with [errors.As]. It never holds a key.
type Error struct {
	Kind    error  // one of this package's Err values
	Status  int    // the HTTP status, if it was a failure
	Code    string // the server's error code
	Param   string // the request field that the server blamed
	Message string // what the server said
	Advice  string // what to do, when there is something better to say than the Kind's usual advice
	Cause   error  // the network or context error beneath, if any

	// RequestID is the server's name for the request, for its support staff.
	RequestID string
	// Partial is the text that arrived before a reply was cut off or broke.
	Partial string
	// Usage is what the failed reply cost.
	Usage Usage
	// RetryAfter is how long the server asked us to wait.
	RetryAfter time.Duration
	// Categories are the content filter's reasons, such as "violence".
	Categories []string
	// Overflow holds the server's numbers for ErrContextOverflow.
	Overflow Overflow
}

// ParamPrompt is the Param of an [ErrFiltered] that blocked the request, and not the reply.
const ParamPrompt = "prompt"

// Overflow is a request's size against the window, in tokens. A number that the
// server did not give is zero.
type Overflow struct{ Window, Input, Output int }

// Error says what went wrong, what the server said, and what to do.
func (e *Error) Error() string {
	var b strings.Builder
	if e.Kind != nil {
		b.WriteString(e.Kind.Error())
	} else {
		b.WriteString("the request failed")
	}
	if e.Status != 0 {
		fmt.Fprintf(&b, " (%s)", strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.Status, e.Code)))
	}
	if len(e.Categories) > 0 {
		fmt.Fprintf(&b, " [%s]", strings.Join(e.Categories, ", "))
	}
	if e.Message != "" {
		b.WriteString(": " + strings.TrimSuffix(e.Message, "."))
	}
	if e.Cause != nil {
		b.WriteString(": " + e.Cause.Error())
	}
	if e.RetryAfter > 0 {
		fmt.Fprintf(&b, "; the server asks for a wait of %v", e.RetryAfter)
	}
	if e.Advice != "" {
		b.WriteString("; " + e.Advice)
	} else if advice, ok := defaultAdvice[e.Kind]; ok {
		b.WriteString("; " + advice)
	}
	return b.String()
}

// Is reports whether target is the error's Kind.
func (e *Error) Is(target error) bool { return target == e.Kind }

// Unwrap returns the Cause.
func (e *Error) Unwrap() error { return e.Cause }

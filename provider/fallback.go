package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// Fallback returns a provider that asks first, and on a failure each of others in
// turn. Every request starts again with first. List a provider only if the whole
// conversation may go there.
//
// It never moves on after a delta has been delivered, after a refusal or a content
// filter, or when the context has ended. Nor does it when first overflows or is cut
// off, which the caller's own settings cure. The context window is always first's:
// a later provider that the request does not fit has simply failed.
//
// A reply that did not come from first says so in its Warnings. If all fail, the
// error wraps the last failure that is not about a later provider's size, and quotes the others.
func Fallback(first Provider, others ...Provider) Provider {
	return append(fallback{first}, others...)
}

type fallback []Provider

func (f fallback) Generate(ctx context.Context, req *Request) (*Response, error) {
	if i := slices.Index(f, nil); i >= 0 {
		return nil, fmt.Errorf("provider: provider %d of the Fallback is nil", i+1)
	}
	watched, delivered := *req, false
	if req.OnDelta != nil {
		watched.OnDelta = func(d Delta) {
			delivered = true
			req.OnDelta(d)
		}
	}
	var failures []error
	for i, p := range f {
		resp, err := p.Generate(ctx, &watched)
		if err == nil {
			return noted(resp, failures), nil
		}
		failures = append(failures, err)
		if delivered || ctx.Err() != nil || errors.Is(err, ErrRefused) || errors.Is(err, ErrFiltered) || i == 0 && aboutSize(err) {
			break
		}
	}
	return nil, combined(failures)
}

func aboutSize(err error) bool {
	return errors.Is(err, ErrContextOverflow) || errors.Is(err, ErrCutOff)
}

// noted withholds a later provider's window, to which the conversation would be cut for the first one too.
func noted(resp *Response, failures []error) *Response {
	if resp == nil || len(failures) == 0 {
		return resp
	}
	changed := *resp
	changed.ContextWindow, changed.Warnings = 0, nil
	for i, err := range failures {
		changed.Warnings = append(changed.Warnings, fmt.Sprintf("fell back from provider %d: %v", i+1, err))
	}
	changed.Warnings = append(changed.Warnings, resp.Warnings...)
	return &changed
}

// combined wraps the last failure that tells nothing of a later provider's window, and quotes the others.
func combined(failures []error) error {
	wrapped := len(failures) - 1
	for wrapped > 0 && aboutSize(failures[wrapped]) {
		wrapped--
	}
	err := failures[wrapped]
	for i, other := range failures {
		if i != wrapped {
			err = fmt.Errorf("%w (provider %d: %s)", err, i+1, other.Error())
		}
	}
	return err
}

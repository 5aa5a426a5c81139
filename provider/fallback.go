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
// filter, or when the context has ended. Nor does it on an overflow or a cut-off
// reply, which the caller's own settings cure.
//
// A reply that did not come from first says so in its Warnings. If all fail, the
// error wraps the last one's and quotes the others.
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
	var failures []string
	for i := 0; ; i++ {
		resp, err := f[i].Generate(ctx, &watched)
		if i > 0 && errors.Is(err, ErrContextOverflow) {
			err = &Error{Kind: ErrUnavailable, Message: err.Error()}
		}
		switch {
		case err != nil && i+1 < len(f) && !delivered && ctx.Err() == nil && !final(err):
			failures = append(failures, fmt.Sprintf("fell back from provider %d: %v", i+1, err))
		case err != nil:
			for _, failure := range failures {
				err = fmt.Errorf("%w (%s)", err, failure)
			}
			return nil, err
		case resp != nil && i > 0:
			noted := *resp
			noted.ContextWindow = 0
			noted.Warnings = slices.Concat(failures, resp.Warnings)
			return &noted, nil
		default:
			return resp, nil
		}
	}
}

func final(err error) bool {
	return slices.ContainsFunc([]error{ErrRefused, ErrFiltered, ErrContextOverflow, ErrCutOff}, func(kind error) bool { return errors.Is(err, kind) })
}

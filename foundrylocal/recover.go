package foundrylocal

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/reins/reins/internal/textcalls"
	"github.com/reins/reins/provider"
)

// minOutput is the least room for a reply that is worth a second attempt.
const minOutput = 32

// A remedy changes the exchange so that another attempt may succeed, and reports whether it applied.
type remedy func(x *exchange, ctx context.Context, failed *provider.Error) (bool, error)

// remedies are tried in order, and each is used once in an exchange.
var remedies = [...]remedy{
	(*exchange).followServer,
	(*exchange).reloadModel,
	(*exchange).shrinkOutput,
	(*exchange).dropConstraint,
	(*exchange).promptTools,
	(*exchange).insistOnCall,
	(*exchange).shrinkPrompted,
	(*exchange).askPlainly,
}

// recover returns nil if the exchange should be attempted again.
func (x *exchange) recover(ctx context.Context, err error) error {
	failed, ok := errors.AsType[*provider.Error](err)
	if !ok {
		return err
	}
	if failed.Overflow.Window > 0 { // believe the error over the catalogue
		x.model.window.Store(int64(failed.Overflow.Window))
	}
	for i := 0; i < len(remedies) && !x.delivered; i++ {
		if x.used[i] {
			continue
		}
		applied, problem := remedies[i](x, ctx, failed)
		if problem != nil {
			return fmt.Errorf("%w; recovery failed: %w", err, problem)
		}
		if applied {
			x.used[i], x.wasted = true, x.wasted.Add(failed.Usage)
			return nil
		}
	}
	if failed.Usage = failed.Usage.Add(x.wasted); failed.Is(provider.ErrCutOff) && x.limit > 0 {
		failed.Advice = "the context window is full, so shorten the conversation"
	}
	if said(failed, badGeneration...) {
		failed.Kind = provider.ErrBadReply
	}
	return err
}

func (x *exchange) followServer(ctx context.Context, failed *provider.Error) (bool, error) {
	if !unreachable(failed) {
		return false, nil
	}
	return true, x.model.server.rediscover(ctx, x.endpoint)
}

func (x *exchange) reloadModel(ctx context.Context, failed *provider.Error) (bool, error) {
	unloaded := said(failed, "not loaded")
	if !unloaded && failed.Is(provider.ErrBadReply) && x.sent.OnDelta != nil && x.endpoint.hidesStreamErrors {
		ids, err := x.endpoint.loadedIDs(ctx)
		unloaded = err == nil && (x.model.reloads.last.Load() != x.loadsSeen || !slices.ContainsFunc(ids, x.model.variant.is))
	}
	if !unloaded {
		return false, nil
	}
	return true, x.model.reload(ctx, x.endpoint, x.loadsSeen)
}

// shrinkOutput applies because the server wants room for the whole output limit up front.
func (x *exchange) shrinkOutput(_ context.Context, failed *provider.Error) (bool, error) {
	room := failed.Overflow.Window - failed.Overflow.Input
	if failed.Overflow.Input == 0 || room < minOutput || room >= x.sent.MaxOutputTokens {
		return false, nil
	}
	x.limit = room
	return true, nil
}

// dropConstraint applies to a schema with keywords that the server's grammar lacks. The prompt still has it.
func (x *exchange) dropConstraint(_ context.Context, failed *provider.Error) (bool, error) {
	x.unconstrained = x.sent.OutputSchema != nil && said(failed, "grammar", "guidance", "response_format", "json_schema")
	return x.unconstrained, nil
}

var badGeneration = []string{"Model emitted", "did not emit the required tool call", "without choosing a response mode"}

func (x *exchange) promptTools(_ context.Context, failed *provider.Error) (bool, error) {
	switch {
	case x.sent.Tools == nil:
		return false, nil
	case said(failed, "model-published", "tool markers"): // the server has no tool calling for this model
		x.model.prompted.Store(true)
	case said(failed, badGeneration...): // the model cannot follow the server's form of a call
		x.tryingPrompt = true
	case !said(failed, "Error creating grammar", "cannot be combined with tool"): // these concern only this request
		return false, nil
	}
	x.prompted = true
	return true, nil
}

func (x *exchange) insistOnCall(_ context.Context, failed *provider.Error) (bool, error) {
	if failed.Message != textcalls.NoCall {
		return false, nil
	}
	x.insisting, x.prompted = true, true
	return true, nil
}

// shrinkPrompted applies when prompted tools have lengthened a request that only just fitted.
func (x *exchange) shrinkPrompted(ctx context.Context, failed *provider.Error) (bool, error) {
	if !x.prompted {
		return false, nil
	}
	return x.shrinkOutput(ctx, failed)
}

// askPlainly gets the error that the .NET servers do not put in a stream.
func (x *exchange) askPlainly(_ context.Context, failed *provider.Error) (bool, error) {
	brokeOff := errors.Is(failed, io.EOF) || errors.Is(failed, io.ErrUnexpectedEOF)
	x.plain = brokeOff && failed.Is(provider.ErrBadReply) && x.sent.OnDelta != nil && x.endpoint.hidesStreamErrors
	return x.plain, nil
}

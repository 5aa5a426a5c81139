package provider_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
)

type providerFunc func(*provider.Request) error

func (f providerFunc) Generate(_ context.Context, req *provider.Request) (*provider.Response, error) {
	return nil, f(req)
}

func failing(kind error) providerFunc {
	return func(*provider.Request) error { return &provider.Error{Kind: kind} }
}

func hello() *provider.Request {
	return &provider.Request{Messages: []provider.Message{provider.User("Hello.")}, OnDelta: func(provider.Delta) {}}
}

func TestFallbackMovesOnOnlyWhenItMay(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, c := range []struct {
		name  string
		first providerFunc
		moves bool
	}{
		{"down", failing(provider.ErrUnavailable), true},
		{"rate limit", failing(provider.ErrRateLimited), true},
		{"plain error", func(*provider.Request) error { return errors.New("no") }, true},
		{"refusal", failing(provider.ErrRefused), false},
		{"filter", failing(provider.ErrFiltered), false},
		{"overflow", failing(provider.ErrContextOverflow), false},
		{"cut off", failing(provider.ErrCutOff), false},
		{"after a delta", func(req *provider.Request) error {
			req.OnDelta(provider.Delta{Reasoning: "Hm"})
			return provider.ErrUnavailable
		}, false},
		{"cancel", func(*provider.Request) error { cancel(); return provider.ErrUnavailable }, false},
	} {
		moved := false
		_, err := provider.Fallback(c.first, providerFunc(func(*provider.Request) error { moved = true; return errors.New("second") })).Generate(ctx, hello())
		if moved != c.moves || err == nil {
			t.Errorf("%s: moved on: %v, with %v", c.name, moved, err)
		}
	}
}

func TestFallbackWrapsOnlyTheLastError(t *testing.T) {
	_, err := provider.Fallback(failing(provider.ErrRateLimited), failing(provider.ErrFiltered)).Generate(t.Context(), hello())
	if !errors.Is(err, provider.ErrFiltered) || errors.Is(err, provider.ErrRateLimited) {
		t.Error(err)
	}
	testkit.Contains(t, err.Error(), "provider 1: rate limited")

	_, err = provider.Fallback(failing(provider.ErrRateLimited), nil).Generate(t.Context(), hello())
	testkit.Contains(t, err.Error(), "provider 2 of the Fallback is nil")
}

func ExampleFallback() {
	local := providertest.NewScript(providertest.Reply{Err: provider.ErrUnavailable})
	cloud := providertest.NewScript(providertest.Say("Hello."))

	resp, _ := provider.Fallback(local, cloud).Generate(context.Background(), &provider.Request{Messages: []provider.Message{provider.User("Hi.")}})
	fmt.Println(resp.Message.Text, resp.Warnings)
	// Output: Hello. [fell back from provider 1: the server is unreachable or failing]
}

type smallModel struct{}

func (smallModel) Generate(context.Context, *provider.Request) (*provider.Response, error) {
	return &provider.Response{Message: provider.Assistant("Hello."), ContextWindow: 4096}, nil
}

func TestALaterProviderTeachesNoWindow(t *testing.T) {
	limited := failing(provider.ErrRateLimited)
	for _, kind := range []error{provider.ErrContextOverflow, provider.ErrCutOff} {
		_, err := provider.Fallback(limited, failing(kind)).Generate(t.Context(), hello())
		if errors.Is(err, kind) || !errors.Is(err, provider.ErrRateLimited) {
			t.Error(err)
		}
		testkit.Contains(t, err.Error(), "provider 2: "+kind.Error())
		resp := testkit.Must(provider.Fallback(limited, failing(kind), smallModel{}).Generate(t.Context(), hello()))
		if resp.ContextWindow != 0 || len(resp.Warnings) != 2 {
			t.Errorf("got %+v", resp)
		}
	}
}

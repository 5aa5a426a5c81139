package harness

import (
	"context"

	"github.com/reins/reins/provider"
	"github.com/reins/reins/tools"
)

// Observer is told of each piece of work as it begins. Each method returns the context
// for that work, and a function that is called once when it ends. An Observer must not
// modify what it is given, and serves all of an agent's runs at once.
//
// Package harness/otel has one.
type Observer interface {
	// Run is for a run of the named agent. Its Result counts the agents that it calls.
	Run(ctx context.Context, agent string, input []provider.Message) (context.Context, func(*Result, error))
	// Request is for a request to a model.
	Request(ctx context.Context, req *provider.Request) (context.Context, func(*provider.Response, error))
	// Call is a [tools.Observer].
	Call(ctx context.Context, req tools.Request, d *tools.Decision) (context.Context, func(tools.Result))
}

// observed does a run's work in sight of the agent's Observer.
func (r *run) observed(ctx context.Context, input []provider.Message, work func(context.Context) error) error {
	o := r.agent.Observer
	if o == nil {
		return work(ctx)
	}
	a := *r.agent
	if r.agent, a.Provider = &a, (observedProvider{a.Provider, o}); a.Window.Summarizer != nil {
		a.Window.Summarizer = observedProvider{a.Window.Summarizer, o}
	}
	before := r.result // an inner agent carries on its parent's counts
	ctx, end := o.Run(ctx, a.Name, input)
	err := work(ctx)
	own, spent := r.result, before.Usage
	own.Steps -= before.Steps
	own.Usage = own.Usage.Add(provider.Usage{Input: -spent.Input, Output: -spent.Output, Cached: -spent.Cached, Reasoning: -spent.Reasoning})
	end(&own, err)
	return err
}

type observedProvider struct {
	provider.Provider
	observer Observer
}

func (p observedProvider) Generate(ctx context.Context, req *provider.Request) (*provider.Response, error) {
	ctx, end := p.observer.Request(ctx, req)
	resp, err := p.Provider.Generate(ctx, req)
	end(resp, err)
	return resp, err
}

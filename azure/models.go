package azure

import (
	"context"
	"fmt"
	"net/url"
	"strings"

	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/openai"
)

// Chat is a [provider.Provider] for chat completions, on the v1 route unless the
// Config has an API version or a deployment's address. Package openai describes
// its retries, its limits and how it adapts to a model.
type Chat struct{ deployment }

// NewChat checks cfg and returns its provider. It sends nothing.
func NewChat(cfg Config) (*Chat, error) {
	d, err := deploy(cfg, (*endpoint).chatBase, openai.NewChat)
	if err != nil {
		return nil, err
	}
	return &Chat{d}, nil
}

// Responses is [openai.Responses] on Azure.
type Responses struct{ deployment }

// NewResponses checks cfg and returns its provider. It sends nothing.
func NewResponses(cfg Config) (*Responses, error) {
	d, err := deploy(cfg, (*endpoint).responsesBase, openai.NewResponses)
	if err != nil {
		return nil, err
	}
	return &Responses{d}, nil
}

// deployment is one of package openai's protocols on an Azure route.
type deployment struct {
	wire   provider.Provider
	advise func(error) error
}

func deploy[P provider.Provider](cfg Config, base func(*endpoint) *url.URL, open func(openai.Config) (P, error)) (deployment, error) {
	c, err := connect(cfg)
	switch {
	case err != nil:
		return deployment{}, err
	case c.deployment == "":
		return deployment{}, missing("Deployment", "DEPLOYMENT")
	case strings.Trim(c.deployment, ".") == "":
		return deployment{}, fmt.Errorf("azure: %q is not a deployment's name", c.deployment)
	}
	wire, err := open(openai.Config{
		BaseURL: base(&c.endpoint).String(), Model: c.deployment, APIKey: c.credential.Key, Token: c.credential.Token,
		HTTPClient: cfg.HTTPClient, Store: cfg.Store, Dialect: openai.Dialect{KeyHeader: keyHeader, StrictOutput: true},
	})
	return deployment{wire, c.advise}, err
}

// Generate asks the model for its next message.
func (d deployment) Generate(ctx context.Context, req *provider.Request) (*provider.Response, error) {
	resp, err := d.wire.Generate(ctx, req)
	return resp, d.advise(err)
}

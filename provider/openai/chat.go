package openai

import (
	"context"

	"github.com/reins/reins/provider"
)

// Chat is a [provider.Provider] for chat completions.
type Chat struct{ *client }

// NewChat checks cfg and returns its provider. It sends nothing.
func NewChat(cfg Config) (*Chat, error) {
	c, err := newClient(cfg, chatPath)
	if err != nil {
		return nil, err
	}
	return &Chat{c}, nil
}

// Generate asks the model for its next message.
func (c *Chat) Generate(ctx context.Context, req *provider.Request) (*provider.Response, error) {
	return c.generate(ctx, c, req)
}

// Package openai speaks the OpenAI chat completions protocol, to OpenAI itself
// or to a compatible server such as Ollama, llama.cpp or vLLM.
//
// It reads no OPENAI_* variable and follows no redirect to another host. A
// network error, a 429 or a 5xx is tried twice more, after the server's
// Retry-After if that is at most a minute. A reply may hold 32 MiB.
package openai

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/internal/textcalls"
	"github.com/reins/reins/provider"
)

const (
	defaultBaseURL = "https://api.openai.com/v1"
	chatPath       = "chat/completions"
)

// Config says which model to talk to. Spaces and line ends around a value are ignored.
type Config struct {
	// BaseURL is what comes before "/chat/completions", such as
	// "http://localhost:11434/v1". Empty means OpenAI, and needs an APIKey.
	BaseURL string
	// APIKey is sent as a bearer token. Local servers need none.
	APIKey string
	// Model is required.
	Model string
	// HTTPClient replaces the default client, which has no timeout but the context's.
	HTTPClient *http.Client

	// TextCalls recovers tool calls that the model wrote as text, and delivers
	// <think> text as reasoning. Text becomes a call only if it names an offered
	// tool, stands outside reasoning and quoted code, does not merely repeat a
	// tool result, and the reply has no native call.
	TextCalls bool

	// AllowPlainHTTP lets APIKey travel unencrypted to a host other than this machine.
	AllowPlainHTTP bool
	// NoRetries sends each request once.
	NoRetries bool

	Dialect Dialect
}

// Dialect is how a server departs from OpenAI's protocol.
type Dialect struct {
	// MaxTokens sends the output limit as max_tokens, for servers that ignore max_completion_tokens.
	MaxTokens bool
	// InlineSchema repeats the output schema's keywords in the json_schema object,
	// for servers that take that object itself as the schema.
	InlineSchema bool
}

// Chat is a [provider.Provider] for chat completions.
type Chat struct {
	api       *httpapi.Client
	model     string
	textCalls bool
	dialect   Dialect
}

// NewChat checks cfg and returns its provider. It sends nothing.
func NewChat(cfg Config) (*Chat, error) {
	address, key, model := text.Trim(cfg.BaseURL), text.Trim(cfg.APIKey), text.Trim(cfg.Model)
	if address == "" && key == "" {
		return nil, errors.New("openai: set BaseURL for your own server, or APIKey for OpenAI")
	}
	if address == "" {
		address = defaultBaseURL
	}
	base, err := httpapi.ParseURL(address)
	switch {
	case err != nil:
		return nil, fmt.Errorf("openai: BaseURL: %w", err)
	case model == "":
		return nil, errors.New("openai: Model is empty")
	case strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' }):
		return nil, errors.New("openai: APIKey has a line break or another character that no key has")
	case key != "" && base.Scheme == "http" && !httpapi.IsLoopback(base) && !cfg.AllowPlainHTTP:
		return nil, fmt.Errorf("openai: APIKey would go unencrypted to %s; use https, or set AllowPlainHTTP", base.Host)
	}
	base.Path = strings.TrimSuffix(base.Path, "/"+chatPath)
	api := httpapi.New(base, key, cfg.HTTPClient)
	if cfg.NoRetries {
		api.DisableRetries()
	}
	return &Chat{api: api, model: model, textCalls: cfg.TextCalls, dialect: cfg.Dialect}, nil
}

// Generate asks the model for its next message.
func (c *Chat) Generate(ctx context.Context, req *provider.Request) (*provider.Response, error) {
	if c.textCalls && req != nil {
		return textcalls.Generate(ctx, req, req, c.generate)
	}
	return c.generate(ctx, req)
}

func (c *Chat) generate(ctx context.Context, req *provider.Request) (*provider.Response, error) {
	body := httpapi.NewBody()
	defer body.Release()
	var err error
	if body.Bytes, err = c.encode(body.Bytes, req); err != nil {
		return nil, fmt.Errorf("openai: %w", err)
	}
	resp, err := c.api.Post(ctx, chatPath, body)
	if err != nil {
		return nil, err
	}
	return c.receive(ctx, req, resp)
}

func (c *Chat) receive(ctx context.Context, req *provider.Request, resp *http.Response) (*provider.Response, error) {
	r := reply{chat: c, req: req}
	if err := r.read(ctx, resp.Body); err != nil {
		_ = resp.Body.Close()
		return nil, r.broken(ctx, err)
	}
	httpapi.Finish(resp)
	return r.response()
}

// Package openai speaks OpenAI's chat completions and Responses protocols, to
// OpenAI itself or to a compatible server such as Ollama, llama.cpp or vLLM.
//
// It reads no OPENAI_* variable and follows no redirect to another host. A
// network error, a 429 or a 5xx is tried twice more, after the server's
// Retry-After if that is at most a minute. A reply may hold 32 MiB.
//
// When a model rejects a parameter, the request is sent again in the form that
// the model takes, and the provider remembers it. Each response then names in its
// Warnings any value of yours that was left out.
package openai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/provider"
)

const (
	openAIHost    = "api.openai.com"
	chatPath      = "chat/completions"
	responsesPath = "responses"
)

// Config says which model to talk to. Spaces and line ends around a value are ignored.
type Config struct {
	// BaseURL is what comes before "/chat/completions" or "/responses", such as
	// "http://localhost:11434/v1". Empty means OpenAI, and needs an APIKey.
	BaseURL string
	// APIKey is sent as a bearer token. Local servers need none.
	APIKey string
	// Token, if set, replaces APIKey. It is asked for a bearer token before each request.
	Token func(context.Context) (string, error)
	// Model is required.
	Model string
	// HTTPClient replaces the default client, which has no timeout but the context's.
	HTTPClient *http.Client

	// TextCalls recovers tool calls that the model wrote as text, and delivers
	// <think> text as reasoning. Text becomes a call only if it names an offered
	// tool, stands outside reasoning and quoted code, does not merely repeat a
	// tool result, and the reply has no native call.
	TextCalls bool
	// PromptedTools describes the tools in the system prompt, sends calls and results
	// as text, and reads replies as TextCalls does. It is for a model that the server
	// gives no tools. A llama.cpp server that says so of its model gets it unasked.
	PromptedTools bool

	// Store lets a Responses server keep each reply. Nothing here needs it to.
	Store bool
	// AllowPlainHTTP lets the key travel unencrypted to a host other than this machine.
	AllowPlainHTTP bool
	// NoRetries sends a request that failed no second time.
	NoRetries bool

	Dialect Dialect
}

// Dialect is how servers differ.
type Dialect struct {
	// KeyHeader is the header that carries APIKey, if it is not a bearer token.
	KeyHeader string
	// MaxTokens sends the output limit as max_tokens, for servers that ignore max_completion_tokens.
	MaxTokens bool
	// InlineSchema repeats the output schema's keywords in the json_schema object,
	// for servers that take that object itself as the schema.
	InlineSchema bool
	// StrictOutput sends output schemas in their strict form, also beside tools.
	// It is always set for OpenAI's own host.
	StrictOutput bool
}

// protocol is what differs between chat completions and Responses.
type protocol interface {
	encode(buffer *httpapi.Body, req *provider.Request, changes change) error
	receive(ctx context.Context, req *provider.Request, resp *http.Response) (*provider.Response, error)
}

// client is what they share.
type client struct {
	api       *httpapi.Client
	endpoint  httpapi.Endpoint
	model     string
	owner     string // marks the state of this model's messages
	dialect   Dialect
	textCalls bool
	toolForm  toolForm
	noRetries bool
	lessons   lessons
	window    atomic.Int64 // as an overflow showed it
}

func newClient(cfg Config, path string) (*client, error) {
	address, model := text.Trim(cfg.BaseURL), text.Trim(cfg.Model)
	credential := httpapi.Credential{Key: text.Trim(cfg.APIKey), Header: cfg.Dialect.KeyHeader, Token: cfg.Token}
	if address == "" && credential.Key == "" && credential.Token == nil {
		return nil, errors.New("openai: set BaseURL for your own server, or APIKey for OpenAI")
	}
	base, err := httpapi.ParseURL(cmp.Or(address, "https://"+openAIHost+"/v1"))
	if err != nil {
		return nil, fmt.Errorf("openai: BaseURL: %w", err)
	}
	switch err := credential.Check(base); {
	case model == "":
		return nil, errors.New("openai: Model is empty")
	case errors.Is(err, httpapi.ErrUnencrypted) && cfg.AllowPlainHTTP:
	case errors.Is(err, httpapi.ErrUnencrypted):
		return nil, fmt.Errorf("openai: %w to %s; use https, or set AllowPlainHTTP", err, base.Host)
	case err != nil:
		return nil, fmt.Errorf("openai: APIKey: %w", err)
	}
	base.Path = strings.TrimSuffix(strings.TrimSuffix(base.Path, "/"+chatPath), "/"+path)
	c := &client{
		api: httpapi.New(base, credential, cfg.HTTPClient), model: model, owner: path + " " + model,
		dialect: cfg.Dialect, textCalls: cfg.TextCalls, noRetries: cfg.NoRetries,
	}
	c.toolForm.prompted.Store(cfg.PromptedTools)
	if c.toolForm.propsPath = "props"; strings.HasSuffix(base.Path, "/v1") {
		c.toolForm.propsPath = "../props"
	}
	if c.dialect.StrictOutput = c.dialect.StrictOutput || strings.EqualFold(base.Host, openAIHost); c.noRetries {
		c.api = c.api.Once()
	}
	c.endpoint = c.api.At(path)
	return c, nil
}

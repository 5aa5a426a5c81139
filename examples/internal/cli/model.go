package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/reins/reins/azure"
	"github.com/reins/reins/foundrylocal"
	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/openai"
)

const (
	openAIHost          = "api.openai.com"
	defaultFoundryModel = "qwen3.5-4b"
)

type modelFlags struct{ provider, model, baseURL, keyVariable string }

func (m *modelFlags) register(flags *flag.FlagSet) {
	flags.StringVar(&m.provider, "provider", "", "foundry, azure, azure-responses, azure-assistants, or openai for OpenAI or a compatible server\n"+
		"(default $REINS_PROVIDER, or azure if $AZURE_OPENAI_ENDPOINT is set, or foundry)")
	flags.StringVar(&m.model, "model", "", "the model's or deployment's name (default $REINS_MODEL, or "+defaultFoundryModel+" on Foundry Local)")
	flags.StringVar(&m.baseURL, "base-url", "", "the server's URL, such as http://localhost:11434/v1 (default $REINS_BASE_URL)")
	flags.StringVar(&m.keyVariable, "key-env", "", "the `variable` that holds the server's key (default OPENAI_API_KEY for OpenAI's own host, and no key for others)")
}

func setting(given, variable string) string {
	return cmp.Or(text.Trim(given), text.Trim(os.Getenv(variable)))
}

func (m *modelFlags) open(ctx context.Context) (provider.Provider, error) {
	m.model, m.baseURL = setting(m.model, "REINS_MODEL"), setting(m.baseURL, "REINS_BASE_URL")
	name := strings.ToLower(setting(m.provider, "REINS_PROVIDER"))
	if name == "" && m.baseURL == "" && azure.FromEnv().Endpoint != "" {
		name = "azure"
	}
	switch name {
	case "azure":
		return openAzure(m, "chat", azure.NewChat)
	case "azure-responses":
		return openAzure(m, "Responses", azure.NewResponses)
	case "azure-assistants":
		return openAzure(m, "Assistants", azure.NewAssistants)
	case "foundry", "":
		return m.foundry(ctx)
	case "openai":
		return m.openAI()
	default:
		return nil, fmt.Errorf("unknown provider %q: use foundry, azure, azure-responses, azure-assistants or openai", name)
	}
}

func (m *modelFlags) foundry(ctx context.Context) (provider.Provider, error) {
	shown := -1
	model, err := foundrylocal.Open(ctx, cmp.Or(m.model, defaultFoundryModel), &foundrylocal.Options{
		URL:      m.baseURL,
		Download: true,
		Progress: func(id string, percent float64) {
			if step := int(percent / 5); step != shown {
				shown = step
				Note("Downloading %s: %.0f%%", id, percent)
			}
		},
	})
	if errors.Is(err, foundrylocal.ErrNotInstalled) {
		return nil, fmt.Errorf("%w\nTo try the examples without installing it, run: python3 examples/run.py", err)
	}
	if err != nil {
		return nil, err
	}
	Note("Using %s on Foundry Local", model.ID())
	return model, nil
}

func (m *modelFlags) openAI() (provider.Provider, error) {
	address := cmp.Or(m.baseURL, "https://"+openAIHost+"/v1")
	base, err := httpapi.ParseURL(address)
	if err != nil {
		return nil, fmt.Errorf("-base-url: %w", err)
	}
	variable := text.Trim(m.keyVariable)
	if variable == "" && base.Scheme == "https" && strings.EqualFold(base.Host, openAIHost) {
		variable = "OPENAI_API_KEY"
	}
	key := setting("", variable)
	switch {
	case variable != "" && key == "":
		return nil, fmt.Errorf("%s is not set; set it, give -base-url for a server of your own, or run python3 examples/run.py", variable)
	case m.model == "":
		return nil, errors.New("name a model with -model")
	}
	Note("Using %s at %s", m.model, base.Host)
	return openai.NewChat(openai.Config{BaseURL: address, APIKey: key, Model: m.model})
}

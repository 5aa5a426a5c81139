package cli

import (
	"cmp"

	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/reins/reins/azure"
	"github.com/reins/reins/provider"
)

// Azure returns the resource in the AZURE_OPENAI_* variables. With no key, it signs in as the Azure CLI's user.
func Azure() azure.Config { return signedIn(azure.FromEnv()) }

func signedIn(cfg azure.Config) azure.Config {
	if cfg.APIKey != "" || cfg.Endpoint == "" {
		return cfg
	}
	if credential, err := azidentity.NewAzureCLICredential(nil); err == nil {
		Note("AZURE_OPENAI_API_KEY is not set, so signing in with the Azure CLI")
		cfg.Credential = credential
	}
	return cfg
}

func openAzure[P provider.Provider](m *modelFlags, api string, open func(azure.Config) (P, error)) (provider.Provider, error) {
	cfg := azure.FromEnv()
	name := &cfg.Deployment
	if api == "Assistants" {
		name = &cfg.AssistantID
	}
	cfg.Endpoint, *name = cmp.Or(m.baseURL, cfg.Endpoint), cmp.Or(m.model, *name)
	if m.keyVariable != "" {
		cfg.APIKey = setting("", m.keyVariable)
	}
	model, err := open(signedIn(cfg))
	if err != nil {
		return nil, err
	}
	Note("Using %s on Azure %s", cmp.Or(*name, "the endpoint's deployment"), api)
	return model, nil
}

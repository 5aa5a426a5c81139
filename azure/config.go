// Package azure reaches models on Azure OpenAI and Microsoft Foundry, through
// [Responses], [Chat] or [Assistants]. All three take one [Config], so an agent
// moves between them by changing its constructor. New programs should use Responses.
//
// Azure is reported to have retired the Assistants API on 2026-08-26, and to
// retire Foundry's classic agents, which have the same shape, on 2027-03-31.
//
// This package is tested against recordings, specs and stand-in servers, and not
// against a live Azure service.
package azure

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/text"
)

// Config says which resource to talk to. Spaces and line ends around a value are ignored.
type Config struct {
	// Endpoint is the resource's or project's address in any form that the portal
	// shows: with or without "/openai" or "/openai/v1", or a whole target URI,
	// which also gives the deployment and the API version.
	Endpoint string
	// Deployment names the model for Chat and Responses.
	Deployment string
	// AssistantID names the assistant or classic agent, which has its own model.
	AssistantID string
	// APIVersion picks the dated routes, such as "2024-10-21". It is passed over
	// where it cannot work: on a v1 endpoint, or for an API that it does not have.
	APIVersion string

	// APIKey is used if there is no Credential.
	APIKey string
	// Credential signs in with Microsoft Entra ID. Its tokens are cached.
	Credential azcore.TokenCredential
	// Scope is that of the tokens. The default is "https://ai.azure.com/.default"
	// for a Foundry project, and "https://cognitiveservices.azure.com/.default" otherwise.
	Scope string

	// Store lets Azure keep each reply of Responses. Nothing here needs it to.
	Store bool
	// HTTPClient replaces the default client, which has no timeout but the context's.
	HTTPClient *http.Client
}

// FromEnv returns the Config in AZURE_OPENAI_ENDPOINT, AZURE_OPENAI_API_KEY,
// AZURE_OPENAI_DEPLOYMENT, AZURE_OPENAI_API_VERSION and AZURE_OPENAI_ASSISTANT_ID.
// Nothing else in this package reads them. A constructor reports what is missing.
func FromEnv() Config {
	get := func(name string) string { return text.Trim(os.Getenv("AZURE_OPENAI_" + name)) }
	return Config{
		Endpoint: get("ENDPOINT"), APIKey: get("API_KEY"), Deployment: get("DEPLOYMENT"),
		APIVersion: get("API_VERSION"), AssistantID: get("ASSISTANT_ID"),
	}
}

// connection is a checked Config.
type connection struct {
	endpoint
	credential httpapi.Credential
}

const keyHeader = "Api-Key"

func connect(cfg Config) (*connection, error) {
	if text.Trim(cfg.Endpoint) == "" {
		return nil, missing("Endpoint", "ENDPOINT")
	}
	at, err := parseEndpoint(cfg.Endpoint)
	if err != nil {
		return nil, fmt.Errorf("azure: Endpoint: %w", err)
	}
	at.deployment, at.version = cmp.Or(text.Trim(cfg.Deployment), at.deployment), cmp.Or(text.Trim(cfg.APIVersion), at.version)
	if err := at.checkVersion(); err != nil {
		return nil, err
	}
	c := &connection{endpoint: at}
	switch key := text.Trim(cfg.APIKey); {
	case cfg.Credential != nil:
		at.scope = cmp.Or(text.Trim(cfg.Scope), at.scope)
		c.scope, c.credential.Token = at.scope, newTokenCache(cfg.Credential, at.scope).get
	case key != "":
		c.credential = httpapi.Credential{Key: key, Header: keyHeader}
	default:
		return nil, missing("Credential or APIKey", "API_KEY")
	}
	if err := c.credential.Check(&at.root); errors.Is(err, httpapi.ErrUnencrypted) {
		return nil, fmt.Errorf("azure: %w to %s; use https", err, at.root.Host)
	} else if err != nil {
		return nil, fmt.Errorf("azure: APIKey: %w", err)
	}
	return c, nil
}

func missing(field, variable string) error {
	return fmt.Errorf("azure: %s is not set; FromEnv reads AZURE_OPENAI_%s", field, variable)
}

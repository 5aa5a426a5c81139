package azure

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"

	"github.com/reins/reins/internal/azuretest"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
)

func TestEndpoints(t *testing.T) {
	const (
		host    = "https://n.openai.azure.com"
		v1      = "/openai/v1"
		threads = "/openai?api-version=2024-05-01-preview"
		dated   = "/openai/deployments/d?api-version=2024-10-21"
	)
	for _, c := range []struct {
		paths                    []string
		version, prefix          string
		chat, responses, threads string
	}{
		{[]string{"", "/", "//", "/openai", "//openai/", "/OpenAI", " \r\n", "/models"}, "", "", v1, v1, threads},
		{[]string{"", "/openai/"}, " 2024-10-21\r", "", dated, v1, threads},
		{[]string{""}, "2025-04-01-Preview", "", "/openai/deployments/d?api-version=2025-04-01-preview", "/openai?api-version=2025-04-01-preview", "/openai?api-version=2025-04-01-preview"},
		{[]string{v1, v1 + "/", v1 + "/v1", v1 + v1, v1 + "/chat/completions", v1 + "/responses?api-version=preview"}, "2024-10-21", "", v1, v1, threads},
		{[]string{"/openai/deployments/x", "/openai/deployments/openai/chat/completions?api-version=2024-10-21"}, "", "", dated, v1, threads},
		{[]string{"/gw/a%20b", "/gw/a%20b/openai/"}, "", "/gw/a%20b", v1, v1, threads},
		{[]string{"/openai/openai/v1"}, "", "/openai", v1, v1, threads},
		{[]string{"/api/projects/openai", "/api/projects/openai/openai/v1/"}, "2024-10-21", "/api/projects/openai", v1, v1, "?api-version=2025-05-01"},
	} {
		for _, path := range c.paths {
			for _, start := range []string{host, "\uFEFF " + host, "n.openai.azure.com"} {
				conn := testkit.Must(connect(Config{Endpoint: start + path, APIVersion: c.version, APIKey: "k", Deployment: "d "}))
				root := host + c.prefix
				if got, want := fmt.Sprint(conn.chatBase(), conn.responsesBase(), conn.threadsBase()), root+c.chat+" "+root+c.responses+" "+root+c.threads; got != want {
					t.Errorf("%q:\n got %s\nwant %s", start+path, got, want)
				}
			}
		}
	}
}

func FuzzEndpoint(f *testing.F) {
	f.Add("https://n.example/gw/openai/deployments/a%2Fb/chat/completions?api-version=2024-10-21&k=v")
	f.Fuzz(func(t *testing.T, address string) {
		if e, err := parseEndpoint(address); err == nil && e.chatBase().Host != e.threadsBase().Host {
			t.Error("the routes have two hosts")
		}
	})
}

func TestBadConfig(t *testing.T) {
	for cfg, want := range map[*Config]string{
		{}: "AZURE_OPENAI_ENDPOINT", {Endpoint: "h"}: "AZURE_OPENAI_API_KEY", {Endpoint: "h", APIKey: "secret"}: "AZURE_OPENAI_DEPLOYMENT",
		{Endpoint: "http://h.example", APIKey: "secret"}: "unencrypted", {Endpoint: "http://h.example", Credential: &credential{}}: "unencrypted",
		{Endpoint: "ftp://h"}: "https://", {Endpoint: "h", APIKey: "secret\nX: y"}: "line break",
		{Endpoint: "h", APIKey: "secret", APIVersion: "2024&x=1"}: "API version", {Endpoint: "h", APIKey: "secret", Deployment: ".."}: "not a deployment",
	} {
		if _, err := NewChat(*cfg); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v gives %v, want %s", cfg, err, want)
		}
	}
	if _, err := NewAssistants(Config{Endpoint: "h", APIKey: "k"}); err == nil || !strings.Contains(err.Error(), "AZURE_OPENAI_ASSISTANT_ID") {
		t.Errorf("got %v", err)
	}
}

func TestFromEnvAndNothingElse(t *testing.T) {
	for name, open := range constructors {
		res := azuretest.New(t, providertest.NewScript(providertest.Say("Hi.")))
		for _, pair := range append(res.Env(), "AZURE_OPENAI_API_VERSION=", "OPENAI_API_KEY=other", "OPENAI_ORG_ID=other") {
			variable, value, _ := strings.Cut(pair, "=")
			t.Setenv(variable, value+"\r")
		}
		res.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if headers := fmt.Sprint(r.Header); strings.Contains(headers, "other") || strings.Contains(headers, "Bearer") {
				t.Errorf("%s sent %s", name, headers)
			}
			next.ServeHTTP(w, r)
		})
		model := open(FromEnv())
		if _, err := model.Generate(t.Context(), hello()); err != nil || strings.Contains(fmt.Sprintf("%+v %#v", model, model), azuretest.Key) {
			t.Errorf("%s: %v, or the key can be printed", name, err)
		}
	}
}

type credential struct {
	asked atomic.Int32
	scope atomic.Pointer[string]
	err   error
}

func (c *credential) GetToken(_ context.Context, opts policy.TokenRequestOptions) (azcore.AccessToken, error) {
	c.asked.Add(1)
	c.scope.Store(&opts.Scopes[0])
	return azcore.AccessToken{Token: azuretest.Token, ExpiresOn: time.Now().Add(time.Hour)}, c.err
}

func TestEntra(t *testing.T) {
	for name, open := range constructors {
		for _, c := range []struct{ path, scope, want string }{
			{"", "", "https://cognitiveservices.azure.com/.default"}, {azuretest.Project, "", "https://ai.azure.com/.default"}, {"", " api://mine ", "api://mine"},
		} {
			cfg, cred := configOf(azuretest.New(t, providertest.NewScript(providertest.Say("Hi.")))), new(credential)
			cfg.Endpoint, cfg.Credential, cfg.Scope, cfg.APIKey = cfg.Endpoint+c.path, cred, c.scope, "stale"
			if _, err := open(cfg).Generate(t.Context(), hello()); err != nil || cred.asked.Load() != 1 || *cred.scope.Load() != c.want {
				t.Errorf("%s%s: %v, after %d tokens", name, c.path, err, cred.asked.Load())
			}
		}
		cfg := configOf(azuretest.New(t, nil))
		cfg.Credential = &credential{err: errors.New("run az login")}
		if _, err := open(cfg).Generate(t.Context(), hello()); !errors.Is(err, provider.ErrUnauthorized) || !strings.Contains(err.Error(), "az login") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestTokensAreRenewed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cred := new(credential)
		cache := newTokenCache(cred, "scope")
		for _, step := range []struct {
			wait         time.Duration
			broken, fail bool
			asked        int32
		}{{0, false, false, 1}, {50 * time.Minute, false, false, 1}, {6 * time.Minute, true, false, 2}, {5 * time.Minute, true, true, 10}, {0, false, false, 11}} {
			time.Sleep(step.wait)
			cred.err = map[bool]error{true: errors.New("down")}[step.broken]
			var group sync.WaitGroup
			for range 8 {
				group.Go(func() {
					if _, err := cache.get(t.Context()); (err != nil) != step.fail {
						t.Errorf("%+v: %v", step, err)
					}
				})
			}
			if group.Wait(); cred.asked.Load() != step.asked {
				t.Errorf("%+v: %d tokens", step, cred.asked.Load())
			}
		}
	})
}

package azure

import (
	"context"
	"errors"
	"flag"
	"net/http"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/azuretest"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

var live = flag.Bool("live", false, "run TestResource against the resource in the AZURE_OPENAI_* variables")

func TestMain(m *testing.M) {
	if flag.Parse(); *live { // its connections stay open
		m.Run()
		return
	}
	goleak.VerifyTestMain(m)
}

var constructors = map[string]func(Config) provider.Provider{
	"Chat":       func(cfg Config) provider.Provider { return testkit.Must(NewChat(cfg)) },
	"Responses":  func(cfg Config) provider.Provider { return testkit.Must(NewResponses(cfg)) },
	"Assistants": func(cfg Config) provider.Provider { return testkit.Must(NewAssistants(cfg)) },
}

func configOf(res *azuretest.Resource) Config {
	return Config{Endpoint: res.URL, APIKey: azuretest.Key, Deployment: "gpt", AssistantID: azuretest.Assistant}
}

func hello() *provider.Request {
	return &provider.Request{Messages: []provider.Message{provider.User("Hello.")}}
}

func TestConformance(t *testing.T) {
	for name, open := range constructors {
		for route, change := range map[string]func(*Config){
			"default": func(*Config) {},
			"dated":   func(cfg *Config) { cfg.APIVersion = "2025-04-01-preview" },
			"project": func(cfg *Config) { cfg.Endpoint, cfg.Credential = cfg.Endpoint+azuretest.Project, new(credential) },
		} {
			t.Run(name+"/"+route, func(t *testing.T) {
				t.Parallel()
				providertest.TestProvider(t, func(t *testing.T, backend provider.Provider) provider.Provider {
					cfg := configOf(azuretest.New(t, backend))
					change(&cfg)
					return open(cfg)
				}, map[string][]providertest.Lack{"Assistants": {providertest.NoReasoning}}[name]...)
			})
		}
	}
}

type report struct {
	Status string   `json:"status" jsonschema:"enum=up,enum=down"`
	Owner  *string  `json:"owner"`
	Disks  []disk   `json:"disks"`
	Tags   []string `json:"tags,omitempty"`
}

type disk struct {
	Name string `json:"name"`
	Free int    `json:"free" jsonschema:"minimum=0"`
}

// TestResource takes one conversation through a tool call, a stream and a typed answer. It passes
// on any capable model, so -live runs it on a real resource.
func TestResource(t *testing.T) {
	for name, open := range constructors {
		t.Run(name, func(t *testing.T) {
			script := providertest.NewScript(
				providertest.Call("inspect", `{"Host":"web-1"}`), providertest.Say("It has 4711 GB free."), providertest.Say("It is sda."),
				providertest.Say(`{"status":"up","owner":null,"disks":[{"name":"sda","free":4711}],"tags":null}`))
			res := azuretest.New(t, script)
			cfg := configOf(res)
			if *live {
				if cfg = FromEnv(); name == "Assistants" && cfg.AssistantID == "" {
					t.Skip("AZURE_OPENAI_ASSISTANT_ID is not set")
				}
			}
			inspect := tools.Func("inspect", "Reports on a host.", risk.Low, func(context.Context, struct{ Host string }) (string, error) {
				return "The host is up. It has no owner and no tags. Its one disk, sda, has 4711 GB free.", nil
			})
			agent, transcript := &harness.Agent{Provider: open(cfg), Tools: testkit.Must(tools.NewRegistry(inspect))}, memory.New()
			result, err := agent.Run(t.Context(), transcript, provider.User("How many GB are free on web-1?"))
			if err != nil {
				t.Fatal(err)
			}
			testkit.Contains(t, result.Text, "711")

			var streamed strings.Builder
			for event, err := range agent.Stream(t.Context(), transcript, provider.User("What is the disk called?")) {
				if delta, ok := event.(harness.TextDelta); ok {
					streamed.WriteString(delta.Text)
				} else if err != nil {
					t.Fatal(err)
				}
			}
			testkit.Contains(t, streamed.String(), "sda")

			got, _, err := harness.Ask[report](t.Context(), agent, transcript, provider.User("Give the report, in GB."))
			if diff := cmp.Diff([]disk{{"sda", 4711}}, got.Disks); err != nil || diff != "" || got.Status != "up" {
				t.Errorf("got %+v, %v", got, err)
			}
			switch {
			case *live:
			case name != "Assistants":
				testkit.Contains(t, string(script.Requests()[3].OutputSchema), `"required":["status","owner","disks","tags"]`, `"owner":{"type":["string","null"]}`)
			case len(res.Statuses()) != 3 || res.Count("POST /openai/threads?") != 1:
				t.Errorf("it made %d threads and the runs %v", res.Count("POST /openai/threads?"), res.Statuses())
			}
		})
	}
}

func TestErrorsNameTheCure(t *testing.T) {
	const filtered = `{"error":{"code":"content_filter","param":"prompt","message":"Filtered.","innererror":{"content_filter_result":{"hate":{"filtered":false},"jailbreak":{"filtered":true}}}}}`
	for name, open := range constructors {
		for _, c := range []struct {
			status int
			body   string
			kind   error
			says   []string
		}{
			{404, `{"error":{"code":"DeploymentNotFound","message":"It does not exist."}}`, provider.ErrRejected, []string{`no deployment "azure/gpt 4.1"`}},
			{404, `{"error":{"code":"404","message":"Resource not found"}}`, provider.ErrRejected, []string{"API version"}},
			{401, `{"statusCode":401,"message":"Bad key ` + azuretest.Key + `"}`, provider.ErrUnauthorized, []string{"Bad key [key]", "key belongs to 127.0.0.1"}},
			{403, `{"error":{"message":"Public access is disabled."}}`, provider.ErrUnauthorized, []string{"network rules"}},
			{400, filtered, provider.ErrFiltered, []string{"[jailbreak]", "filter"}},
			{429, `{"error":{"code":"429","message":"Please retry after 86400 seconds."}}`, provider.ErrRateLimited, []string{"24h", "quota"}},
			{400, `{"error":{"code":"context_length_exceeded","message":"This model's maximum context length is 8192 tokens."}}`, provider.ErrContextOverflow, []string{"8192"}},
			{410, `{"error":{"code":"assistants_api_deprecated"}}`, provider.ErrRetired, []string{"NewResponses"}},
		} {
			res := azuretest.New(t, nil)
			res.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
				w.Header().Set("Apim-Request-Id", "abc")
				testkit.Body(c.status, c.body)(w, r)
			})
			cfg := configOf(res)
			cfg.Deployment, cfg.APIVersion = "azure/gpt 4.1", "2024-10-21"
			_, err := open(cfg).Generate(t.Context(), hello())
			failed, _ := errors.AsType[*provider.Error](err)
			if !errors.Is(err, c.kind) || res.Count() != 1 || failed.RequestID != "abc" {
				t.Fatalf("%s: got %v after %d requests, want %v", name, err, res.Count(), c.kind)
			}
			if testkit.Contains(t, err.Error(), c.says...); name == "Chat" && res.Count("/deployments/azure%2Fgpt%204.1/chat") != 1 {
				t.Error("the deployment's name was not escaped")
			}
		}
	}
}

func TestSecretsStayWithTheResource(t *testing.T) {
	for name, open := range constructors {
		res, other := azuretest.New(t, nil), azuretest.New(t, nil)
		res.Intercept(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
			if token := r.Header.Get("Authorization"); token != "" {
				azuretest.Fail(w, http.StatusUnauthorized, "", "Bad "+token)
				return
			}
			http.Redirect(w, r, other.URL+r.URL.Path, http.StatusTemporaryRedirect)
		})
		cfg := configOf(res)
		if _, err := open(cfg).Generate(t.Context(), hello()); err == nil || other.Count() > 0 {
			t.Errorf("%s followed a redirect: %v", name, err)
		}
		cfg.Credential = new(credential)
		_, err := open(cfg).Generate(t.Context(), hello())
		testkit.Contains(t, err.Error(), "Bad Bearer [key]", "has a role")
	}
}

func TestFilteredInputDoesNotRuinTheConversation(t *testing.T) {
	for name, block := range map[string]*provider.Error{"Chat": {Kind: provider.ErrRejected, Code: "content_filter"}, "Assistants": {Kind: provider.ErrFiltered}} {
		t.Run(name, func(t *testing.T) { testFilteredInput(t, name, providertest.Reply{Err: block}) })
	}
}

func testFilteredInput(t *testing.T, name string, blocked providertest.Reply) {
	script := providertest.NewScript(blocked, providertest.Call("read", "{}"), blocked, providertest.Say("Fine."))
	read := tools.Func("read", "Reads.", risk.Low, func(context.Context, struct{}) (string, error) { return "rude result", nil })
	agent := &harness.Agent{Provider: constructors[name](configOf(azuretest.New(t, script))), Tools: testkit.Must(tools.NewRegistry(read))}
	transcript := memory.New()
	for i, input := range []string{"rude question", "Read it.", "Read it."} {
		if _, err := agent.Run(t.Context(), transcript, provider.User(input)); errors.Is(err, provider.ErrFiltered) != (i < 2) {
			t.Fatalf("%s: %v", input, err)
		}
	}
	sent := script.Requests()[3].Messages
	if len(sent) != 4 || sent[0].Text != "Read it." || strings.Contains(sent[2].Text, "rude") || transcript.Records()[0].Message.Text != "rude question" {
		t.Errorf("it sent %+v", sent)
	}
}

func TestWarningsReachTheResult(t *testing.T) {
	for _, name := range []string{"Responses", "Assistants"} {
		model := constructors[name](configOf(azuretest.New(t, providertest.NewScript(providertest.Call("f", "{}"), providertest.Say("Hi.")))))
		agent := &harness.Agent{Provider: model, Sampling: provider.Sampling{Seed: new(int64(1))}}
		if got := testkit.Must(agent.Run(t.Context(), memory.New(), provider.User("Hello."))).Warnings; len(got) != 1 || !strings.Contains(got[0], "seed") {
			t.Errorf("%s: %q", name, got)
		}
	}
}

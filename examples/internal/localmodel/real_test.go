// Package localmodel holds the scripts behind examples/run.py, and the tests that
// need the real Foundry Local runtime and model that they set up.
package localmodel

import (
	"context"
	"errors"
	"flag"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/reins/reins/foundrylocal"
	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/openai"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

var served = flag.Bool("real", false, "a real runtime is at REINS_BASE_URL")

var (
	baseURL, alias = os.Getenv("REINS_BASE_URL"), os.Getenv("REINS_MODEL")
	greedy         = provider.Sampling{Temperature: new(0.0)}
)

func connect(t *testing.T) *foundrylocal.Server {
	if !*served {
		t.Skip("needs a real model: run python3 examples/run.py --test")
	}
	return testkit.Must(foundrylocal.Connect(t.Context(), &foundrylocal.Options{URL: baseURL}))
}

func open(t *testing.T) *foundrylocal.Model { return testkit.Must(connect(t).Open(t.Context(), alias)) }

func needCore2(t *testing.T) {
	if testkit.Must(connect(t).Status(t.Context())).Generation != "core 2" {
		t.Skip("runtime 2.0 cannot do this")
	}
}

// weatherAgent has a tool whose result no model could guess.
func weatherAgent(model provider.Provider) *harness.Agent {
	type place struct {
		City string `json:"city"`
	}
	return &harness.Agent{Provider: model, Sampling: greedy, MaxOutputTokens: 300, Tools: testkit.Must(tools.NewRegistry(
		tools.Func("get_temperature", "Gets the current temperature in a city.", risk.Low, func(_ context.Context, p place) (string, error) {
			return "It is 37 degrees in " + p.City + ".", nil
		})))}
}

func answer(t *testing.T, agent *harness.Agent, streamed bool, input ...provider.Message) (text string) {
	var err error
	if streamed {
		var event harness.Event
		for event, err = range agent.Stream(t.Context(), memory.New(), input...) {
			if delta, ok := event.(harness.TextDelta); ok {
				text += delta.Text
			}
		}
	} else {
		var result *harness.Result
		result, err = agent.Run(t.Context(), memory.New(), input...)
		text = result.Text
	}
	if t.Log(text); err != nil {
		t.Error(err)
	}
	return text
}

func TestAnswerRestsOnTheTool(t *testing.T) {
	for name, choice := range map[string]provider.ToolChoice{"auto": {}, "forced": provider.Force("get_temperature")} {
		testkit.BothWays(t, name, func(t *testing.T, streamed bool) {
			agent := weatherAgent(open(t))
			agent.ToolChoice = choice
			text := answer(t, agent, streamed, provider.User("What is the temperature in Oslo?"))
			if testkit.Contains(t, text, "37"); strings.Contains(text, "<") {
				t.Errorf("markup reached the text: %q", text)
			}
		})
	}
}

// TestRuntimesOwnToolCalling must end in a call, also if the model fumbles the
// runtime's form and prompted tools have to take over.
func TestRuntimesOwnToolCalling(t *testing.T) {
	needCore2(t)
	agent := weatherAgent(testkit.Must(connect(t).Open(t.Context(), "nameless-native")))
	agent.ToolChoice = provider.Force("get_temperature")
	testkit.Contains(t, answer(t, agent, false, provider.User("What is the temperature in Oslo?")), "37")
}

// TestDefaultAvoidsTheRuntimesForm uses a model for which the runtime would take tools.
func TestDefaultAvoidsTheRuntimesForm(t *testing.T) {
	needCore2(t)
	agent := weatherAgent(testkit.Must(connect(t).Open(t.Context(), alias+"-native")))
	testkit.Contains(t, answer(t, agent, false, provider.User("How warm is it in Oslo right now?")), "37")
}

// TestHistoryIsAccepted sends calls and results natively, a model's garbage among them.
func TestHistoryIsAccepted(t *testing.T) {
	needCore2(t)
	testkit.BothWays(t, "openai", func(t *testing.T, streamed bool) {
		chat := testkit.Must(openai.NewChat(openai.Config{BaseURL: baseURL, Model: open(t).ID()}))
		testkit.Contains(t, answer(t, &harness.Agent{Provider: chat, Sampling: greedy}, streamed,
			provider.User("What is the temperature in Oslo?"),
			provider.Message{Role: provider.RoleAssistant, Calls: []provider.ToolCall{{ID: "a", Name: "get.temperature", Arguments: "city=Oslo"}}},
			provider.Message{Role: provider.RoleTool, CallID: "a", Text: "It is 37 degrees in Oslo."}), "37")
	})
}

func TestTypedAnswer(t *testing.T) {
	needCore2(t)
	type capital struct {
		City      string `json:"city"`
		Continent string `json:"continent" jsonschema:"enum=Asia,enum=Europe"`
	}
	agent := &harness.Agent{Provider: open(t), Sampling: greedy, MaxOutputTokens: 600}
	got, _, err := harness.Ask[capital](t.Context(), agent, memory.New(), provider.User("What is the capital of Belgium?"))
	if err != nil || got != (capital{"Brussels", "Europe"}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestRecovery(t *testing.T) {
	testkit.BothWays(t, "unloaded, and the limit too large", func(t *testing.T, streamed bool) {
		agent := &harness.Agent{Provider: open(t), Sampling: greedy, MaxOutputTokens: 100_000}
		server := connect(t)
		if err := server.Unload(t.Context(), alias); err != nil || testkit.Must(server.Info(t.Context(), alias)).Loaded {
			t.Fatalf("it is still loaded: %v", err)
		}
		var group sync.WaitGroup
		for range 3 {
			group.Go(func() {
				testkit.Contains(t, answer(t, agent, streamed, provider.User("What is the capital of Belgium?")), "Brussels")
			})
		}
		group.Wait()
	})
}

func TestErrors(t *testing.T) {
	testkit.BothWays(t, "overflow and cut-off", func(t *testing.T, streamed bool) {
		model := open(t)
		req := &provider.Request{Messages: []provider.Message{provider.User(strings.Repeat("word ", 9000))}, MaxOutputTokens: 3}
		if streamed {
			req.OnDelta = func(provider.Delta) {}
		}
		_, err := model.Generate(t.Context(), req)
		if failed, _ := errors.AsType[*provider.Error](err); !errors.Is(err, provider.ErrContextOverflow) || failed.Overflow.Window != 8192 || failed.Overflow.Input < 9000 {
			t.Errorf("got %#v", err)
		}
		req.Messages[0].Text = "Tell a long story."
		if _, err = model.Generate(t.Context(), req); !errors.Is(err, provider.ErrCutOff) {
			t.Errorf("got %v", err)
		}
	})
	if _, err := connect(t).Open(t.Context(), "no-such-model"); !errors.Is(err, foundrylocal.ErrUnknownModel) {
		t.Errorf("got %v", err)
	}
}

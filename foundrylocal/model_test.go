package foundrylocal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

var say = providertest.Say

const (
	noMarkers = "structured tool calling requires model-published opening and closing tool markers"
	textCall  = "<tool_call>\n{\"name\": \"weather\", \"arguments\": {\"city\": \"Oslo\"}}\n</tool_call>"
)

var weather = testkit.Must(tools.NewRegistry(tools.Raw("weather", "Gets the\nweather.", risk.Low,
	[]byte(`{"type":"object","properties":{"city":{"type":["string","null"],"description":"Its\nname."}},"required":["city"]}`),
	func(_ context.Context, arguments json.RawMessage) (string, error) {
		return "Hail for " + string(arguments), nil
	})))

func question() *provider.Request {
	return &provider.Request{Messages: []provider.Message{provider.User("Weather in Oslo?")}}
}

func (s *standIn) open() *Model {
	return testkit.Must(Open(s.t.Context(), alias, &Options{URL: s.url}))
}

func generate(t *testing.T, m *Model, streamed bool, req *provider.Request) (*provider.Response, error) {
	text := ""
	if streamed {
		req.OnDelta = func(d provider.Delta) { text += d.Text }
	}
	resp, err := m.Generate(t.Context(), req)
	if err == nil && streamed && text != resp.Message.Text {
		t.Errorf("streamed %q for %q", text, resp.Message.Text)
	}
	return resp, err
}

// answer returns the reply's text and calls, or the error's text.
func answer(t *testing.T, m *Model, streamed bool, req *provider.Request) string {
	resp, err := generate(t, m, streamed, req)
	if err != nil {
		return err.Error()
	}
	text := resp.Message.Text
	for _, call := range resp.Message.Calls {
		text += call.Name + call.Arguments
	}
	return text
}

func eachWay(t *testing.T, test func(t *testing.T, r release, streamed bool)) {
	for _, r := range releases {
		testkit.BothWays(t, string(r), func(t *testing.T, streamed bool) { test(t, r, streamed) })
	}
}

func TestConformance(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		providertest.TestProvider(t, func(t *testing.T, backend provider.Provider) provider.Provider {
			s := newStandIn(t, r)
			s.backend = backend
			return s.open()
		})
	})
}

func TestCallsWrittenAsText(t *testing.T) {
	for _, written := range []string{textCall, `[{"name":"weather","parameters":{"city":"Oslo"}}]`} {
		eachWay(t, func(t *testing.T, r release, streamed bool) {
			req := question()
			req.Tools = weather.List()
			got := answer(t, newStandIn(t, r, say("<think>I need a tool.</think>\n"+written)).open(), streamed, req)
			if strings.ReplaceAll(got, " ", "") != `weather{"city":"Oslo"}` {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestPromptedTools(t *testing.T) {
	for _, toolError := range []string{noMarkers, "Model emitted an invalid tool call: Tool-call output was interrupted"} {
		testkit.BothWays(t, toolError[:10], func(t *testing.T, streamed bool) {
			s := newStandIn(t, cli014, say(textCall), say("It hails."))
			s.toolError = toolError
			agent := &harness.Agent{Provider: s.open(), System: "Be brief.", Tools: weather, ToolChoice: provider.Force("weather")}
			transcript, text := memory.New(), ""
			if streamed {
				for event, err := range agent.Stream(t.Context(), transcript, provider.User("Oslo?")) {
					if delta, ok := testkit.Must(event, err).(harness.TextDelta); ok {
						text += delta.Text
					}
				}
			} else {
				text = testkit.Must(agent.Run(t.Context(), transcript, provider.User("Oslo?"))).Text
			}
			if text != "It hails." || s.count("chat") != 3 || transcript.Messages()[2].Role != provider.RoleTool {
				t.Errorf("got %q after %d requests", text, s.count("chat"))
			}
			first, second := s.requests()[0], s.requests()[1]
			testkit.Contains(t, first.System, "Be brief.", `"name": "weather"`, "must call weather")
			testkit.Contains(t, second.Messages[1].Text+second.Messages[2].Text, textCall, `Hail for {"city":"Oslo"}`)
		})
	}
}

func TestForcedChoiceIsInsistedOn(t *testing.T) {
	eachWay(t, func(t *testing.T, r release, streamed bool) {
		s := newStandIn(t, r, say("It is sunny."), say(`{"city":"Oslo"}`), say("No."), say("No."))
		m, req := s.open(), question()
		req.Tools, req.ToolChoice = append(weather.List(), provider.Tool{Name: "other"}), provider.Force("weather")
		if got := answer(t, m, streamed, req); got != `weather{"city":"Oslo"}` || (s.requests()[1].OutputSchema != nil) != (r == sdk22 || r == cli014) {
			t.Errorf("got %s, after %+v", got, s.requests()[1])
		}
		if _, err := generate(t, m, streamed, req); !errors.Is(err, provider.ErrBadReply) || s.count("chat") != 4 || req.Messages[0].Text != "Weather in Oslo?" {
			t.Errorf("got %v after %d requests", err, s.count("chat"))
		}
	})
}

func TestTypedAnswers(t *testing.T) {
	type cities struct {
		Names []string `json:"names" jsonschema:"uniqueItems=true"`
	}
	eachRelease(t, func(t *testing.T, r release) {
		s := newStandIn(t, r, say("Oslo, of course."), say("<think>JSON, then.</think>\n```json\n{\"names\":[\"Oslo\"]}\n```"))
		got, _, err := harness.Ask[cities](t.Context(), &harness.Agent{Provider: s.open()}, memory.New(), provider.User("Which?"))
		if err != nil || !slices.Equal(got.Names, []string{"Oslo"}) || strings.Count(s.requests()[0].System, "uniqueItems") != 1 {
			t.Errorf("got %v, %v", got, err)
		}
	})
}

func TestOutputLimitShrinksToFit(t *testing.T) {
	eachWay(t, func(t *testing.T, r release, streamed bool) {
		s := newStandIn(t, r, say("One."), say("Two."))
		s.window = 2000
		m := s.open()
		if resp, err := generate(t, m, streamed, question()); err != nil || resp.ContextWindow != 2000 || s.requests()[0].MaxOutputTokens != 1000 {
			t.Fatalf("got %+v, %v", resp, err)
		}
		before := s.count("chat")
		if answer(t, m, streamed, question()) != "Two." || s.count("chat") != before+1 {
			t.Error("the window was not remembered")
		}
		s.with(func() { s.window = 900 })
		_, err := generate(t, m, streamed, question())
		if failed, _ := errors.AsType[*provider.Error](err); !errors.Is(err, provider.ErrContextOverflow) || failed.Overflow != (provider.Overflow{Window: 900, Input: 1000, Output: 500}) {
			t.Errorf("got %#v", err)
		}
	})
}

func TestReplyThatFillsTheLimitIsCutOff(t *testing.T) {
	req := question()
	req.MaxOutputTokens = 5
	m := newStandIn(t, cli010, providertest.Reply{Text: "It is", Usage: provider.Usage{Input: 9, Output: 5}}).open()
	if _, err := generate(t, m, false, req); !errors.Is(err, provider.ErrCutOff) {
		t.Errorf("got %v", err)
	}
}

// together makes n requests at once, each of which must be answered "Hello.".
func together(t *testing.T, n int, streamed bool, models ...*Model) {
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() {
			if got := answer(t, models[i%len(models)], streamed, question()); got != "Hello." {
				t.Error(got)
			}
		})
	}
	group.Wait()
}

func hellos(n int) []providertest.Reply { return slices.Repeat([]providertest.Reply{say("Hello.")}, n) }

func TestRecoveryIsShared(t *testing.T) {
	eachWay(t, func(t *testing.T, r release, streamed bool) {
		s := newStandIn(t, r, hellos(16)...).onPath()
		m := testkit.Must(Open(t.Context(), alias, &Options{Parallel: 4}))
		loads := 1
		if r == cli08 { // which loads for itself
			loads = 0
		}

		s.with(func() { s.loaded, s.log = nil, nil })
		if together(t, 8, streamed, m); s.count("loaded") != loads {
			t.Errorf("after an unload: %q", s.log)
		}

		old := s.server.Listener.Addr().String()
		s.stop()
		usurper := httptest.NewUnstartedServer(stranger(t))
		_ = usurper.Listener.Close()
		usurper.Listener = testkit.Must(net.Listen("tcp", old))
		usurper.Start()
		defer usurper.Close()
		s.with(func() { s.start(); s.log = nil })
		together(t, 8, streamed, m)
		if asked := s.count("foundry service status") + s.count("foundry server status --output json"); s.count("loaded") != loads || asked > 2 {
			t.Errorf("after a move: %q", s.log)
		}
	})
}

func TestFailedRecoveryIsShared(t *testing.T) {
	s := newStandIn(t, cli014).onPath()
	m := testkit.Must(Open(t.Context(), alias, nil))
	s.stop()
	s.with(func() {
		s.cliOverride = func(command string) *cliReply {
			return map[string]*cliReply{"server start": {Output: "out of memory", Code: 1}}[command]
		}
	})
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() { testkit.Contains(t, answer(t, m, false, question()), "out of memory") })
	}
	if group.Wait(); s.count("foundry server start") != 1 {
		t.Errorf("it was started %d times", s.count("foundry server start"))
	}
}

func TestRecoveryIsTriedOnce(t *testing.T) {
	s := newStandIn(t, cli014, slices.Repeat([]providertest.Reply{{Err: errors.New("Model not loaded")}}, 5)...)
	m := s.open()
	if got := answer(t, m, false, question()); s.count("chat") != 2 || !strings.Contains(got, "not loaded") {
		t.Errorf("got %s after %q", got, s.log)
	}
	s.stop()
	if _, err := generate(t, m, false, question()); !errors.Is(err, provider.ErrUnavailable) {
		t.Errorf("got %v", err)
	}
}

type slow struct{ provider.Provider }

func (s slow) Generate(ctx context.Context, req *provider.Request) (*provider.Response, error) {
	time.Sleep(5 * time.Millisecond)
	return s.Provider.Generate(ctx, req)
}

func TestOneRequestAtATime(t *testing.T) {
	s := newStandIn(t, cli014, hellos(12)...)
	s.backend, s.toolError = slow{s.backend}, noMarkers
	if together(t, 12, false, s.open(), s.open()); s.mostBusy != 1 {
		t.Errorf("%d requests ran at once", s.mostBusy)
	}
}

func TestSimplify(t *testing.T) {
	got := simplify(weather.List(), true)[0]
	if want := `Gets the weather. {"type":"object","properties":{"city":{"type":"string","description":"Its name."}},"required":["city"]}`; fmt.Sprintf("%s %s", got.Description, got.Schema) != want {
		t.Errorf("got %s", got)
	}
	testkit.Contains(t, string(weather.List()[0].Schema), `"null"`)
}

func TestAnyRequiredCallIsInsistedOn(t *testing.T) {
	eachWay(t, func(t *testing.T, r release, streamed bool) {
		s, req := newStandIn(t, r, say("It is sunny."), say(textCall)), question()
		req.Tools, req.ToolChoice = append(weather.List(), provider.Tool{Name: "other"}), provider.ToolChoice{Mode: provider.ToolsRequired}
		if got := answer(t, s.open(), streamed, req); got != `weather{"city": "Oslo"}` {
			t.Fatalf("got %s", got)
		}
		testkit.Contains(t, s.requests()[1].Messages[0].Text, "must call one of the tools")
	})
}

func TestGraniteIsSparedTheRuntimesForm(t *testing.T) {
	eachRelease(t, func(t *testing.T, r release) {
		const graniteID = "granite-4.0-350m-generic-cpu:1"
		s := newStandIn(t, r, hellos(2)...)
		s.with(func() {
			s.catalog, s.cached = append(s.catalog, entry{graniteID, "granite", "Cpu", "CPUExecutionProvider"}), append(s.cached, graniteID)
		})
		for i, name := range []string{alias, "granite"} {
			req := question()
			req.Tools = weather.List()
			answer(t, testkit.Must(Open(t.Context(), name, &Options{URL: s.url})), false, req)
			if prompted := len(s.requests()[i].Tools) == 0; prompted != (name == "granite" && (r == sdk22 || r == cli014)) {
				t.Errorf("%s: prompted is %v", name, prompted)
			}
		}
	})
}

func TestCallAsTextEndsTheRuntimesForm(t *testing.T) {
	for first, prompted := range map[*providertest.Reply]bool{new(say(textCall)): true, new(providertest.Call("weather", `{"city":"Oslo"}`)): false} {
		s := newStandIn(t, sdk22, *first, say("It hails."))
		testkit.Must((&harness.Agent{Provider: s.open(), Tools: weather}).Run(t.Context(), memory.New(), provider.User("Oslo?")))
		if sent := s.requests(); len(sent[0].Tools) == 0 || (len(sent[1].Tools) == 0) != prompted {
			t.Errorf("after %+v, got %+v", first, sent)
		}
	}
}

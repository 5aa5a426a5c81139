package harness_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/ledger"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
)

// counting is a model that charges for images and reasoning, and four bytes a token for text.
type counting struct {
	name                  string
	window, advertises    int
	perImage, thinks      int  // tokens; if it thinks, it makes one call a turn
	numberless, inputOnly bool // about its overflows, and what it checks

	requests, overflows int
	last                provider.Request
}

func (m *counting) Generate(_ context.Context, req *provider.Request) (*provider.Response, error) {
	tokens := 20 + len(req.System)/4
	for _, message := range req.Messages {
		tokens += 4 + (len(message.Text)+len(message.Reasoning))/4 + len(message.Images)*m.perImage + 10*len(message.Calls)
	}
	m.requests, m.last = m.requests+1, *req
	if tokens > m.window || !m.inputOnly && tokens+req.MaxOutputTokens > m.window {
		err := &provider.Error{Kind: provider.ErrContextOverflow}
		if m.overflows++; !m.numberless {
			err.Overflow = provider.Overflow{Window: m.window, Input: tokens}
		}
		return nil, err
	}
	reply := provider.Assistant("Done.")
	if m.thinks > 0 && req.Messages[len(req.Messages)-1].Role == provider.RoleUser {
		reply.Reasoning, reply.Calls = prose(m.thinks), []provider.ToolCall{{Name: "fetch", Arguments: `{"Size":10}`}}
	}
	if req.OnDelta != nil {
		req.OnDelta(provider.Delta{Text: reply.Text})
	}
	return &provider.Response{Model: m.name, ContextWindow: m.advertises, Message: reply, Usage: provider.Usage{Input: tokens}}, nil
}

func (m *counting) agent() *harness.Agent {
	agent := new(narrow).agent()
	agent.Provider = m
	return agent
}

func prose(tokens int) string { return strings.Repeat("word", tokens) }

func pictures(n int) provider.Message {
	m := provider.User("Look.")
	for range n {
		m.Images = append(m.Images, provider.Image{URL: "https://example.invalid/a.png"})
	}
	return m
}

func storedWindow(transcript *memory.Transcript) (w ledger.Window) {
	for _, r := range (*ledger.Transcript)(transcript).Records() {
		if r.Kind == ledger.KindWindow {
			w = r.Window
		}
	}
	return w
}

func mustOverflow(t *testing.T, agent *harness.Agent, transcript *memory.Transcript, input provider.Message) {
	t.Helper()
	result, err := agent.Run(t.Context(), transcript, input)
	if !errors.Is(err, provider.ErrContextOverflow) || strings.Contains(err.Error(), "MaxOutputTokens") || result.Dropped > 0 {
		t.Fatalf("got %+v, %v", result, err)
	}
}

func TestTurnThatFitsAloneNeverFails(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &counting{window: rapid.SampledFrom([]int{4096, 128_000}).Draw(t, "window"), numberless: rapid.Bool().Draw(t, "numberless"), inputOnly: rapid.Bool().Draw(t, "input only")}
		m.advertises = m.window * rapid.SampledFrom([]int{0, 1, 8}).Draw(t, "advertises")
		m.perImage, m.thinks = rapid.SampledFrom([]int{85, m.window / 5}).Draw(t, "image"), rapid.SampledFrom([]int{0, m.window / 5}).Draw(t, "thinks")
		agent, transcript := m.agent(), memory.New()
		agent.System = prose(rapid.SampledFrom([]int{1, m.window / 3}).Draw(t, "system"))
		agent.MaxOutputTokens = rapid.SampledFrom([]int{0, 0, 500, m.window}).Draw(t, "limit")
		for turn := range 30 {
			input, tooLong := pictures(rapid.IntRange(0, 1).Draw(t, "images")), rapid.IntRange(0, 9).Draw(t, "kind") == 9
			if input.Text = fmt.Sprint(turn, prose(rapid.IntRange(0, m.window/10).Draw(t, "words"))); tooLong {
				input.Text += prose(m.window)
			}
			if _, err := agent.Run(t.Context(), transcript, input); (err != nil) != tooLong {
				t.Fatalf("turn %d: %v", turn, err)
			}
		}
	})
}

func TestRefusedQuestionCostsOnlyItself(t *testing.T) {
	for name, c := range map[string]struct {
		model           counting
		system, setting int
		input           provider.Message
	}{
		"advertised":  {model: counting{advertises: 4096}, input: provider.User(prose(10_000))},
		"stated":      {input: provider.User(prose(10_000))},
		"set":         {setting: 4096, input: provider.User(prose(10_000))},
		"numberless":  {model: counting{numberless: true}, input: provider.User(prose(10_000))},
		"image":       {model: counting{numberless: true}, input: pictures(1)},
		"long system": {model: counting{numberless: true}, system: 2000, input: pictures(1)},
	} {
		t.Run(name, func(t *testing.T) {
			m, path := &c.model, filepath.Join(t.TempDir(), "journal")
			m.window, m.perImage = 4096, 9000
			agent, transcript := m.agent(), testkit.Must(memory.Open(path))
			agent.System, agent.Window.Tokens = prose(c.system), c.setting
			chat(t, agent, transcript, 10)
			mustOverflow(t, agent, transcript, c.input)
			if moves := chat(t, agent, transcript, 1); len(moves) != 1 || len(moves[0].Dropped) != 1 || moves[0].Shortened != 0 || len(m.last.Messages) != 21 {
				t.Fatalf("%d moves, and %d messages sent", len(moves), len(m.last.Messages))
			}
			testkit.Must(0, transcript.Close())

			transcript, before := testkit.Must(memory.Open(path)), m.requests
			testkit.Must(agent.Run(t.Context(), transcript, provider.User(prose(1000))))
			if size := storedWindow(transcript).Tokens; m.requests != before+1 || len(m.last.Messages) != 23 || size != 0 && size != 4096 {
				t.Errorf("%d requests, %d messages sent, a window of %d", m.requests-before, len(m.last.Messages), size)
			}
			testkit.Must(0, transcript.Close())
		})
	}
}

func TestGuessLeavesRoomForWhatWasAccepted(t *testing.T) {
	m := &counting{window: 4096, numberless: true, inputOnly: true}
	transcript := memory.New()
	chat(t, m.agent(), transcript, 300)
	if size := storedWindow(transcript).Tokens; size*3/4 < 4000 || m.overflows > 3 {
		t.Errorf("a window of %d, after %d overflows", size, m.overflows)
	}
}

func TestOutputLimitGivesWay(t *testing.T) {
	for _, c := range []struct{ system, limit int }{{3200, 0}, {0, 4096}, {0, 9000}, {0, 3000}} {
		m := &counting{window: 4096, advertises: 4096}
		agent, transcript := m.agent(), memory.New()
		agent.System, agent.MaxOutputTokens = prose(c.system), c.limit
		chat(t, agent, transcript, 3)
		result := testkit.Must(agent.Run(t.Context(), transcript, provider.User("More.")))
		if sent := m.last.MaxOutputTokens; len(m.last.Messages) != 7 || sent < 500 || (len(result.Warnings) > 0) != (c.limit >= 4096) || c.limit == 3000 && sent != 3000 {
			t.Errorf("%+v: %d messages, a limit of %d, warnings %q", c, len(m.last.Messages), sent, result.Warnings)
		}
	}
}

func TestLearntWindowGivesWayToALargerOne(t *testing.T) {
	for name, larger := range map[string]counting{
		"another model": {name: "large"}, "advertised": {name: "small", advertises: 128_000}, "shown by a reply": {name: "small"},
	} {
		for _, turns := range []int{0, 2} {
			transcript, small := memory.New(), &counting{name: "small", window: 4096}
			chat(t, small.agent(), transcript, turns)
			mustOverflow(t, small.agent(), transcript, provider.User(prose(10_000)))
			larger.window = 128_000
			testkit.Must(larger.agent().Run(t.Context(), transcript))
			if chat(t, larger.agent(), transcript, 1); storedWindow(transcript).Tokens != larger.advertises || len(larger.last.Messages) != 2*turns+3 {
				t.Errorf("%s: %+v, and %d messages sent", name, storedWindow(transcript), len(larger.last.Messages))
			}
		}
	}
}

func TestEnforcedWindowHoldsUntilTheAdvertisedOneChanges(t *testing.T) {
	m, transcript := &counting{window: 2048, advertises: 32_768}, memory.New()
	if chat(t, m.agent(), transcript, 150); m.overflows != 1 {
		t.Errorf("%d overflows", m.overflows)
	}
	m.window, m.advertises = 65_536, 65_536
	if chat(t, m.agent(), transcript, 1); storedWindow(transcript).Tokens != 65_536 {
		t.Errorf("got %+v", storedWindow(transcript))
	}
}

func TestLongQuestionKeepsTheSummary(t *testing.T) {
	for tokens, sent := range map[int]bool{2800: true, 3800: false} {
		m, transcript := &counting{window: 4096, advertises: 4096}, memory.New()
		agent, summary := m.agent(), "Ada. "+prose(250)
		agent.Window.Summarizer = providertest.NewScript(providertest.Say(summary), providertest.Say(summary))
		chat(t, agent, transcript, 40)
		result := testkit.Must(agent.Run(t.Context(), transcript, provider.User(prose(tokens))))
		if storedWindow(transcript).Summary != summary || strings.Contains(m.last.Messages[0].Text, "Ada") != sent || (len(result.Warnings) == 0) != sent {
			t.Errorf("%d tokens: %d messages sent, warnings %q", tokens, len(m.last.Messages), result.Warnings)
		}
	}
}

func TestServersOutputCapIsNotTheWindow(t *testing.T) {
	script, transcript := providertest.NewScript(providertest.Reply{Err: &provider.Error{Kind: provider.ErrCutOff, Usage: provider.Usage{Input: 1304, Output: 1000}}}), memory.New()
	if _, err := (&harness.Agent{Provider: script}).Run(t.Context(), transcript, provider.User(prose(1300))); !errors.Is(err, provider.ErrCutOff) || storedWindow(transcript).Tokens != 0 {
		t.Errorf("got %v and %+v", err, storedWindow(transcript))
	}
}

func TestCheapImagesDropNothing(t *testing.T) {
	m, transcript := &counting{window: 4096, advertises: 4096, perImage: 85}, memory.New()
	chat(t, m.agent(), transcript, 1)
	testkit.Must(m.agent().Run(t.Context(), transcript, pictures(6)))
	if chat(t, m.agent(), transcript, 1); len(m.last.Messages) != 5 {
		t.Errorf("%d messages sent", len(m.last.Messages))
	}
}

func TestMoveIsToldBeforeTheReply(t *testing.T) {
	m, transcript := &counting{window: 4096, advertises: 4096}, memory.New()
	chat(t, m.agent(), transcript, 20)
	var kinds []string
	for event, err := range m.agent().Stream(t.Context(), transcript, provider.User(prose(2900))) {
		kinds = append(kinds, fmt.Sprintf("%T", testkit.Must(event, err)))
	}
	if got := strings.Join(kinds, " "); got != "harness.WindowMoved harness.TextDelta harness.Done" {
		t.Error(got)
	}
}

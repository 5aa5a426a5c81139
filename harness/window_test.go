package harness_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

// narrow is a model with a window. For "fetch 10 20" it fetches results of those sizes, in turn or at once.
type narrow struct {
	name               string
	window, perToken   int
	tells              string // of an overflow: "all", "window" or nothing
	advertises, atOnce bool

	requests                    []provider.Request
	overflows, evaluated, calls int
	cached                      string
}

func (m *narrow) Generate(ctx context.Context, req *provider.Request) (*provider.Response, error) {
	prompt := req.System
	for _, message := range req.Messages {
		prompt += fmt.Sprint("<turn>", message.Text, message.Calls)
	}
	tokens := 30 + len(prompt)/m.perToken
	if tokens+max(req.MaxOutputTokens, 50) > m.window {
		m.overflows++
		return nil, &provider.Error{Kind: provider.ErrContextOverflow, Overflow: map[string]provider.Overflow{"all": {Window: m.window, Input: tokens}, "window": {Window: m.window}}[m.tells]}
	}
	shared := 0
	for shared < min(len(prompt), len(m.cached)) && prompt[shared] == m.cached[shared] {
		shared++
	}
	m.requests, m.evaluated, m.cached = append(m.requests, *req), m.evaluated+(len(prompt)-shared)/m.perToken, prompt

	question := len(req.Messages) - 1
	for req.Messages[question].Role != provider.RoleUser {
		question--
	}
	reply := providertest.Reply{Text: strings.Repeat("answer ", 20), Usage: provider.Usage{Input: tokens, Output: 35}}
	if sizes, ok := strings.CutPrefix(req.Messages[question].Text, "fetch "); ok {
		for _, size := range strings.Fields(sizes)[min(countResults(req.Messages[question:]), len(strings.Fields(sizes))):] {
			if m.calls++; m.atOnce || reply.Calls == nil {
				reply.Text, reply.Calls = "", append(reply.Calls, provider.ToolCall{ID: fmt.Sprint("c", m.calls), Name: "fetch", Arguments: `{"Size":` + size + `}`})
			}
		}
	}
	resp, err := providertest.NewScript(reply).Generate(ctx, req) // which checks that calls and results pair up
	if err == nil {
		if resp.Model = m.name; m.advertises {
			resp.ContextWindow = m.window
		}
	}
	return resp, err
}

func countResults(messages []provider.Message) int {
	return len(slices.DeleteFunc(slices.Clone(messages), func(m provider.Message) bool { return m.Role != provider.RoleTool }))
}

func (m *narrow) last() provider.Request { return m.requests[len(m.requests)-1] }

func (m *narrow) agent() *harness.Agent {
	fetch := tools.Func("fetch", "", risk.Low, func(_ context.Context, a struct{ Size int }) (string, error) { return strings.Repeat("r", a.Size), nil })
	return &harness.Agent{Provider: m, System: "Be brief.", Tools: testkit.Must(tools.NewRegistry(fetch)), Limits: harness.Limits{Repeats: 100}}
}

func chat(t *testing.T, agent *harness.Agent, transcript *memory.Transcript, turns int) (moves []harness.WindowMoved) {
	for turn := range turns {
		for event, err := range agent.Stream(t.Context(), transcript, provider.User(fmt.Sprint("question ", turn, strings.Repeat(" word", 20)))) {
			if moved, ok := event.(harness.WindowMoved); ok {
				moves = append(moves, moved)
			} else if err != nil {
				t.Fatalf("turn %d: %v", turn, err)
			}
		}
	}
	return moves
}

func TestAnyConversationFitsItsWindow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &narrow{
			window: rapid.SampledFrom([]int{2048, 4096, 20_000}).Draw(t, "window"), perToken: rapid.IntRange(1, 6).Draw(t, "bytes a token"),
			tells: rapid.SampledFrom([]string{"all", "window", ""}).Draw(t, "tells"), advertises: rapid.Bool().Draw(t, "advertises"), atOnce: rapid.Bool().Draw(t, "at once"),
		}
		agent, transcript, messages := m.agent(), memory.New(), 0
		for turn := range rapid.IntRange(1, 40).Draw(t, "turns") {
			question := fmt.Sprint("question ", turn, strings.Repeat(" word", rapid.IntRange(0, 100).Draw(t, "words")))
			sizes := rapid.SliceOfN(rapid.IntRange(0, 30_000), 0, 3).Draw(t, "results")
			if len(sizes) > 0 {
				question = "fetch " + strings.Trim(fmt.Sprint(sizes), "[]")
			}
			if _, err := agent.Run(t.Context(), transcript, provider.User(question)); err != nil {
				t.Fatal(err)
			}
			sent, all := m.last(), transcript.Messages()
			if sent.System == "" || sent.Messages[0].Role != provider.RoleUser || !slices.ContainsFunc(sent.Messages, func(m provider.Message) bool { return m.Text == question }) {
				t.Fatalf("it sent %+v", sent)
			}
			for _, result := range all[messages:] {
				if result.Role == provider.RoleTool && !slices.Contains(sizes, len(result.Text)) {
					t.Fatal("the transcript has lost part of a result")
				}
			}
			messages = len(all)
		}
	})
}

func TestWindowMovesInLargeSteps(t *testing.T) {
	m := &narrow{window: 4096, perToken: 4, tells: "all"}
	transcript := memory.New()
	moves, dropped := chat(t, m.agent(), transcript, 150), 0
	for _, move := range moves {
		dropped += len(move.Dropped)
	}
	if m.overflows != 1 || len(moves) > 6 || m.evaluated > 150*150 || m.last().MaxOutputTokens != 1024 {
		t.Errorf("%d overflows, %d moves, %d tokens evaluated, a limit of %d", m.overflows, len(moves), m.evaluated, m.last().MaxOutputTokens)
	}
	if all := transcript.Messages(); len(all) != 300 || dropped+len(m.last().Messages) != 299 || moves[0].Dropped[0].Text != all[0].Text || moves[0].Tokens != 4096 {
		t.Errorf("%d messages, of which %d were dropped", len(all), dropped)
	}
	larger := &narrow{name: "larger", window: 1 << 20, perToken: 4}
	m.name = "small"
	chat(t, m.agent(), transcript, 1)
	if moves := chat(t, larger.agent(), transcript, 100); len(moves) > 1 {
		t.Errorf("another model's window moved %d times", len(moves))
	}
}

func TestWindowFromTheAgentOrTheProvider(t *testing.T) {
	for _, advertises := range []bool{false, true} {
		m := &narrow{window: 2048, perToken: 4, advertises: advertises}
		agent := m.agent()
		if !advertises {
			agent.Window.Tokens = m.window
		}
		if moves := chat(t, agent, memory.New(), 60); m.overflows > 0 || len(moves) == 0 {
			t.Errorf("%d overflows, %d moves", m.overflows, len(moves))
		}
	}
}

func TestQuestionThatCannotFitLosesNothing(t *testing.T) {
	for _, tells := range []string{"all", ""} {
		m := &narrow{window: 4096, perToken: 4, tells: tells}
		agent, transcript := m.agent(), memory.New()
		chat(t, agent, transcript, 3)
		if _, err := agent.Run(t.Context(), transcript, provider.User(strings.Repeat("long ", 20_000))); !errors.Is(err, provider.ErrContextOverflow) || m.overflows > 2 {
			t.Fatalf("got %v after %d overflows", err, m.overflows)
		}
		if chat(t, agent, transcript, 1); len(transcript.Messages()) != 9 {
			t.Errorf("got %d messages", len(transcript.Messages()))
		}
	}
}

func TestReplyCutByTheWindowIsTriedAgain(t *testing.T) {
	for output, learns := range map[int]bool{96: true, 50: false} {
		script := providertest.NewScript(providertest.Reply{Err: &provider.Error{Kind: provider.ErrCutOff, Usage: provider.Usage{Input: 4000, Output: output}}}, providertest.Say("Whole."))
		result, err := (&harness.Agent{Provider: script}).Run(t.Context(), memory.New(), provider.User(strings.Repeat("old ", 4000)), provider.Assistant("Yes."), provider.User("Now?"))
		if (err == nil) != learns || (result.Dropped == 2) != learns {
			t.Errorf("with %d: %+v, %v", output, result, err)
		}
	}
}

func TestSummaries(t *testing.T) {
	m := &narrow{window: 2048, perToken: 4, advertises: true}
	summarizer := providertest.NewScript(providertest.Say("First summary."), providertest.Say(strings.Repeat("Second. ", 1000)))
	agent, transcript := m.agent(), memory.New()
	agent.Window.Summarizer = summarizer
	moves := chat(t, agent, transcript, 80)
	if len(moves) < 3 || moves[0].Summary != "First summary." || moves[2].Summary != moves[1].Summary || m.overflows > 0 { // the third fails
		t.Fatalf("%d moves and %d overflows", len(moves), m.overflows)
	}
	testkit.Contains(t, m.last().Messages[0].Text, "Second.")
	testkit.Contains(t, summarizer.Requests()[0].Messages[0].Text, "question 0 ")
	testkit.Contains(t, summarizer.Requests()[1].Messages[0].Text, "First summary.")
	for {
		if result := testkit.Must(agent.Run(t.Context(), transcript, provider.User("More."))); result.Dropped > 0 {
			testkit.Contains(t, fmt.Sprint(result.Warnings), "no summary")
			break
		}
	}
}

func TestAnswerRunsEachCallOnce(t *testing.T) {
	runs, transcript := 0, memory.New()
	agent := &harness.Agent{Tools: testkit.Must(tools.NewRegistry(tools.Func("f", "", risk.Medium, func(context.Context, struct{}) (int, error) { runs++; return runs, nil })))}
	for _, id := range []string{"a", "b"} {
		calls := []provider.ToolCall{{ID: id, Name: "f"}, {ID: id + "2", Name: "none"}}
		if _, err := agent.Answer(t.Context(), transcript, calls); !errors.Is(err, harness.ErrNeedsApproval) {
			t.Fatal(err)
		}
		testkit.Must(0, transcript.Decide(t.Context(), id, memory.Decision{Allow: true}))
		for range 2 {
			if got := testkit.Must(agent.Answer(t.Context(), transcript, calls)); got[0].Text != map[string]string{"a": "1", "b": "2"}[id] || !got[1].IsError {
				t.Errorf("got %+v", got)
			}
		}
	}
}

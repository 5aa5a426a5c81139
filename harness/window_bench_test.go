package harness_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/openai"
)

var llama = flag.String("llama", "", "the `URL` of a llama.cpp server with one slot of 4,096 tokens, for BenchmarkPromptCache")

// metered counts what the server evaluates. It keeps replies to 40 tokens, so that both ways send turns of one size.
type metered struct {
	provider.Provider
	slides     bool // drops one exchange whenever the request nears three quarters of the window
	from, used int

	evaluated int
	waits     []time.Duration
}

func (m *metered) Generate(ctx context.Context, req *provider.Request) (*provider.Response, error) {
	if m.slides && m.used > 3072-100 {
		m.from += 2
	}
	sent, began, wait := *req, time.Now(), time.Duration(0)
	sent.Messages, sent.MaxOutputTokens = req.Messages[m.from:], 40
	sent.OnDelta = func(provider.Delta) { wait = cmp.Or(wait, time.Since(began)) }
	resp, err := m.Provider.Generate(ctx, &sent)
	if failed, ok := errors.AsType[*provider.Error](err); ok && failed.Usage.Output > 0 {
		resp, err = &provider.Response{Message: provider.Assistant(cmp.Or(strings.TrimSpace(failed.Partial), "Yes.")), Usage: failed.Usage}, nil
	}
	if err == nil {
		m.used, m.evaluated, m.waits = resp.Usage.Input, m.evaluated+resp.Usage.Input-resp.Usage.Cached, append(m.waits, cmp.Or(wait, time.Since(began)))
	}
	return resp, err
}

func BenchmarkPromptCache(b *testing.B) {
	if *llama == "" {
		b.Skip("give -llama the URL of a llama.cpp server")
	}
	for _, way := range []string{"steps", "sliding"} {
		b.Run(way, func(b *testing.B) {
			m := &metered{Provider: testkit.Must(openai.NewChat(openai.Config{BaseURL: *llama, Model: "m"})), slides: way == "sliding"}
			agent, transcript := &harness.Agent{Provider: m, System: "You help an operator. Way: " + way, Sampling: provider.Sampling{Temperature: new(0.0)}}, memory.New()
			for turn := range 150 {
				question := fmt.Sprintf("Server web-%d has used %d%% of its disk and has run for %d days. What should I check first?", turn, 40+turn*7%60, turn*13%400)
				testkit.Must(agent.Run(b.Context(), transcript, provider.User(question)))
			}
			var total time.Duration
			for _, wait := range m.waits {
				total += wait
			}
			slices.Sort(m.waits)
			b.ReportMetric(float64(m.evaluated), "tokens")
			b.ReportMetric(total.Seconds()/float64(len(m.waits)), "mean-first-token-s")
			b.ReportMetric(m.waits[len(m.waits)/2].Seconds(), "median-first-token-s")
			b.ReportMetric(m.waits[len(m.waits)-1].Seconds(), "worst-first-token-s")
		})
	}
}

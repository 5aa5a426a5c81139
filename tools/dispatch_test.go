package tools_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

var runAll = risk.Policy{Run: risk.Critical}

func tool[Out any](name string, level risk.Level, fn func(context.Context) (Out, error)) tools.Tool {
	return tools.Func(name, "", level, func(ctx context.Context, _ struct{}) (Out, error) { return fn(ctx) })
}

func ok(context.Context) (string, error) { return "ok", nil }

func callsTo(names string) (calls []provider.ToolCall) {
	for i, name := range strings.Fields(names) {
		calls = append(calls, provider.ToolCall{ID: fmt.Sprint(i), Name: name})
	}
	return calls
}

func wantStatuses(t *testing.T, results []tools.Result, want string) {
	t.Helper()
	var got []string
	for _, r := range results {
		got = append(got, string(r.Status))
	}
	if strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func TestResults(t *testing.T) {
	registry := testkit.Must(tools.NewRegistry(
		tool("json", risk.Low, func(context.Context) ([]string, error) { return []string{"<a&b>"}, nil }),
		tool("id", risk.Low, func(ctx context.Context) (string, error) { return tools.CallID(ctx) + "\xff", nil }),
		tool("nan", risk.High, func(context.Context) (float64, error) { return math.NaN(), nil }),
		tool("fails", risk.High, func(context.Context) (int, error) { return 0, errors.New("disk full") }),
		tool("panics", risk.Low, func(context.Context) (int, error) { panic("oops") }),
		tool("exits", risk.Low, func(context.Context) (int, error) { runtime.Goexit(); return 0, nil }),
		tool("big", risk.Low, func(context.Context) (string, error) { return "a" + strings.Repeat("é", 5<<20) + "z", nil }),
	))
	results := testkit.Must(registry.Dispatch(t.Context(), callsTo("json id nan fails panics exits big JSON"), &tools.Options{Policy: runAll}))
	wantStatuses(t, results, "succeeded succeeded succeeded failed failed failed succeeded invalid")
	for i, want := range []string{`["<a&b>"]`, "1\uFFFD", "succeeded, but", "disk full", "oops", "panicked", "truncated", "the tools are json, id"} {
		if text := results[i].Text; !strings.Contains(text, want) || len(text) > 33<<10 || strings.Contains(text, "goroutine") {
			t.Errorf("result %d is %.200q, want %s", i, text, want)
		}
	}
	testkit.Contains(t, results[4].Err.Error(), "goroutine")
}

func TestApprovalSeesWhatRuns(t *testing.T) {
	registry := testkit.Must(tools.NewRegistry(
		tools.Raw("set", "", risk.Medium, []byte(`{"type":"object","properties":{"n":{"type":"integer"}}}`), echo),
		tools.Func("byte", "", risk.Medium, func(context.Context, struct{ N uint8 }) (int, error) { return 0, nil })))
	var shown []string
	results := testkit.Must(registry.Dispatch(t.Context(), []provider.ToolCall{
		{Name: "set", Arguments: "```json\n{\"n\": \"12345678901234567890\",}\n```"},
		{Name: "set", Arguments: " "},
		{Name: "byte", Arguments: `{"N":300}`},
	}, &tools.Options{Approve: func(_ context.Context, req tools.Request) (tools.Decision, error) {
		shown = append(shown, req.Call.Arguments)
		return tools.Decision{Allow: len(shown) == 1, Reason: "not today"}, nil
	}}))
	wantStatuses(t, results, "succeeded refused invalid")
	if want := []string{`{"n":12345678901234567890}`, `{}`}; !slices.Equal(shown, want) || results[0].Text != want[0] {
		t.Errorf("shown %q, ran with %s", shown, results[0].Text)
	}
	testkit.Contains(t, results[1].Text+results[2].Text, "not today", "N: number 300 does not fit")
}

func TestDefaultsAndRatings(t *testing.T) {
	rated := func(name string, floor risk.Level, rate func() risk.Level) tools.Tool {
		return tools.Rate(tool(name, floor, ok), func(struct{}) risk.Assessment { return risk.Assessment{Level: rate()} })
	}
	registry := testkit.Must(tools.NewRegistry(tool("low", risk.Low, ok), tool("medium", risk.Medium, ok),
		rated("lowered", risk.High, func() risk.Level { return risk.Low }),
		rated("unrated", risk.Low, func() risk.Level { return 0 }),
		rated("panics", risk.Low, func() risk.Level { panic("oops") })))
	wantStatuses(t, testkit.Must(registry.Dispatch(t.Context(), callsTo("low medium lowered unrated panics"), nil)), "succeeded refused refused refused failed")

	results, err := registry.Dispatch(t.Context(), callsTo("low"), &tools.Options{Policy: risk.Policy{Run: 9}})
	if wantStatuses(t, results, "skipped"); err == nil {
		t.Error("an invalid policy was accepted")
	}
}

func TestOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		begin, starts := time.Now(), sync.Map{}
		second := func(ctx context.Context) (string, error) {
			starts.Store(tools.CallID(ctx), time.Since(begin))
			time.Sleep(time.Second)
			return tools.CallID(ctx), nil
		}
		registry := testkit.Must(tools.NewRegistry(tool("r", risk.Low, second), tool("w", risk.Medium, second)))
		results := testkit.Must(registry.Dispatch(t.Context(), callsTo("r r r w w r r"), &tools.Options{Policy: runAll, Limits: tools.Limits{Parallel: 2}}))
		for i, want := range []time.Duration{0, 0, 1, 2, 3, 4, 4} {
			if got, _ := starts.Load(fmt.Sprint(i)); got != want*time.Second || results[i].Text != fmt.Sprint(i) {
				t.Errorf("call %d started at %v with the result %q", i, got, results[i].Text)
			}
		}
	})
}

func TestInterruptions(t *testing.T) {
	obeys := func(ctx context.Context) (string, error) { <-ctx.Done(); return "", ctx.Err() }
	takes := func(d time.Duration) func(context.Context) (string, error) {
		return func(context.Context) (string, error) { time.Sleep(d); return "done", nil }
	}
	const never = time.Hour
	for name, c := range map[string]struct {
		level    risk.Level
		fn       func(context.Context) (string, error)
		cancelAt time.Duration
		want     string
		took     time.Duration
	}{
		"low times out":          {risk.Low, obeys, never, "failed succeeded", time.Minute},
		"high times out":         {risk.High, obeys, never, "unknown skipped", time.Minute},
		"high ignores a timeout": {risk.High, takes(never), never, "unknown skipped", time.Minute + 2*time.Second},
		"high gives up itself":   {risk.High, func(context.Context) (string, error) { return "", context.DeadlineExceeded }, never, "unknown skipped", 0},
		"low is cancelled":       {risk.Low, obeys, time.Second, "skipped skipped", time.Second},
		"high is cancelled":      {risk.High, obeys, time.Second, "unknown skipped", time.Second},
		"high finishes anyway":   {risk.High, takes(2 * time.Second), time.Second, "succeeded skipped", 2 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				slow := tool("slow", c.level, c.fn)
				slow.Timeout = time.Minute
				ctx, cancel := context.WithCancel(t.Context())
				time.AfterFunc(c.cancelAt, cancel)
				begin := time.Now()
				results, err := testkit.Must(tools.NewRegistry(slow, tool("next", risk.Medium, ok))).Dispatch(ctx, callsTo("slow next"), &tools.Options{Policy: runAll})
				if wantStatuses(t, results, c.want); time.Since(begin) != c.took || errors.Is(err, context.Canceled) != (c.cancelAt != never) {
					t.Errorf("%v after %v", err, time.Since(begin))
				}
				time.Sleep(2 * never) // lets an abandoned tool end
			})
		})
	}
}

// brokenJournal knows one history, and cannot record a start.
type brokenJournal struct {
	tools.Journal
	past tools.History
}

var errDiskFull = errors.New("disk full")

func (j brokenJournal) Recall(context.Context, tools.Request) (tools.History, error) {
	return j.past, nil
}
func (brokenJournal) Started(context.Context, tools.Request) error    { return errDiskFull }
func (brokenJournal) Finished(context.Context, ...tools.Result) error { return nil }

func TestJournalKeepsCallsFromRunning(t *testing.T) {
	registry := testkit.Must(tools.NewRegistry(tool("f", risk.Medium, func(context.Context) (int, error) {
		t.Error("the tool ran")
		return 0, nil
	})))
	results, err := registry.Dispatch(t.Context(), callsTo("f f"), &tools.Options{Policy: runAll, Journal: brokenJournal{}})
	if wantStatuses(t, results, "skipped skipped"); !errors.Is(err, errDiskFull) {
		t.Errorf("got %v", err)
	}
	started := &tools.Options{Policy: runAll, Journal: brokenJournal{past: tools.History{Started: risk.Medium}}}
	wantStatuses(t, testkit.Must(registry.Dispatch(t.Context(), callsTo("f f"), started)), "unknown skipped")
	wantStatuses(t, testkit.Must(registry.Dispatch(t.Context(), callsTo("removed f"), started)), "unknown skipped")
}

func TestNoCorrectionIsAskedForWithoutTools(t *testing.T) {
	results := testkit.Must((*tools.Registry)(nil).Dispatch(t.Context(), []provider.ToolCall{{ID: "a", Name: "f"}}, nil))
	if got := results[0]; got.Status != tools.Invalid || got.Text != `Error: unknown tool "f": there are no tools, so answer in text` {
		t.Errorf("got %+v", got)
	}
}

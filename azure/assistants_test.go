package azure

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/reins/reins/internal/azuretest"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
)

// talk is a conversation with an assistant.
type talk struct {
	*testing.T
	*azuretest.Resource
	script *providertest.Script
	req    provider.Request
}

func newTalk(t *testing.T, streamed bool, replies ...providertest.Reply) *talk {
	c := &talk{T: t, script: providertest.NewScript(replies...), req: *hello()}
	if c.Resource, c.req.Tools = azuretest.New(t, c.script), []provider.Tool{{Name: "f"}}; streamed {
		c.req.OnDelta = func(provider.Delta) {}
	}
	return c
}

// generate uses a new provider each time, as a restarted program would.
func (c *talk) generate(ctx context.Context) (*provider.Response, error) {
	return constructors["Assistants"](configOf(c.Resource)).Generate(ctx, &c.req)
}

// turn expects an answer, and adds it with a result for each call.
func (c *talk) turn(want string) {
	c.Helper()
	resp, err := c.generate(c.Context())
	if err != nil || resp.Message.Text != want {
		c.Fatalf("got %+v, %v; want %q", resp, err, want)
	}
	c.req.Messages = append(c.req.Messages, resp.Message)
	for _, call := range resp.Message.Calls {
		c.req.Messages = append(c.req.Messages, provider.Message{Role: provider.RoleTool, CallID: call.ID, Text: "result of " + call.ID})
	}
}

func (c *talk) say(text string) { c.req.Messages = append(c.req.Messages, provider.User(text)) }

func (c *talk) expect(threads int, statuses ...string) {
	c.Helper()
	if got := c.Count("POST /openai/threads?"); got != threads || !slices.Equal(c.Statuses(), statuses) {
		c.Errorf("there are %d threads and the runs %v, want %d and %v", got, c.Statuses(), threads, statuses)
	}
}

func (c *talk) lastSeen() (all string) {
	requests := c.script.Requests()
	for _, m := range requests[len(requests)-1].Messages {
		all += m.Text + "|"
	}
	return all
}

// once makes the first POST to a path that ends in suffix misbehave.
func (c *talk) once(suffix string, misbehave azuretest.Intercept) {
	var done atomic.Bool
	c.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, suffix) && !done.Swap(true) {
			misbehave(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

func refuse(status int) azuretest.Intercept {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Retry-After-Ms", "1")
		azuretest.Fail(w, status, "", "Not now.")
	}
}

func loseAnswer(_ http.ResponseWriter, r *http.Request, next http.Handler) {
	next.ServeHTTP(httptest.NewRecorder(), r)
	panic(http.ErrAbortHandler)
}

var (
	say      = providertest.Say
	twoCalls = providertest.Reply{Text: "Looking.", Calls: []provider.ToolCall{{ID: "a", Name: "f", Arguments: "{}"}, {ID: "b", Name: "f", Arguments: "{}"}}}
)

func TestThreadIsKeptWhileItMatches(t *testing.T) {
	testkit.BothWays(t, "", func(t *testing.T, streamed bool) {
		c := newTalk(t, streamed, twoCalls, say("Done."), say("Again."))
		c.turn("Looking.")
		c.req.Messages[1].Calls[0].ID, c.req.Messages[2].CallID = "renamed", "renamed"
		c.turn("Done.")
		c.say("More.")
		c.turn("Again.")
		c.expect(1, "completed", "completed")
		testkit.Contains(t, c.lastSeen(), "Hello.|Looking.|result of a|result of b|Done.|More.|")
	})
}

func TestNewThreadWhenItDoesNot(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*talk)
		first  string
	}{
		"expired":          {(*talk).Expire, "expired"},
		"new input":        {func(c *talk) { c.say("Stop.") }, "cancelled"},
		"new instructions": {func(c *talk) { c.req.System = "Be brief." }, "cancelled"},
		"tools off":        {func(c *talk) { c.req.ToolChoice.Mode = provider.ToolsNone }, "cancelled"},
		"fallback": {func(c *talk) {
			c.req.Messages = append(c.req.Messages, provider.Assistant("Other."), provider.User("So?"))
		}, "cancelled"},
		"moved window": {func(c *talk) { c.req.Messages[0].Text = "Earlier." }, "requires_action"},
		"lost thread":  {func(c *talk) { c.once("submit_tool_outputs", refuse(http.StatusNotFound)) }, "requires_action"},
	} {
		testkit.BothWays(t, name, func(t *testing.T, streamed bool) {
			talk := newTalk(t, streamed, twoCalls, say("Done."))
			talk.turn("Looking.")
			c.change(talk)
			talk.turn("Done.")
			talk.expect(2, slices.Sorted(slices.Values([]string{c.first, "completed"}))...)
			testkit.Contains(t, talk.lastSeen(), "result of a", "result of b")
		})
	}
}

func TestForksDoNotSeeEachOther(t *testing.T) {
	c := newTalk(t, false, say("Hi."), say("Left."), say("Right."))
	c.turn("Hi.")
	c.say("Go left.")
	c.turn("Left.")
	c.req.Messages = c.req.Messages[:2]
	c.say("Go right.")
	if c.turn("Right."); c.lastSeen() != "Hello.|Hi.|Go right.|" {
		t.Errorf("the model saw %s", c.lastSeen())
	}
}

func TestLongHistoriesAndResultsFit(t *testing.T) {
	c := newTalk(t, false, twoCalls, say("Done."))
	for i := range 50 {
		c.req.Messages = append(c.req.Messages, provider.Assistant(fmt.Sprint("a", i)), provider.User(fmt.Sprint("q", i)))
	}
	c.say(strings.Repeat("é", 300_000))
	c.turn("Looking.")
	c.req.Messages[len(c.req.Messages)-2].Text = strings.Repeat("x", 1<<20)
	c.turn("Done.")
	c.expect(1, "completed")
	if seen := c.lastSeen(); strings.Count(seen, "é") != 300_000 || strings.Count(seen, "x") < 490_000 {
		t.Error("text was lost")
	}
	testkit.Contains(t, c.lastSeen(), "Hello.|a0|q0|a1|", "a49|q49|", "truncated", "|result of b|")
}

func TestNothingIsCreatedTwice(t *testing.T) {
	for name, c := range map[string]struct {
		suffix    string
		misbehave azuretest.Intercept
		posts     int
		fails     bool
	}{
		"thread throttled":     {"/threads", refuse(429), 2, false},
		"thread failing":       {"/threads", refuse(500), 1, true},
		"run throttled":        {"/runs", refuse(429), 2, false},
		"run failing":          {"/runs", refuse(500), 1, true},
		"run's answer lost":    {"/runs", loseAnswer, 1, false},
		"outputs failing":      {"/submit_tool_outputs", refuse(500), 2, false},
		"output's answer lost": {"/submit_tool_outputs", loseAnswer, 1, false},
	} {
		testkit.BothWays(t, name, func(t *testing.T, streamed bool) {
			talk := newTalk(t, streamed, twoCalls, say("Done."))
			if talk.once(c.suffix, c.misbehave); !c.fails {
				talk.turn("Looking.")
				talk.turn("Done.")
			} else if _, err := talk.generate(t.Context()); !errors.Is(err, provider.ErrUnavailable) {
				t.Errorf("got %v", err)
			}
			if got := talk.Count("POST", c.suffix+"?"); got != c.posts {
				t.Errorf("it was posted %d times, want %d", got, c.posts)
			}
		})
	}
}

func TestBrokenStreamIsFollowedByPolling(t *testing.T) {
	c := newTalk(t, true, say("One two three."))
	var streamed string
	c.req.OnDelta = func(d provider.Delta) { streamed += d.Text }
	c.once("/runs", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		whole := httptest.NewRecorder()
		next.ServeHTTP(whole, r)
		start, _, _ := strings.Cut(whole.Body.String(), "three")
		testkit.Body(200, start)(w, r)
	})
	if c.turn("One two three."); streamed != "One two three." {
		t.Errorf("the deltas add up to %q", streamed)
	}
}

type hanging func()

func (started hanging) Generate(ctx context.Context, _ *provider.Request) (*provider.Response, error) {
	started()
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestCancelFreesTheThread(t *testing.T) {
	for _, when := range []string{"posting", "thinking", "polls fail"} {
		testkit.BothWays(t, when, func(t *testing.T, streamed bool) {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			c, want := newTalk(t, streamed && when != "polls fail"), context.Canceled
			c.Resource = azuretest.New(t, hanging(map[bool]func(){true: cancel, false: func() {}}[when == "thinking"]))
			c.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				if when == "posting" && strings.HasSuffix(r.URL.Path, "/runs") {
					cancel()
				}
				if when == "polls fail" && r.Method == http.MethodGet && c.Count("/cancel") == 0 {
					refuse(500)(w, r, next)
					return
				}
				next.ServeHTTP(w, r)
			})
			if when == "polls fail" {
				want = provider.ErrUnavailable
			}
			if _, err := c.generate(ctx); !errors.Is(err, want) {
				t.Errorf("got %v", err)
			}
			c.expect(1, "cancelled")
		})
	}
}

func TestForksLeaveEachOthersRunsAlone(t *testing.T) {
	for _, newInput := range []bool{false, true} {
		c := newTalk(t, false, twoCalls, providertest.Call("f", "{}"), say("Mine."))
		c.turn("Looking.")
		fork := slices.Clone(c.req.Messages)
		c.turn("")
		if c.req.Messages = fork; newInput {
			c.say("Stop.")
		}
		c.once("submit_tool_outputs", refuse(http.StatusServiceUnavailable))
		c.turn("Mine.")
		c.expect(2, "completed", "requires_action")
	}

	c := newTalk(t, false, say("Hi."), say("Secret."), say("Mine."))
	c.turn("Hi.")
	other := *c
	other.req.Messages = append(slices.Clone(c.req.Messages), provider.User("Theirs?"))
	c.once("/runs", func(w http.ResponseWriter, r *http.Request, next http.Handler) { // the other goes first, during the wait
		other.turn("Secret.")
		refuse(http.StatusTooManyRequests)(w, r, next)
	})
	c.say("Mine?")
	if c.turn("Mine."); c.lastSeen() != "Hello.|Hi.|Mine?|" {
		t.Errorf("the model saw %s", c.lastSeen())
	}
}

func TestThrottledRunIsRepeatedOnItsThread(t *testing.T) {
	testkit.BothWays(t, "", func(t *testing.T, streamed bool) {
		c := newTalk(t, streamed, providertest.Reply{Err: &provider.Error{Kind: provider.ErrRateLimited}}, say("Hi."))
		c.turn("Hi.")
		if c.expect(1, "completed", "failed"); c.lastSeen() != "Hello.|" {
			t.Errorf("the model saw %s", c.lastSeen())
		}
	})
}

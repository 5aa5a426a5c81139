package azure

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider"
)

func threadsWith(t *testing.T, handlers ...http.Handler) *Threads {
	return testkit.Must(NewThreads(Config{Endpoint: testkit.Serve(t, testkit.InTurn(handlers...)), APIKey: "k", AssistantID: "a"}))
}

func textMessage(id, runID, content string) string {
	return fmt.Sprintf(`{"id":%q,"run_id":%q,"role":"assistant","content":[%s]}`, id, runID, content)
}

func textOf(value string) string { return `{"type":"text","text":{"value":"` + value + `"}}` }

func TestAllStatuses(t *testing.T) {
	run := func(fields string) http.Handler { return testkit.Body(200, `{"id":"r","status":`+fields+`}`) }
	const calling = `"requires_action","required_action":{"submit_tool_outputs":{"tool_calls":[{"id":"a"}]}}`
	for fields, want := range map[string]error{
		`"completed"`: nil, `"cancelled"`: provider.ErrUnavailable, `"expired"`: provider.ErrUnavailable, `"failed"`: provider.ErrUnavailable,
		`"failed","last_error":{"code":"rate_limit_exceeded","message":"Slow."}`: provider.ErrRateLimited,
		`"failed","last_error":{"code":"invalid_prompt","message":"No."}`:        provider.ErrRejected,
		`"incomplete","incomplete_details":{"reason":"max_completion_tokens"}`:   provider.ErrCutOff,
		`"incomplete","incomplete_details":{"reason":"max_prompt_tokens"}`:       provider.ErrContextOverflow,
		`"paused"`: provider.ErrBadReply,
	} {
		t.Run(fields, func(t *testing.T) {
			t.Parallel()
			threads := threadsWith(t, run(`"in_progress"`), run(calling), run(calling), run(`"cancelling"`), run(fields),
				testkit.Body(200, `{"data":[`+textMessage("m", "r", textOf("Hi."))+`]}`))
			waiting := testkit.Must(threads.Wait(t.Context(), &Run{ID: "r", ThreadID: "t", Status: Queued}))
			if _, err := threads.Reply(t.Context(), waiting); waiting.Status != RequiresAction || err == nil {
				t.Fatalf("got %+v, %v", waiting, err)
			}
			if reply, err := threads.Reply(t.Context(), testkit.Must(threads.Wait(t.Context(), waiting))); !errors.Is(err, want) || (reply == "Hi.") != (want == nil) {
				t.Errorf("got %q, %v", reply, err)
			}
		})
	}
}

func TestReplyHasEveryPartOfItsRun(t *testing.T) {
	cited := `{"type":"text","text":{"value":"Three[1]","annotations":[{"text":"[1]","file_citation":{"file_id":"file-1"}}]}}`
	second := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		testkit.Contains(t, r.URL.RawQuery, "after=m2", "run_id=r", "order=asc")
		testkit.Body(200, `{"data":[`+textMessage("m3", "r", cited)+`]}`)(w, r)
	})
	first := `{"has_more":true,"data":[` + textMessage("m1", "r", textOf("One")+`,{"type":"image_file"},`+textOf("Two")) + "," + textMessage("m2", "other", textOf("No")) + `]}`
	got, err := threadsWith(t, testkit.Body(200, first), second).Reply(t.Context(), &Run{ID: "r", ThreadID: "t", Status: Completed})
	if err != nil || got != "One\n\nTwo\n\nThree[1]\n\n[1] file-1" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestBadInputSendsNothing(t *testing.T) {
	threads := threadsWith(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("it sent %s", r.URL) }))
	for _, id := range []string{"", "..", "a/b", "a?b", "a b"} {
		if _, err := threads.Latest(t.Context(), id); err == nil {
			t.Errorf("%q passes for an id", id)
		}
	}
	a, b := provider.Message{CallID: "a"}, provider.Message{CallID: "b"}
	for _, results := range [][]provider.Message{{a}, {a, a}, {a, b, b}, {a, {CallID: "c"}}} {
		if _, err := threads.Submit(t.Context(), &Run{ID: "r", ThreadID: "t", Calls: twoCalls.Calls}, results); err == nil {
			t.Errorf("%v passes for the results", results)
		}
	}
}

func TestRecordings(t *testing.T) {
	ctx, waiting := t.Context(), &Run{ID: "r", ThreadID: "t", Calls: twoCalls.Calls[:1]}
	status := func(run *Run, err error) string {
		if err != nil {
			return err.Error()
		}
		return run.ID[:4] + string(run.Status)
	}
	uses := map[string]struct {
		use  func(*Threads) string
		want string
	}{
		"threads-create.json": {func(t *Threads) string { return testkit.Must(t.Create(ctx)) }, "thread_yzrp"},
		"messages-create.json": {func(t *Threads) string {
			return fmt.Sprint(create(ctx, t, "threads/t/messages", newMessage{}, new(wireMessage)))
		}, "<nil>"},
		"messages-list.json": {func(t *Threads) string { return fmt.Sprint(t.Reply(ctx, &Run{ID: "r", ThreadID: "t"})) }, "neither an answer"},
		"runs-create.json":   {func(t *Threads) string { return status(t.Start(ctx, "t", hello())) }, "run_queued"},
		"runs-list.json":     {func(t *Threads) string { return status(t.Latest(ctx, "t")) }, "run_in_progress"},
		"runs-retrieve.json": {func(t *Threads) string { return status(t.refresh(ctx, &Run{ID: "run_1", ThreadID: "t"})) }, "run_in_progress"},
		"runs-cancel.json":   {func(t *Threads) string { return fmt.Sprint(t.Cancel(ctx, waiting)) }, "<nil>"},
		"runs-submit-tool-outputs.json": {func(t *Threads) string {
			_, err := t.Submit(ctx, waiting, []provider.Message{{CallID: "a"}})
			return fmt.Sprint(threadIsOfNoUse(err), err)
		}, "true the server rejected"},
		"runs-streamed-create.json": {func(t *Threads) string { // the run completed, but its message did not
			f, req := &follower{threads: t, threadID: "t"}, hello()
			_, err := (&Assistants{t}).finish(ctx, f, req, testkit.Must((*place)(nil), f.startWith(ctx, req, req.Messages)))
			failed, _ := errors.AsType[*provider.Error](err)
			return fmt.Sprint(failed.Is(provider.ErrContextOverflow), failed.Partial == f.streamed.String(), failed.Partial)
		}, "true trueSure, I can help"},
	}
	for file, exchanges := range testkit.Recordings(t, "assistants", len(uses)) {
		e := exchanges[len(exchanges)-1]
		recorded := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if recordedPath, _, _ := strings.Cut(e.Path, "?"); r.Method != e.Method || strings.Count(r.URL.Path, "/") != strings.Count(recordedPath, "/") {
				t.Errorf("%s: got %s %s", file, r.Method, r.URL)
			}
			testkit.Body(e.Status, e.Response)(w, r)
		})
		testkit.Contains(t, uses[file].use(threadsWith(t, recorded, testkit.Body(200, `{"status":"cancelled"}`))), uses[file].want)
	}
}

func TestRequestsFitTheSpecs(t *testing.T) {
	// Azure's files require of a new run a thread_id, which is in its path.
	patch := []string{`"required":["thread_id","assistant_id"]`, `"required":["assistant_id"]`}
	checks := map[string][]func([]byte) error{}
	for route, name := range map[string]string{
		"threads": "reateThreadRequest", "messages": "reateMessageRequest", "runs": "reateRunRequest", "submit_tool_outputs": "ubmitToolOutputsRunRequest",
	} {
		first := map[bool]string{true: "s", false: "c"}[name[0] == 'u']
		checks[route] = []func([]byte) error{
			testkit.Spec(t, "openai-openapi.json", strings.ToUpper(first)+name),
			testkit.Spec(t, "azure-2025-03-01-preview.json", first+name, patch...),
			testkit.Spec(t, "azure-2024-05-01-preview.yaml", first+name, patch...),
		}
	}
	for _, choice := range []provider.ToolChoice{{}, {Mode: provider.ToolsNone}, provider.Force("f")} {
		c := newTalk(t, true, twoCalls, say("Done."))
		c.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			body := testkit.Must(io.ReadAll(r.Body))
			for i, fits := range checks[path.Base(r.URL.Path)] {
				if err := fits(body); err != nil {
					t.Errorf("spec %d rejects %.300s: %#v", i, body, err)
				}
			}
			r.Body = io.NopCloser(bytes.NewReader(body))
			next.ServeHTTP(w, r)
		})
		c.req.Tools[0].Description, c.req.System, c.req.MaxOutputTokens, c.req.ToolChoice = "Does f.", "Be brief.", 1000, choice
		c.req.Sampling = provider.Sampling{Temperature: new(0.0), TopP: new(0.5)}
		for range maxMessages {
			c.say("More.")
		}
		c.turn("Looking.")
		c.req.ToolChoice = provider.ToolChoice{}
		c.turn("Done.")
	}
}

func TestStartCancelsARunThatNobodyWillSee(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c := newTalk(t, false, twoCalls)
	c.once("/runs", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		cancel()
		next.ServeHTTP(w, r)
	})
	threads := testkit.Must(NewThreads(configOf(c.Resource)))
	if _, err := threads.Start(ctx, testkit.Must(threads.Create(ctx)), &c.req); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	c.expect(1, "cancelled")
}

func TestRunThatCompletedAtTheDeadlineIsKept(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	threads := threadsWith(t, testkit.Body(400, `{"error":{"message":"Cannot cancel."}}`), testkit.Body(200, `{"status":"completed"}`))
	if run, err := threads.Wait(ctx, &Run{ID: "r", ThreadID: "t", Status: InProgress}); err != nil || run.Status != Completed {
		t.Errorf("got %+v, %v", run, err)
	}
}

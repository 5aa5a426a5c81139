package httpapi

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider"
)

const key = "sk-test-0123456789"

func bodyOf(s string) *Body {
	b := NewBody()
	b.Bytes = append(b.Bytes, s...)
	return b
}

func TestReleasedBodyCannotBeRead(t *testing.T) {
	large := strings.Repeat("a", 2*maxCopied)
	body := bodyOf(large)
	late := testkit.Must(body.open())
	if got := testkit.Must(io.ReadAll(testkit.Must(body.open()))); string(got) != large {
		t.Errorf("read %d bytes", len(got))
	}
	body.Release()
	if got, err := io.ReadAll(late); err == nil || len(got) > 0 {
		t.Errorf("read %d bytes after the release, %v", len(got), err)
	}
}

func post(ctx context.Context, url string) error {
	resp, err := New(testkit.Must(ParseURL(url)), Credential{Key: key}, nil).At("path").Post(ctx, bodyOf("{}"))
	if err == nil {
		finish(resp, false)
	}
	return err
}

// refusing answers with status and one header, and counts its requests.
func refusing(count *atomic.Int32, status int, body, header, value string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		count.Add(1)
		w.Header().Set(header, value)
		testkit.Body(status, body)(w, r)
	}
}

func TestFailures(t *testing.T) {
	for _, c := range []struct {
		status   int
		body     string
		kind     error
		says     string
		overflow provider.Overflow
	}{
		{status: 401, body: `{"error":{"message":"Incorrect API key provided: ` + key + `."}}`, kind: provider.ErrUnauthorized, says: "provided: [key]"},
		{status: 403, body: `{"statusCode":403,"message":"Blocked by a rule"}`, kind: provider.ErrUnauthorized, says: "Blocked by a rule"},
		{status: 404, body: `{"error":"model 'x' not found"}`, kind: provider.ErrRejected, says: "): model 'x' not found"},
		{status: 410, body: `{"error":{"code":"assistants_api_deprecated"}}`, kind: provider.ErrRetired, says: "assistants_api_deprecated"},
		{status: 400, body: `{"error":{"message":"Invalid schema for 'get_rate_limit'"}}`, kind: provider.ErrRejected},
		{status: 422, body: `{"detail":[{"msg":"field required"}]}`, kind: provider.ErrRejected, says: "field required"},
		{status: 502, body: "<h1>Bad\r\n\x1b[2Jgateway</h1>", kind: provider.ErrUnavailable, says: "Bad \uFFFD[2Jgateway"},
		{body: `{"error":{"code":429,"message":"slow down"}}`, kind: provider.ErrRateLimited, says: "slow down"},
		{
			status: 400, kind: provider.ErrFiltered, says: "[jailbreak, violence]",
			body: `{"error":{"code":"content_filter","type":null,"innererror":{"content_filter_result":{"hate":{"filtered":false},"violence":{"filtered":true},"jailbreak":{"filtered":true}}}}}`,
		},
		{
			status: 400, kind: provider.ErrContextOverflow, overflow: provider.Overflow{Window: 8192, Input: 9000},
			body: `{"error":{"code":"context_length_exceeded","message":"This model's maximum context length is 8192 tokens. However, your messages resulted in 9000 tokens."}}`,
		},
		{
			status: 400, kind: provider.ErrContextOverflow, overflow: provider.Overflow{Window: 4096, Input: 5000},
			body: `{"error":{"code":400,"type":"exceed_context_size_error","message":"too big","n_prompt_tokens":5000,"n_ctx":4096}}`,
		},
		{
			status: 500, kind: provider.ErrContextOverflow, overflow: provider.Overflow{Window: 8192, Input: 360, Output: 9000},
			body: `{"error":{"code":null,"message":"search_options.cc:108 int fl::Validate(int64_t, int, int) request requires 9360 total tokens (360 input + 9000 output), which exceeds the model's maximum context length of 8192 tokens"}}`,
		},
	} {
		got := New(testkit.Must(ParseURL("http://localhost")), Credential{Key: key}, nil).Failure(c.status, []byte(c.body))
		if !errors.Is(got, c.kind) || got.Overflow != c.overflow || !strings.Contains(got.Error(), c.says) || strings.Contains(fmt.Sprintf("%#v", got), key) {
			t.Errorf("%s gives %#v", c.body, got)
		}
	}
}

func TestRetries(t *testing.T) {
	for name, c := range map[string]struct {
		status   int
		body     string
		wait     string
		requests int32
		kind     error
	}{
		"429":                  {429, `{}`, "1", 3, provider.ErrRateLimited},
		"500":                  {500, `{"error":"a string"}`, "1", 3, provider.ErrUnavailable},
		"400":                  {400, `{}`, "1", 1, provider.ErrRejected},
		"wait over the cap":    {429, `{}`, "86400000", 1, provider.ErrRateLimited},
		"wait past a deadline": {429, `{}`, "45000", 1, provider.ErrRateLimited},
		"quota":                {429, `{"error":{"code":"insufficient_quota"}}`, "1", 1, provider.ErrRateLimited},
		"overflow sent as 5xx": {500, `{"error":"over the maximum context length"}`, "1", 1, provider.ErrContextOverflow},
	} {
		var count atomic.Int32
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		err := post(ctx, testkit.Serve(t, refusing(&count, c.status, c.body, "Retry-After-Ms", c.wait)))
		cancel()
		failed, _ := errors.AsType[*provider.Error](err)
		if !errors.Is(err, c.kind) || count.Load() != c.requests || failed.RetryAfter != testkit.Must(time.ParseDuration(c.wait+"ms")) {
			t.Errorf("%s: %d requests, %v", name, count.Load(), err)
		}
	}
}

func TestRetryWaitsAndSendsTheSameBody(t *testing.T) {
	var count atomic.Int32
	url := testkit.Serve(t, testkit.InTurn(refusing(&count, 429, `{}`, "Retry-After", "0.7"), http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if n, _ := r.Body.Read(make([]byte, 9)); n != 2 {
			t.Errorf("the second body has %d bytes", n)
		}
	})))
	start := time.Now()
	if err := post(t.Context(), url); err != nil || time.Since(start) < 700*time.Millisecond {
		t.Errorf("%v after %v", err, time.Since(start))
	}
}

func TestCancelWhileWaitingKeepsThe429(t *testing.T) {
	var count atomic.Int32
	ctx, cancel := context.WithCancel(t.Context())
	defer time.AfterFunc(500*time.Millisecond, cancel).Stop()
	err := post(ctx, testkit.Serve(t, refusing(&count, 429, `{}`, "Retry-After", time.Now().Add(50*time.Second).UTC().Format(http.TimeFormat))))
	if !errors.Is(err, provider.ErrRateLimited) || !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestRedirects(t *testing.T) {
	var reached atomic.Int32
	elsewhere := testkit.Serve(t, refusing(&reached, 200, `{}`, "X", "x"))
	for _, status := range []int{301, 302, 307, 308} {
		err := post(t.Context(), testkit.Serve(t, http.RedirectHandler(elsewhere, status)))
		if !errors.Is(err, provider.ErrRejected) || reached.Load() != 0 || !strings.Contains(err.Error(), "redirected") {
			t.Errorf("%d: reached %d times, %v", status, reached.Load(), err)
		}
	}
	if err := post(t.Context(), testkit.Serve(t, testkit.InTurn(http.RedirectHandler("/moved", http.StatusTemporaryRedirect), testkit.Body(200, `{}`)))); err != nil {
		t.Errorf("on the same host: %v", err)
	}
}

func TestNoVariableIsRead(t *testing.T) {
	for _, name := range []string{"API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "BASE_URL", "CUSTOM_HEADERS"} {
		t.Setenv("OPENAI_"+name, "X-Leak: leak")
	}
	var seen []string
	url := testkit.Serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		seen = append(seen, r.URL.String()+" "+r.Header.Get("Authorization"))
		if strings.Contains(fmt.Sprint(r.Header), "leak") {
			t.Errorf("the headers are %v", r.Header)
		}
	}))
	for _, key := range []string{"", key} {
		finish(testkit.Must(New(testkit.Must(ParseURL(url+"/v1/?a=b")), Credential{Key: key}, nil).At("path").Post(t.Context(), bodyOf("{}"))), false) //nolint:bodyclose // finish closes it
	}
	if want := []string{"/v1/path?a=b ", "/v1/path?a=b Bearer " + key}; !slices.Equal(seen, want) {
		t.Errorf("got %q, want %q", seen, want)
	}
}

func TestEndlessErrorBody(t *testing.T) {
	err := post(t.Context(), testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
		for range 1 << 20 {
			if _, err := w.Write(make([]byte, 1<<10)); err != nil {
				return
			}
		}
		t.Error("a gigabyte was read")
	})))
	if !errors.Is(err, provider.ErrRejected) || len(err.Error()) > 4000 {
		t.Errorf("got %.200v", err)
	}
}

func TestRequestsDoNotDescribeThisMachine(t *testing.T) {
	url := testkit.Serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if header := fmt.Sprint(r.Header); strings.Contains(header, "Stainless") {
			t.Error(header)
		}
	}))
	testkit.Must(0, post(t.Context(), url))
}

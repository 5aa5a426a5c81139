package openai

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider"
)

var (
	events, delta, finish = testkit.Events, testkit.Delta, testkit.Finish

	hi, stop = delta(`"content":"Hi"`), finish("stop")
)

// decode reads body as the reply to req.
func decode(chat *Chat, req *provider.Request, body io.Reader) (*provider.Response, error) {
	return chat.receive(context.Background(), req, &http.Response{Body: io.NopCloser(body)})
}

var offline = testkit.Must(NewChat(Config{BaseURL: "http://localhost", Model: "m"}))

var saysHi = map[string]string{
	"clean":                   events(hi, stop, "[DONE]"),
	"no [DONE]":               events(hi, stop),
	"no finish reason":        events(hi, "[DONE]"),
	"no last blank line":      strings.TrimSpace(events(hi, stop)),
	"CR line ends and a BOM":  "\uFEFF" + strings.ReplaceAll(events(hi, stop), "\n", "\r"),
	"keep-alives":             ":\n\n: ping\n\ndata:\n\nevent: ping\ndata: x\n\n" + events(hi, stop),
	"null error":              events(`{"error":null,"choices":[{"delta":{"content":"Hi","tool_calls":[]}}]}`, stop),
	"null finish after stop":  events(hi, stop, delta("")),
	"no choices first":        events(`{"id":"","choices":[]}`, `{}`, hi, stop),
	"annotation after stop":   events(hi, stop, `{"id":"","choices":[{"index":0,"finish_reason":null,"content_filter_offsets":{}}]}`, "[DONE]"),
	"ids and indexes change":  events(`{"id":"1","choices":[{"index":197,"delta":{"content":"H"}}]}`, `{"id":"2","model":null,"choices":[{"index":198,"delta":{"content":"i"}}]}`, "[DONE]"),
	"delta and message":       events(`{"choices":[{"delta":{"content":"Hi"},"message":{"content":"Hi"}}]}`, `{"choices":[{"delta":{},"message":{"content":"Hi"}}]}`, "[DONE]"),
	"plain":                   "\uFEFF\n " + testkit.Plain(`"content":"Hi"`, "STOP"),
	"plain, delta too":        `{"choices":[{"delta":{"content":"Hi"},"message":{"content":"Hi","tool_calls":[]}}]}`,
	"plain, content in parts": testkit.Plain(`"content":[{"type":"text","text":"H"},{"type":"text","text":"i"}]`, "stop"),
}

func TestTolerableReplies(t *testing.T) {
	for name, body := range saysHi {
		req, streamed := hello(), ""
		req.OnDelta = func(d provider.Delta) { streamed += d.Text }
		resp, err := decode(offline, req, strings.NewReader(body))
		if err != nil || !cmp.Equal(resp.Message, provider.Assistant("Hi")) || streamed != "Hi" {
			t.Errorf("%s: %+v, %v, streamed %q", name, resp, err, streamed)
		}
	}
}

func TestBrokenReplies(t *testing.T) {
	for name, c := range map[string]struct {
		body          string
		kind          error
		says, partial string
	}{
		"empty body":               {"", provider.ErrBadReply, "empty", ""},
		"web page":                 {"<html>", provider.ErrBadReply, "base URL", ""},
		"only [DONE]":              {events("[DONE]"), provider.ErrBadReply, "neither text nor calls", ""},
		"only reasoning":           {events(delta(`"reasoning":"Hmm"`), stop), provider.ErrBadReply, "neither text nor calls", ""},
		"ends early":               {events(hi) + ": ping\n\n", provider.ErrBadReply, "[DONE]", "Hi"},
		"ends inside event":        {events(hi) + `data: {"choi`, provider.ErrBadReply, `{"choi`, "Hi"},
		"error event":              {events(hi, `{"error":{"message":"boom"}}`, "[DONE]"), provider.ErrUnavailable, "boom", "Hi"},
		"error field":              {events(hi) + "error: {\"message\":\"boom\"}\n\n" + events("[DONE]"), provider.ErrUnavailable, "boom", "Hi"},
		"bare error":               {events(hi, `{"object":"error","message":"boom"}`, "[DONE]"), provider.ErrUnavailable, "boom", "Hi"},
		"error with no data":       {events(hi) + "event: error\n\n" + events("[DONE]"), provider.ErrUnavailable, "", "Hi"},
		"calls that are not there": {events(hi, finish("tool_calls")), provider.ErrBadReply, "has none", "Hi"},
		"unknown finish":           {events(hi, finish("abort"), "[DONE]"), provider.ErrBadReply, "abort", "Hi"},
		"stop after length":        {events(hi, finish("length"), stop), provider.ErrCutOff, "", "Hi"},
		"streamed refusal":         {events(delta(`"refusal":"I will "`), delta(`"refusal":"not"`), stop), provider.ErrRefused, "I will not", ""},
		"filtered after stop":      {events(hi, stop, `{"id":"","choices":[{"finish_reason":"content_filter","content_filter_results":{"hate":{"filtered":true}}}]}`, "[DONE]"), provider.ErrFiltered, "[hate]", ""},
	} {
		_, err := decode(offline, hello(), strings.NewReader(c.body))
		if failed, _ := errors.AsType[*provider.Error](err); !errors.Is(err, c.kind) || !strings.Contains(err.Error(), c.says) || failed.Partial != c.partial {
			t.Errorf("%s: %#v", name, err)
		}
	}
	if _, err := decode(offline, hello(), io.MultiReader(strings.NewReader(events(hi, stop)), iotest.ErrReader(io.ErrUnexpectedEOF))); !errors.Is(err, provider.ErrBadReply) {
		t.Errorf("an aborted connection: %v", err)
	}
}

func TestUsageIsNotSummed(t *testing.T) {
	usage := func(n int) string {
		return fmt.Sprintf(`{"choices":[],"usage":{"prompt_tokens":5,"completion_tokens":%d,"prompt_tokens_details":{"cached_tokens":2},"completion_tokens_details":null}}`, n)
	}
	resp := testkit.Must(decode(offline, hello(), strings.NewReader(events(hi, usage(10), usage(11), `{"usage":{}}`, stop))))
	if want := (provider.Usage{Input: 5, Output: 11, Cached: 2}); resp.Usage != want {
		t.Errorf("got %+v, want %+v", resp.Usage, want)
	}
}

// fragments turns lines of "index|id|name|arguments" into a stream.
func fragments(lines ...string) string {
	var chunks []string
	for _, line := range lines {
		f := strings.SplitN(line, "|", 4)
		if f[0] == "" {
			f[0] = "null"
		}
		chunks = append(chunks, delta(fmt.Sprintf(`"tool_calls":[{"index":%s,"id":%q,"function":{"name":%q,"arguments":%q}}]`, f[0], f[1], f[2], f[3])))
	}
	return events(append(chunks, finish("tool_calls"))...)
}

var callStreams = map[string]struct{ body, want string }{
	"interleaved":             {fragments(`0|a|f|`, `1|b|g|{"y"`, `0|||{"x":1}`, `1|||:2}`), `[{a f {"x":1}} {b g {"y":2}}]`},
	"all at index 0":          {fragments(`0|a|f|{"x"`, `0|||:1}`, `0|b|f|`, `0|||{"x":2}`), `[{a f {"x":1}} {b f {"x":2}}]`},
	"interleaved at index 0":  {fragments(`0|a|f|{"x"`, `0|b|g|{"y"`, `0|a||:1}`, `0|b||:2}`), `[{a f {"x":1}} {b g {"y":2}}]`},
	"no index":                {fragments(`|a|f|{"x"`, `|||:1}`, `|b|g|{`, `|||}`), `[{a f {"x":1}} {b g {}}]`},
	"no index or id":          {fragments(`||f|{"x":"}"}`, `||f|`, `|||{"x"`, `|||:2}`, `||g|`), `[{ f {"x":"}"}} { f {"x":2}} { g }]`},
	"one id, two indexes":     {fragments(`0|a|f|{}`, `1|a|f|{}`), `[{a f {}} {a f {}}]`},
	"one id, one index":       {fragments(`0|a|f|{"x":1}`, `0|a|f|{"x":2}`), `[{a f {"x":1}} {a f {"x":2}}]`},
	"whole call sent again":   {fragments(`0|a|f|{"x"`, `0|||:1}`, `0|a|f|{"x":1}`), `[{a f {"x":1}}]`},
	"sent again, respelt":     {fragments(`0|a|f|{"y": 2, "x": 1}`, `0|a|f|{"x":1,"y":2}`), `[{a f {"x":1,"y":2}}]`},
	"placeholder first":       {fragments(`0|a|f|{}`, `0|a|f|{"x":1}`), `[{a f {"x":1}}]`},
	"first piece is a tool":   {fragments(`0|a|g|`, `0||et_time|`, `0|||{}`), `[{a get_time {}}]`},
	"name in every fragment":  {fragments(`0|a|f|{"x":`, `0|a|f|{"y":1}`, `0|a|f|}`, `0|a|f|`), `[{a f {"x":{"y":1}}}]`},
	"new id in each fragment": {fragments(`0|a|f|{"x"`, `0|b||:1}`), `[{a f {"x":1}}]`},
	"name in pieces":          {fragments(`0|a|get_|`, `0||time|`, `0|||{}`), `[{a get_time {}}]`},
	"no arguments, then more": {fragments(`0||f|`, `0||g|{}`), `[{ f } { g {}}]`},
	"odd first index":         {fragments(`1|a|f|{}`, `-1|b|g|{}`, `999999999|c|g|{}`, `7|||`), `[{a f {}} {b g {}} {c g {}}]`},
	"a prefix that parses":    {fragments(`0|a|f|{}`, `0|||{"x":1}`), `[{a f {}{"x":1}}]`},
}

func TestCallAssembly(t *testing.T) {
	for name, c := range callStreams {
		resp, err := decode(offline, hello(), strings.NewReader(c.body))
		if err != nil || fmt.Sprint(resp.Message.Calls) != c.want {
			t.Errorf("%s: got %+v, %v; want %s", name, resp, err, c.want)
		}
	}
}

// FuzzReply checks that any body gives a typed error, or a reply that its deltas add up to.
func FuzzReply(f *testing.F) {
	for _, body := range saysHi {
		f.Add(body)
	}
	for _, c := range callStreams {
		f.Add(c.body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		req, streamed := hello(), ""
		req.OnDelta = func(d provider.Delta) { streamed += d.Text }
		resp, err := decode(offline, req, strings.NewReader(body))
		if failed, typed := errors.AsType[*provider.Error](err); typed && failed.Kind != nil {
			return
		}
		if err != nil || resp.Message.Text != streamed || streamed == "" && len(resp.Message.Calls) == 0 {
			t.Errorf("got %+v, %v, streamed %q", resp, err, streamed)
		}
	})
}

package openai

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
)

func chatWith(t testing.TB, h http.Handler) *Chat {
	return testkit.Must(NewChat(Config{BaseURL: testkit.Serve(t, h) + "/v1", Model: "m"}))
}

func hello() *provider.Request {
	return &provider.Request{Messages: []provider.Message{provider.User("Hello.")}, Tools: []provider.Tool{{Name: "f"}, {Name: "g"}, {Name: "get_time"}}}
}

func TestConformance(t *testing.T) {
	providertest.TestProvider(t, func(t *testing.T, backend provider.Provider) provider.Provider {
		return chatWith(t, providertest.ChatHandler(backend))
	})
}

func TestBadConfig(t *testing.T) {
	for cfg, want := range map[*Config]string{
		{Model: "m"}:                                                  "set BaseURL",
		{BaseURL: "http://localhost"}:                                 "Model is empty",
		{BaseURL: "localhost:11434", Model: "m"}:                      `"http://"`,
		{BaseURL: "http://u:secret@h", Model: "m"}:                    "password",
		{APIKey: "secret\nX: y", Model: "m"}:                          "line break",
		{BaseURL: "http://gpu.example", APIKey: "secret", Model: "m"}: "unencrypted",
	} {
		if _, err := NewChat(*cfg); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v gives %v, want %s", cfg, err, want)
		}
	}
}

func TestPastedConfig(t *testing.T) {
	url := testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got := r.URL.Path + " " + r.Header.Get("Authorization") + " " + string(testkit.Must(io.ReadAll(r.Body))[:12])
		if want := `/v1/chat/completions Bearer secret-key {"model":"m"`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		testkit.Body(200, testkit.Plain(`"content":"ok"`, "stop"))(w, r)
	}))
	for _, base := range []string{url + "/v1/", "\uFEFF " + url + "/v1\r\n", url + "/v1/chat/completions/", "HTTP" + url[4:] + "/v1"} {
		chat := testkit.Must(NewChat(Config{BaseURL: base, APIKey: " secret-key\r\n", Model: "m "}))
		if _, err := chat.Generate(t.Context(), hello()); err != nil || strings.Contains(fmt.Sprintf("%+v %#v", chat, *chat.api), "secret-key") {
			t.Errorf("%q: %v, or the key can be printed", base, err)
		}
	}
}

func TestEndlessReplies(t *testing.T) {
	filler := strings.Repeat("x", 1<<20)
	for name, c := range map[string]struct{ start, again string }{
		"plain":    {`{"choices":[{"message":{"content":"`, filler},
		"line":     {`data: `, filler},
		"text":     {"", testkit.Events(testkit.Delta(`"content":"` + filler + `"`))},
		"comments": {"", ":" + filler + "\n\n"},
		"calls":    {"", testkit.Events(testkit.Delta(`"tool_calls":[{"function":{"name":"f","arguments":"{}"}}` + strings.Repeat(`,{"function":{"name":"f","arguments":"{}"}}`, 99) + `]`))},
	} {
		_, err := chatWith(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			_, err := io.WriteString(w, c.start)
			for sent := 0; err == nil && sent < 256<<20; sent += len(c.again) {
				_, err = io.WriteString(w, c.again)
			}
		})).Generate(t.Context(), hello())
		if !errors.Is(err, provider.ErrBadReply) || !strings.Contains(err.Error(), " over ") {
			t.Errorf("%s: %.200v", name, err)
		}
	}
}

func TestStreamLeftOpenAfterDone(t *testing.T) {
	resp, err := chatWith(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		testkit.Body(200, testkit.Events(testkit.Delta(`"content":"ok"`), "[DONE]"))(w, r)
		_ = http.NewResponseController(w).Flush()
		<-r.Context().Done()
	})).Generate(t.Context(), hello())
	if err != nil || resp.Message.Text != "ok" {
		t.Errorf("got %+v, %v", resp, err)
	}
}

func TestRequestPrefixIsStable(t *testing.T) {
	chat, req := &Chat{&client{model: "m", owner: "m"}}, hello()
	first := encoded(chat, req, 0)
	req.Messages = append(req.Messages, provider.Assistant("Hi."), provider.User("More."))
	if second := encoded(chat, req, 0); !bytes.HasPrefix(second, bytes.TrimSuffix(first, []byte("]}"))) {
		t.Errorf("%s\ndoes not extend\n%s", second, first)
	}
}

func TestReasoningGoesBackOnlyToItsModel(t *testing.T) {
	chat, req := chatWith(t, testkit.Body(200, testkit.Plain(`"reasoning":"Hmm.","tool_calls":[{"id":"a","function":{"name":"f"}}]`, "stop"))), hello()
	req.Messages = append(req.Messages, testkit.Must(chat.Generate(t.Context(), req)).Message)
	testkit.Contains(t, string(encoded(chat, req, 0)), `"reasoning":"Hmm."`, `"arguments":"{}"`)
	if other := encoded(&Chat{&client{model: "other"}}, req, 0); bytes.Contains(other, []byte("Hmm.")) {
		t.Errorf("another model is sent %s", other)
	}
}

func TestTextCallsOnlyWhenAskedFor(t *testing.T) {
	const written = `<tool_call>{"name":"f","arguments":{}}</tool_call>`
	for on, want := range map[bool]string{false: written + "[]", true: "[{ f {}}]"} {
		testkit.BothWays(t, fmt.Sprint(on), func(t *testing.T, streamed bool) {
			url := testkit.Serve(t, providertest.ChatHandler(providertest.NewScript(providertest.Say(written))))
			req, text := hello(), ""
			if streamed {
				req.OnDelta = func(d provider.Delta) { text += d.Text }
			}
			m := testkit.Must(testkit.Must(NewChat(Config{BaseURL: url, Model: "m", TextCalls: on})).Generate(t.Context(), req)).Message
			if got := m.Text + fmt.Sprint(m.Calls); got != want || streamed && text != m.Text {
				t.Errorf("got %s and streamed %q, want %s", got, text, want)
			}
		})
	}
}

func encoded(p protocol, req *provider.Request, changes change) []byte {
	body := httpapi.NewBody()
	defer body.Release()
	err := p.encode(body, req, changes)
	return testkit.Must(bytes.Clone(body.Bytes), err)
}

func TestAdaptationPatternsCompile(t *testing.T) {
	for _, a := range adaptations {
		if _, err := regexp.Compile(a.blamed); err != nil || a.blamed == "" {
			t.Errorf("%q: %v", a.blamed, err)
		}
	}
}

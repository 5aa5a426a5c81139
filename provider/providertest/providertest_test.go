package providertest_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
)

// This tests that an agent tells the model when it calls a tool that it was not given.
func Example() {
	model := providertest.NewScript(
		providertest.Call("delete_vm", `{"name":"db-1"}`),
		providertest.Say("I cannot do that."),
	)
	agent := &harness.Agent{Provider: model}
	if _, err := agent.Run(context.Background(), memory.New(), provider.User("Delete db-1.")); err != nil {
		panic(err)
	}
	told := model.Requests()[1].Messages[2]
	fmt.Println(told.IsError, strings.Contains(told.Text, "unknown tool"))
	// Output: true true
}

func TestScript(t *testing.T) {
	providertest.TestProvider(t, func(_ *testing.T, backend provider.Provider) provider.Provider { return backend })
}

func TestChatHandlerIsStrict(t *testing.T) {
	const (
		user   = `{"role":"user","content":"hi"}`
		call   = `{"role":"assistant","tool_calls":[{"id":"a","type":"function","function":{"name":"f","arguments":"{}"}}]}`
		result = `{"role":"tool","tool_call_id":"a","content":""}`
	)
	body := func(extra string, messages ...string) string {
		return `{"model":"m",` + extra + `"messages":[` + strings.Join(messages, ",") + `]}`
	}
	for request, want := range map[string]string{
		body("", user, call, result):                                   `"content":"ok"`,
		body("", user, call):                                           "has no result",
		body("", user, call, user):                                     "has no result",
		body("", user, result):                                         "unknown tool call id",
		body("", user, call, result, result):                           "unknown tool call id",
		body("", user, call, result, call, result):                     "used before",
		body("", user, strings.Replace(call, `"{}"`, `""`, 1), result): "not a JSON object",
		body("", user, strings.Replace(call, `"f"`, `"."`, 1), result): "name",
		body("", user, `{"role":"assistant","content":null}`, user):    "empty",
		body(`"tools":[],`, user):                                      "1 to 128",
		body(`"tool_choice":"auto",`, user):                            "only allowed with tools",
		body(`"stream_options":{},`, user):                             "only allowed with stream",
		body(`"colour":1,`, user):                                      "unknown field",
		body(""):                                                       "no messages",
	} {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v1/chat/completions", strings.NewReader(request))
		r.Header.Set("Content-Type", "application/json")
		w := httptest.NewRecorder()
		providertest.ChatHandler(providertest.NewScript(providertest.Say("ok"))).ServeHTTP(w, r)
		if !strings.Contains(w.Body.String(), want) || (w.Code == http.StatusOK) != strings.Contains(want, `"ok"`) {
			t.Errorf("%s gives %d %s, want %s", request, w.Code, w.Body, want)
		}
	}
}

package harness_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/openai"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

// canned answers in turn without a network, so that only the library is measured.
type canned struct {
	bodies []string
	next   int
}

func (c *canned) RoundTrip(r *http.Request) (*http.Response, error) {
	_, err := io.Copy(io.Discard, r.Body)
	body := c.bodies[c.next%len(c.bodies)]
	c.next++
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(body))}, err
}

func benchAgent(toolCount int, result string, bodies ...string) *harness.Agent {
	var list []tools.Tool
	for i := range toolCount {
		list = append(list, tools.Func(fmt.Sprint("tool", i), "Looks something up about a city.", risk.Low,
			func(context.Context, place) (string, error) { return result, nil }))
	}
	return &harness.Agent{
		Provider: testkit.Must(openai.NewChat(openai.Config{BaseURL: "http://localhost", Model: "m", HTTPClient: &http.Client{Transport: &canned{bodies: bodies}}})),
		Tools:    testkit.Must(tools.NewRegistry(list...)),
		Limits:   harness.Limits{Steps: 1000},
	}
}

func BenchmarkRun(b *testing.B) {
	for _, size := range []struct{ calls, tools, result int }{{1, 10, 100}, {1, 128, 100}, {1, 10, 10 << 20}, {50, 20, 2048}, {500, 20, 2048}} {
		var bodies []string
		for i := range size.calls {
			bodies = append(bodies, toolCalls("tool_calls", wireCall(fmt.Sprintf(`"id":"c%d",`, i), "tool1", fmt.Sprintf(`{"city":"%d","unit":"C"}`, i))).body(false))
		}
		agent := benchAgent(size.tools, strings.Repeat("a \"log\" line, ok\n", size.result/17), append(bodies, testkit.Plain(`"content":"Done."`, "stop"))...)
		b.Run(fmt.Sprintf("calls=%d,tools=%d,result=%d", size.calls, size.tools, size.result), func(b *testing.B) {
			for b.Loop() {
				testkit.Must(agent.Run(b.Context(), memory.New(), provider.User("Go.")))
			}
		})
	}
}

func BenchmarkStream(b *testing.B) {
	const chunk = `{"id":"chatcmpl-0123456789","object":"chat.completion.chunk","created":1800000000,"model":"m","choices":[{"index":0,"delta":{"content":" word"},"finish_reason":null}]}`
	for _, chunks := range []int{2000, 20000} {
		agent := benchAgent(10, "", strings.Repeat(testkit.Events(chunk), chunks)+testkit.Events(testkit.Finish("stop"), "[DONE]"))
		b.Run(fmt.Sprint("chunks=", chunks), func(b *testing.B) {
			for b.Loop() {
				for event, err := range agent.Stream(b.Context(), memory.New(), provider.User("Go.")) {
					testkit.Must(event, err)
				}
			}
		})
	}
}

func BenchmarkAsk(b *testing.B) {
	for _, items := range []int{10, 1000, 10000} {
		answer := `{"value":[` + strings.Repeat(oslo+",", items-1) + oslo + `]}`
		agent := benchAgent(0, "", testkit.Plain(fmt.Sprintf(`"content":%q`, answer), "stop"))
		b.Run(fmt.Sprint("items=", items), func(b *testing.B) {
			for b.Loop() {
				if _, _, err := harness.Ask[[]place](b.Context(), agent, memory.New(), provider.User("Go.")); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

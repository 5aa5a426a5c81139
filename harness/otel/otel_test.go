package otel_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/harness/otel"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

// counted gives every reply a model and a cost.
type counted struct{ provider.Provider }

func (c counted) Generate(ctx context.Context, req *provider.Request) (*provider.Response, error) {
	resp, err := c.Provider.Generate(ctx, req)
	if err == nil {
		resp.Model, resp.Usage = "m", provider.Usage{Input: 10, Output: 1}
	}
	return resp, err
}

// observe runs a conversation that suspends, resumes and fails, with "secret" in every text.
func observe(t *testing.T, content bool) ([]sdktrace.ReadOnlySpan, metricdata.ResourceMetrics) {
	t.Helper()
	spans, reader := tracetest.NewSpanRecorder(), sdkmetric.NewManualReader()
	tracing := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))
	tool := func(name string, level risk.Level, err error) tools.Tool {
		made := tools.Func(name, "", level, func(ctx context.Context, _ struct{ Task string }) (string, error) {
			_, span := tracing.Tracer("tool").Start(ctx, "own work")
			span.End()
			return "secret result", err
		})
		made.Sequential = true
		return made
	}
	var first providertest.Reply
	for _, name := range []string{"read", "delete", "secret_name", "helper", "write", "write"} {
		first.Calls = append(first.Calls, provider.ToolCall{Name: name, Arguments: `{"Task":"secret"}`})
	}
	first.Calls[3].Arguments = `{"task":"secret"}`
	helper := &harness.Agent{Provider: counted{providertest.NewScript(providertest.Say("secret"))}}
	agent, transcript := &harness.Agent{
		Name: "ops", System: "secret rules",
		Provider: counted{providertest.NewScript(first, providertest.Reply{Err: &provider.Error{Kind: provider.ErrFiltered, Message: "secret"}})},
		Tools: testkit.Must(tools.NewRegistry(tool("read", risk.Low, errors.New("secret")), tool("write", risk.Medium, nil),
			tool("delete", risk.High, nil), helper.AsTool("helper", ""))),
		Observer: otel.New(&otel.Options{TracerProvider: tracing, MeterProvider: sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader)), Content: content}),
	}, memory.New()
	result, _ := agent.Run(t.Context(), transcript, provider.User("secret question"))
	for i, p := range result.Pending {
		if err := transcript.Decide(t.Context(), p.Call.ID, memory.Decision{Allow: i == 0, Reason: "secret"}); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := agent.Run(t.Context(), transcript); !errors.Is(err, provider.ErrFiltered) {
		t.Fatal(err)
	}
	var metrics metricdata.ResourceMetrics
	if err := reader.Collect(t.Context(), &metrics); err != nil || len(spans.Started()) != len(spans.Ended()) {
		t.Fatalf("%v; %d spans started, and %d ended", err, len(spans.Started()), len(spans.Ended()))
	}
	var inOrder []sdktrace.ReadOnlySpan
	for _, span := range spans.Started() {
		inOrder = append(inOrder, span)
	}
	return inOrder, metrics
}

func TestSpans(t *testing.T) {
	spans, _ := observe(t, false)
	var got []string
	indent := map[trace.SpanID]string{}
	for _, span := range spans {
		line, attrs := indent[span.Parent().SpanID()]+span.Name(), attribute.NewSet(span.Attributes()...)
		indent[span.SpanContext().SpanID()] = indent[span.Parent().SpanID()] + "  "
		for _, key := range []attribute.Key{"gen_ai.usage.input_tokens", "reins.run.suspended", "reins.risk.level", "reins.tool.decision", "error.type"} {
			if value, ok := attrs.Value(key); ok {
				line += fmt.Sprint(", ", value.AsInterface())
			}
		}
		got = append(got, line)
	}
	want := `invoke_agent ops, 20, true
  chat m, 10
  execute_tool read, low, allowed, failed
    own work
  execute_tool delete, high, refused
  execute_tool _OTHER, refused, invalid
  execute_tool helper, low, allowed
    invoke_agent helper, 10, false
      chat m, 10
invoke_agent ops, false, filtered
  execute_tool write, medium, approved
    own work
  execute_tool write, medium, denied
  chat, filtered`
	if diff := cmp.Diff(strings.Split(want, "\n"), got); diff != "" {
		t.Error(diff)
	}
}

func TestContentOnlyOnRequest(t *testing.T) {
	everything := func(content bool) (all string) {
		spans, _ := observe(t, content)
		for _, span := range spans {
			all += fmt.Sprintln(span.Name(), span.Status(), span.Events())
			for _, attr := range span.Attributes() {
				all += fmt.Sprintf("%s=%v\n", attr.Key, attr.Value.AsInterface())
			}
		}
		return all
	}
	if all := everything(false); strings.Contains(all, "secret") {
		t.Errorf("content was recorded:\n%s", all)
	}
	testkit.Contains(t, everything(true),
		`gen_ai.system_instructions=[{"type":"text","content":"secret rules"}]`,
		`gen_ai.input.messages=[{"role":"user","parts":[{"type":"text","content":"secret question"}]}]`,
		`gen_ai.output.messages=[{"role":"assistant","parts":[{"type":"text","content":"secret"}],"finish_reason":"stop"}]`,
		`"response":"secret result"`, `gen_ai.tool.call.arguments={"Task":"secret"}`, "gen_ai.tool.call.result=secret result")
}

func TestMetrics(t *testing.T) {
	_, metrics := observe(t, true)
	got := map[string]int{}
	for _, m := range metrics.ScopeMetrics[0].Metrics {
		label := func(set attribute.Set, key attribute.Key) string {
			value, _ := set.Value(key)
			return m.Name + " " + value.AsString()
		}
		switch data := m.Data.(type) {
		case metricdata.Histogram[int64]:
			for _, point := range data.DataPoints {
				got[label(point.Attributes, "gen_ai.token.type")] += int(point.Sum)
			}
		case metricdata.Histogram[float64]:
			for _, point := range data.DataPoints {
				got[label(point.Attributes, "gen_ai.operation.name")] += int(point.Count)
			}
		}
	}
	want := map[string]int{
		"gen_ai.client.token.usage input": 20, "gen_ai.client.token.usage output": 2, "gen_ai.client.operation.duration chat": 3,
		"gen_ai.client.operation.duration invoke_agent": 3, "gen_ai.client.operation.duration execute_tool": 6,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func Example() {
	spans := tracetest.NewSpanRecorder() // a program would use an exporter
	agent := &harness.Agent{
		Name:     "ops",
		Provider: providertest.NewScript(providertest.Say("Hello.")),
		Observer: otel.New(&otel.Options{TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))}),
	}
	_, _ = agent.Run(context.Background(), memory.New(), provider.User("Hi."))
	for _, span := range spans.Started() {
		fmt.Println(span.Name())
	}
	// Output:
	// invoke_agent ops
	// chat
}

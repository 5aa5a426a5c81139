// Package otel reports an agent's runs, requests and tool calls as OpenTelemetry
// spans and metrics, by version 1.41 of the conventions for generative AI.
//
// No prompt, argument, result or error text is recorded unless [Options].Content is set.
package otel

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/semconv/v1.41.0/genaiconv"
	"go.opentelemetry.io/otel/trace"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/tools"
)

const scope = "github.com/reins/reins/harness/otel"

// Options configure [New]. Nil means the defaults.
type Options struct {
	// TracerProvider and MeterProvider default to the global ones.
	TracerProvider trace.TracerProvider
	MeterProvider  metric.MeterProvider
	// ProviderName is gen_ai.provider.name, such as "azure.ai.openai". The default is
	// "openai", whose protocol the providers of this module speak.
	ProviderName string
	// Content records prompts, replies, arguments, results and error texts, with any secrets in them.
	Content bool
}

// New returns an observer for [harness.Agent].Observer. One serves any number of agents.
func New(opts *Options) harness.Observer {
	opts = cmp.Or(opts, &Options{})
	meter := cmp.Or(opts.MeterProvider, otel.GetMeterProvider()).Meter(scope, metric.WithSchemaURL(semconv.SchemaURL))
	duration, durationErr := genaiconv.NewClientOperationDuration(meter, metric.WithExplicitBucketBoundaries(powers(0.01, 2)...))
	tokens, tokensErr := genaiconv.NewClientTokenUsage(meter, metric.WithExplicitBucketBoundaries(powers(1, 4)...))
	if err := errors.Join(durationErr, tokensErr); err != nil {
		otel.Handle(err) // the instruments then do nothing
	}
	return &observer{
		tracer:   cmp.Or(opts.TracerProvider, otel.GetTracerProvider()).Tracer(scope, trace.WithSchemaURL(semconv.SchemaURL)),
		duration: duration.Inst(), tokens: tokens.Inst(),
		provider: semconv.GenAIProviderNameKey.String(cmp.Or(opts.ProviderName, "openai")), content: opts.Content,
	}
}

// powers returns the 14 bucket boundaries that the conventions advise.
func powers(first, factor float64) []float64 {
	bounds := []float64{first}
	for i := range 13 {
		bounds = append(bounds, bounds[i]*factor)
	}
	return bounds
}

type observer struct {
	tracer   trace.Tracer
	duration metric.Float64Histogram
	tokens   metric.Int64Histogram
	provider attribute.KeyValue
	content  bool
}

// operation is a span, and the attributes that its metrics have too.
type operation struct {
	trace.Span
	began    time.Time
	measured []attribute.KeyValue
	content  bool
}

func (o *observer) begin(ctx context.Context, name attribute.KeyValue, subject string, kind trace.SpanKind) (context.Context, *operation) {
	op := &operation{began: time.Now(), measured: []attribute.KeyValue{name, o.provider}}
	ctx, op.Span = o.tracer.Start(ctx, strings.TrimSpace(name.Value.AsString()+" "+subject), trace.WithSpanKind(kind), trace.WithAttributes(op.measured...))
	op.content = o.content && op.IsRecording()
	return ctx, op
}

// measure sets attributes that have few values.
func (op *operation) measure(attrs ...attribute.KeyValue) {
	op.measured = append(op.measured, attrs...)
	op.SetAttributes(attrs...)
}

func (op *operation) fail(kind string, err error) {
	op.measure(semconv.ErrorTypeKey.String(kind))
	if op.content { // an error may quote the conversation
		kind = strings.ToValidUTF8(err.Error(), "\uFFFD")
	}
	op.SetStatus(codes.Error, kind)
}

func (op *operation) setUsage(u provider.Usage) {
	if u.Total() > 0 {
		op.SetAttributes(semconv.GenAIUsageInputTokens(u.Input), semconv.GenAIUsageOutputTokens(u.Output),
			semconv.GenAIUsageCacheReadInputTokens(u.Cached), semconv.GenAIUsageReasoningOutputTokens(u.Reasoning))
	}
}

func (o *observer) end(ctx context.Context, op *operation) {
	o.duration.Record(ctx, time.Since(op.began).Seconds(), metric.WithAttributes(op.measured...))
	op.End()
}

func (o *observer) Run(ctx context.Context, agent string, input []provider.Message) (context.Context, func(*harness.Result, error)) {
	ctx, op := o.begin(ctx, semconv.GenAIOperationNameInvokeAgent, agent, trace.SpanKindInternal)
	if agent != "" {
		op.measure(semconv.GenAIAgentName(agent))
	}
	if op.content {
		op.SetAttributes(inputMessages(input))
	}
	return ctx, func(result *harness.Result, err error) {
		op.setUsage(result.Usage)
		suspended := errors.Is(err, harness.ErrNeedsApproval)
		op.SetAttributes(attribute.Int("reins.run.steps", result.Steps), attribute.Bool("reins.run.suspended", suspended))
		if err != nil && !suspended {
			op.fail(errorType(err), err)
		}
		if op.content && result.Text != "" {
			op.SetAttributes(outputMessage(provider.Assistant(result.Text)))
		}
		o.end(ctx, op)
	}
}

func (o *observer) Request(ctx context.Context, req *provider.Request) (context.Context, func(*provider.Response, error)) {
	ctx, op := o.begin(ctx, semconv.GenAIOperationNameChat, "", trace.SpanKindClient)
	op.SetAttributes(settings(req)...)
	if op.content {
		op.SetAttributes(instructions(req.System), inputMessages(req.Messages))
	}
	return ctx, func(resp *provider.Response, err error) {
		var usage provider.Usage
		if failed, ok := errors.AsType[*provider.Error](err); ok {
			usage = failed.Usage
		}
		if err != nil {
			op.fail(errorType(err), err)
		} else if resp != nil {
			usage = resp.Usage
			op.setReply(resp)
		}
		if op.setUsage(usage); usage.Total() > 0 {
			same := metric.WithAttributes(op.measured...)
			o.tokens.Record(ctx, int64(usage.Input), same, metric.WithAttributes(semconv.GenAITokenTypeInput))
			o.tokens.Record(ctx, int64(usage.Output), same, metric.WithAttributes(semconv.GenAITokenTypeOutput))
		}
		o.end(ctx, op)
	}
}

func (op *operation) setReply(resp *provider.Response) {
	if resp.Model != "" { // a request names none: its provider does
		op.SetName("chat " + resp.Model)
		op.measure(semconv.GenAIRequestModel(resp.Model), semconv.GenAIResponseModel(resp.Model))
	}
	op.SetAttributes(semconv.GenAIResponseFinishReasons(finishReason(resp.Message)))
	if op.content {
		op.SetAttributes(outputMessage(resp.Message))
	}
}

func (o *observer) Call(ctx context.Context, req tools.Request, d *tools.Decision) (context.Context, func(tools.Result)) {
	name, level := req.Call.Name, req.Assessment.Level
	if !level.Valid() { // the model made the name up, so it is content
		name = "_OTHER"
	}
	ctx, op := o.begin(ctx, semconv.GenAIOperationNameExecuteTool, name, trace.SpanKindInternal)
	op.SetAttributes(semconv.GenAIToolCallID(req.Call.ID), semconv.GenAIToolType("function"))
	if op.measure(semconv.GenAIToolName(name)); level.Valid() {
		op.measure(attribute.String("reins.risk.level", level.String()))
	}
	return ctx, func(result tools.Result) {
		op.measure(attribute.String("reins.tool.decision", decision(result.Status, d)), attribute.String("reins.tool.status", string(result.Status)))
		if result.Err != nil && result.Status != tools.Refused && !errors.Is(result.Err, harness.ErrNeedsApproval) {
			op.fail(string(result.Status), result.Err)
		}
		if op.content {
			op.SetAttributes(semconv.GenAIToolCallArgumentsKey.String(strings.ToValidUTF8(req.Call.Arguments, "\uFFFD")), semconv.GenAIToolCallResultKey.String(result.Text))
		}
		o.end(ctx, op)
	}
}

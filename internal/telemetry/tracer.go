package telemetry

import (
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/version"
)

// Tracer follows events from publish to attempt. A nil Tracer traces nothing.
type Tracer struct {
	provider *sdk.TracerProvider
	tracer   trace.Tracer
}

// NewTracer exports spans to an OTLP/HTTP URL. OpenTelemetry's own variables set
// the sampler, the headers and the resource.
func NewTracer(ctx context.Context, endpoint *url.URL, log *slog.Logger) (*Tracer, error) {
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { // some collectors take their key in the path
		log.Warn("tracing is failing", "error", strings.ReplaceAll(err.Error(), endpoint.EscapedPath(), ""))
	}))
	exporter, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(endpoint.String()))
	if err != nil {
		return nil, err
	}
	self, err := resource.New(ctx, resource.WithAttributes(
		attribute.String("service.name", "pombo"), attribute.String("service.version", version.String())), resource.WithFromEnv())
	if err != nil {
		return nil, err
	}
	provider := sdk.NewTracerProvider(sdk.WithBatcher(exporter), sdk.WithResource(self))
	return &Tracer{provider, provider.Tracer("pombo")}, nil
}

// Close exports the spans that are left.
func (t *Tracer) Close(ctx context.Context) error { return t.provider.Shutdown(ctx) }

// Continue returns ctx within the trace that a request's headers name, if any.
func (t *Tracer) Continue(ctx context.Context, header http.Header) context.Context {
	if t == nil {
		return ctx
	}
	return propagation.TraceContext{}.Extract(ctx, propagation.HeaderCarrier(header))
}

// Span is a publish or an attempt. The zero Span is not traced.
type Span struct {
	span   trace.Span
	parent string
}

// Publish starts the span of one call that publishes.
func (t *Tracer) Publish(ctx context.Context, tenant string, events int) Span {
	if t == nil {
		return Span{}
	}
	ctx, span := t.tracer.Start(ctx, "publish", trace.WithSpanKind(trace.SpanKindProducer),
		trace.WithAttributes(attribute.String("pombo.tenant", tenant), attribute.Int("pombo.events", events)))
	carrier := propagation.MapCarrier{}
	if span.SpanContext().IsSampled() {
		propagation.TraceContext{}.Inject(ctx, carrier)
	}
	return Span{span, carrier["traceparent"]}
}

// Parent returns what Attempt needs to join the span's trace, or "" if it is not sampled.
func (s Span) Parent() string { return s.parent }

// Attempt starts the span of an attempt, under the publish whose Parent is given.
func (t *Tracer) Attempt(parent, subscription string, number int) Span {
	if t == nil || parent == "" {
		return Span{}
	}
	ctx := propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{"traceparent": parent})
	_, span := t.tracer.Start(ctx, "attempt", trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(attribute.String("pombo.subscription", subscription), attribute.Int("pombo.attempt", number)))
	return Span{span: span}
}

// End ends the span of a publish. It records an error's status only: the detail may quote data.
func (s Span) End(err error) {
	status := http.StatusAccepted
	if err != nil {
		status = problem.From(err).Status
	}
	s.EndWithStatus(status, "")
}

// EndWithStatus ends the span with an HTTP status, or with why there was none.
func (s Span) EndWithStatus(status int, fault string) {
	if s.span == nil {
		return
	}
	s.span.SetAttributes(attribute.Int("http.response.status_code", status))
	if status/100 != 2 {
		s.span.SetStatus(codes.Error, fault)
	}
	s.span.End()
}

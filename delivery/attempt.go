package delivery

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/pombo/pombo/delivery/schedule"
	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/signing"
	"github.com/pombo/pombo/subscriptions"
)

const ownFaultHold = time.Second

// attempt sends one delivery. First tries, retries and replays all come here.
func (s *Service) attempt(ctx context.Context, sub *subscriptions.Subscription, d webhook.Delivery, event *webhook.Event, probe bool) schedule.Outcome {
	number := d.AttemptCount + 1
	request, err := s.request(sub, event, number)
	if err != nil {
		return s.postpone(event, d, err)
	}
	span := s.Tracer.Attempt(event.Trace, sub.ID, number)
	reply, attempt := s.post(ctx, request)
	span.EndWithStatus(reply.Status, reply.Error)
	if reply.Fault == outbound.Ours {
		return s.postpone(event, d, errors.New(reply.Error))
	}

	outcome := outcomeOf(reply, policy{sub.Schedule(), sub.RetryStatuses, d.Round, rand.Float64(), probe}, s.Store.Now())
	outcome.Result.Delivery, outcome.Result.Attempt = d, attempt
	s.observe(ctx, sub, event, outcome.Result)
	return outcome
}

// postpone holds a subscription back after a fault of our own, which uses no attempt.
func (s *Service) postpone(event *webhook.Event, d webhook.Delivery, cause error) schedule.Outcome {
	s.Metrics.Attempted("postponed")
	s.Log.Warn("attempt postponed", "tenant", event.Tenant, "delivery", d.ID(), "error", cause)
	return schedule.Outcome{Verdict: schedule.NoAttempt, Hold: ownFaultHold}
}

func (s *Service) request(sub *subscriptions.Subscription, event *webhook.Event, number int) (outbound.Request, error) {
	now := time.Now()
	keys, ownHeaders, err := sub.Credentials(now)
	if err != nil {
		return outbound.Request{}, err
	}
	body, data, err := event.Body()
	if sub.Body == subscriptions.Raw {
		body = data
	}

	header := make(http.Header, 8+len(ownHeaders))
	for name, value := range ownHeaders {
		header[name] = []string{value}
	}
	id, timestamp := event.ID(), []string{strconv.FormatInt(now.Unix(), 10)}
	header["Content-Type"] = []string{"application/json"}
	header["User-Agent"] = []string{s.config.UserAgent}
	header[s.config.SignatureHeader] = []string{signing.Sign(keys, now, body)}
	header["X-Timestamp"] = timestamp
	header["X-Attempt"] = []string{strconv.Itoa(number)}
	header["Webhook-Id"] = []string{id}
	header["Webhook-Timestamp"] = timestamp
	header["Webhook-Signature"] = []string{signing.SignStandard(keys, id, now, body)}
	return outbound.Request{Tenant: event.Tenant, URL: sub.Target, Header: header, Body: body, Timeout: sub.AttemptTimeout()}, err
}

func (s *Service) post(ctx context.Context, request outbound.Request) (outbound.Reply, webhook.Attempt) {
	started := time.Now()
	reply := s.Sender.Post(ctx, request)
	return reply, webhook.Attempt{
		StartedAt: started, Duration: time.Since(started),
		StatusCode: reply.Status, Error: reply.Error, Location: reply.Location, ResponseBody: reply.Body,
	}
}

var outcomeNames = map[webhook.Status]string{webhook.Succeeded: "succeeded", webhook.Pending: "retry", webhook.Failed: "failed"}

// observe counts an attempt and logs its one line, which holds no URL, secret,
// signature or payload.
func (s *Service) observe(ctx context.Context, sub *subscriptions.Subscription, event *webhook.Event, result *webhook.Result) {
	attempt, number, outcome := result.Attempt, result.Delivery.AttemptCount+1, outcomeNames[result.Status]
	s.Metrics.Attempted(outcome)
	s.Metrics.AttemptTook(attempt.Duration)
	if number == 1 {
		s.Metrics.FirstAttemptAfter(attempt.StartedAt.Sub(event.Place().Due.UTC()))
	}

	var failure slog.Attr
	if attempt.Error != "" {
		failure = slog.String("error", attempt.Error)
	}
	s.Log.LogAttrs(ctx, slog.LevelInfo, "attempt",
		slog.String("tenant", event.Tenant), slog.String("event_id", event.ID()), slog.String("type", event.Type),
		slog.String("subscription", sub.ID), slog.Int("attempt", number), slog.Int("status", attempt.StatusCode),
		slog.String("outcome", outcome), slog.Int64("duration_ms", attempt.Duration.Milliseconds()), failure)
}

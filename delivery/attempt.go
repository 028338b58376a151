package delivery

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"slices"
	"time"

	"github.com/pombo/pombo/delivery/schedule"
	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/signing"
	"github.com/pombo/pombo/subscriptions"
)

const ownFaultHold = time.Second

// attempt sends one delivery, or one batch. First tries, retries and replays all come here.
func (s *Service) attempt(ctx context.Context, r schedule.Request) schedule.Outcome {
	sub := r.Subscription
	m, unshaped, err := messageOf(ctx, sub, r.Parcels)
	if err != nil {
		return s.postpone(r, err)
	}
	if len(m.parcels) == 0 {
		return schedule.Outcome{Results: unshaped}
	}
	first := m.parcels[0]
	span := s.Tracer.Attempt(first.Event.Trace, sub.ID, m.number)
	reply, err := s.send(ctx, sub, m)
	span.EndWithStatus(reply.Status, reply.Error)
	if err != nil {
		return s.postpone(r, err)
	}

	result, outcome := outcomeOf(reply, policy{sub.Schedule(), &sub.Settings, m.round(), len(m.parcels), rand.Float64(), r.Probe}, s.Store.Now())
	result.Attempts, outcome.Results = attemptsOf(reply, sub, len(m.parcels)), unshaped
	for _, p := range m.parcels {
		result.Delivery = *p.Delivery
		outcome.Results = append(outcome.Results, new(result))
		s.observe(ctx, sub, p.Event, &result)
	}
	s.activity.add(sub.SubscriptionKey, reply, result.Status == webhook.Succeeded)
	return outcome
}

// postpone holds a subscription back after a fault of our own, which uses no attempt.
func (s *Service) postpone(r schedule.Request, cause error) schedule.Outcome {
	s.Metrics.Attempted("postponed")
	s.Log.Warn("attempt postponed", "tenant", r.Subscription.Tenant, "delivery", r.Parcels[0].Delivery.ID(), "error", cause)
	return schedule.Outcome{Verdict: schedule.NoAttempt, Hold: ownFaultHold}
}

// send signs a message and posts it. An error is a fault of our own.
func (s *Service) send(ctx context.Context, sub *subscriptions.Subscription, m *message) (outbound.Reply, error) {
	credentials, schemes, err := s.signerOf(ctx, sub)
	if err != nil {
		return outbound.Reply{}, err
	}
	request := s.requestOf(sub, m, credentials, schemes)
	reply := s.Sender.Post(ctx, request)

	// During a rotation, a profile with room for only one signature signs with the oldest secret. The
	// endpoint may have switched already, so a refusal is tried again with the newest.
	refused := reply.Status == http.StatusUnauthorized || reply.Status == http.StatusForbidden
	if keys := credentials.Keys; refused && len(keys) > 1 && slices.ContainsFunc(schemes, (*signing.Scheme).OneSignature) {
		credentials.Keys = keys[len(keys)-1:]
		again := s.requestOf(sub, m, credentials, schemes)
		again.Timeout = max(request.Timeout-reply.Duration, time.Second)
		earlier := append(reply.Earlier, reply) //nolint:gocritic // reply is replaced next
		reply = s.Sender.Post(ctx, again)
		reply.Earlier = append(earlier, reply.Earlier...)
	}
	if reply.Fault == outbound.Ours && len(reply.Earlier) == 0 {
		return reply, errors.New(reply.Error)
	}
	return reply, nil
}

// attemptsOf returns the record of each request that the endpoint may have read.
func attemptsOf(last outbound.Reply, sub *subscriptions.Subscription, events int) []webhook.Attempt {
	if sub.Batch.MaxEvents == 0 {
		events = 0
	}
	attempts := make([]webhook.Attempt, 0, 1+len(last.Earlier))
	for _, reply := range append(last.Earlier, last) {
		if reply.Fault != outbound.Ours { // such an error may name the operator's proxy
			attempts = append(attempts, webhook.Attempt{
				StartedAt: reply.Started, Duration: reply.Duration, Version: sub.Version, Batch: events,
				StatusCode: reply.Status, Error: reply.Error, Location: reply.Location, ResponseBody: reply.Body,
			})
		}
	}
	return attempts
}

var outcomeNames = map[webhook.Status]string{webhook.Succeeded: "succeeded", webhook.Pending: "retry", webhook.Failed: "failed"}

// observe counts an attempt and logs its one line, which holds no URL, secret,
// signature or payload.
func (s *Service) observe(ctx context.Context, sub *subscriptions.Subscription, event *webhook.Event, result *webhook.Result) {
	attempt, number, outcome := result.Attempts[len(result.Attempts)-1], result.Delivery.AttemptCount+len(result.Attempts), outcomeNames[result.Status]
	s.Metrics.Attempted(outcome)
	s.Metrics.AttemptTook(attempt.Duration)
	s.Metrics.Tally.Attempted(event.Tenant, result.Status == webhook.Succeeded, attempt.Duration)
	if result.Delivery.AttemptCount == 0 {
		wait := attempt.StartedAt.Sub(event.Place().Due.UTC())
		s.Metrics.FirstAttemptAfter(wait)
		s.Metrics.Tally.FirstAttemptAfter(event.Tenant, wait)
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

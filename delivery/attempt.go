package delivery

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"

	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/signing"
	"github.com/pombo/pombo/subscriptions"
)

const ownFaultHold = time.Second

// attempt sends one claimed delivery. First tries, retries and replays all come here.
func (s *Service) attempt(ctx context.Context, claim *store.Claim) *store.Result {
	sub, err := s.Subscriptions.AtVersion(ctx, claim.Lane, claim.Version)
	switch {
	case err != nil:
		return s.putBack(claim, err)
	case claim.Event == nil: // erased, which has ended the delivery
		return &store.Result{Claim: claim, Outcome: store.Again, Wait: ownFaultHold}
	case sub == nil, sub.Version != claim.Version, time.Since(claim.Taken) > store.LeaseSlack/2:
		return &store.Result{Claim: claim, Outcome: store.Again} // the claim is out of date, or could run out mid-request
	}

	number := len(claim.Journal.Attempts) + 1
	request, err := s.request(sub, claim.Event, number)
	if err != nil {
		return s.putBack(claim, err)
	}
	span := s.Tracer.Attempt(claim.Event.Trace, sub.ID, number)
	reply, attempt := s.post(ctx, request)
	span.EndWithStatus(reply.Status, reply.Error)
	if reply.Fault == outbound.Ours {
		return s.putBack(claim, errors.New(reply.Error))
	}

	result := resultOf(reply, attempt, policy{sub.Schedule(), sub.RetryStatuses, claim.Journal.Round, rand.Float64()})
	result.Claim, result.Trip = claim, s.breakers.note(claim, healthOf(reply, sub.RetryStatuses))
	s.observe(ctx, sub, result, number)
	return result
}

// putBack ends a claim after a fault of our own, which uses no attempt.
func (s *Service) putBack(claim *store.Claim, cause error) *store.Result {
	s.Metrics.Attempted("postponed")
	s.Log.Warn("attempt postponed", "tenant", claim.Lane.Tenant, "delivery", claim.Key().ID(), "error", cause)
	return &store.Result{Claim: claim, Outcome: store.Again, Hold: ownFaultHold}
}

func (s *Service) request(sub *subscriptions.Subscription, event *store.Event, number int) (outbound.Request, error) {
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

func (s *Service) post(ctx context.Context, request outbound.Request) (outbound.Reply, *store.Attempt) {
	started := time.Now()
	reply := s.Sender.Post(ctx, request)
	return reply, &store.Attempt{
		StartedAt: started, Duration: time.Since(started),
		StatusCode: reply.Status, Error: reply.Error, Location: reply.Location, ResponseBody: reply.Body,
	}
}

var outcomeNames = map[store.Outcome]string{store.Succeeded: "succeeded", store.Again: "retry", store.Failed: "failed"}

// observe counts an attempt and logs its one line, which holds no URL, secret,
// signature or payload.
func (s *Service) observe(ctx context.Context, sub *subscriptions.Subscription, result *store.Result, number int) {
	event, attempt, outcome := result.Claim.Event, result.Attempt, outcomeNames[result.Outcome]
	s.Metrics.Attempted(outcome)
	s.Metrics.AttemptTook(attempt.Duration)
	if number == 1 {
		s.Metrics.FirstAttemptAfter(attempt.StartedAt.Sub(event.Place().Turn.Time()))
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

package delivery

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/pombo/pombo/delivery/schedule"
	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/signing"
	"github.com/pombo/pombo/subscriptions"
)

// A message is the body of one request, with what its headers say of it.
type message struct {
	signing.Message
	parcels     []schedule.Parcel // those that the body holds
	number      int               // of the attempt
	contentType string            // of one event's body
	batched     bool
	isTest      bool
}

const batchOpening, batchClosing = `{"events":[`, `]}`

// messageOf shapes as many of the parcels as fit in one body. Those whose transform fails get their results at once.
func messageOf(ctx context.Context, sub *subscriptions.Subscription, parcels []schedule.Parcel) (m *message, unshaped []*webhook.Result, err error) {
	m = &message{contentType: sub.Shaper.ContentType(), batched: sub.Batch.MaxEvents > 0}
	for _, p := range parcels {
		body, err := sub.Shaper.Shape(ctx, p.Event)
		switch {
		case errors.Is(err, webhook.ErrDamaged):
			return nil, nil, err
		case err != nil:
			unshaped = append(unshaped, &webhook.Result{Delivery: *p.Delivery, Status: webhook.Failed, Reason: webhook.ReasonTransformFailed, Error: errorText(err)})
		case !m.add(p, body):
			return m.seal(), unshaped, nil // the scheduler sends the rest next
		}
	}
	return m.seal(), unshaped, nil
}

func errorText(err error) string { return fmt.Sprintf("%.300s", err) }

func (m *message) add(p schedule.Parcel, body []byte) (fits bool) {
	switch {
	case !m.batched:
		m.Body = body
	case len(m.parcels) == 0:
		m.Body = append([]byte(batchOpening), body...)
	case len(m.Body)+len(",")+len(body)+len(batchClosing) > schedule.BatchBytes:
		return false
	default:
		m.Body = append(append(m.Body, ','), body...)
	}
	m.parcels, m.number = append(m.parcels, p), max(m.number, p.Delivery.AttemptCount+1)
	return true
}

func (m *message) seal() *message {
	if len(m.parcels) == 0 {
		return m
	}
	first := m.parcels[0].Event
	m.ID, m.Tenant, m.Type, m.Time, m.isTest = first.ID(), first.Tenant, first.Type, time.Now(), first.Test
	if m.batched {
		// A batch's id is a hash of its events' ids. Only the same events give the same
		// id, so a receiver that drops duplicates by it loses none.
		digest := sha256.New()
		for _, p := range m.parcels {
			digest.Write([]byte(p.Event.ID() + "\n"))
		}
		m.ID, m.Type, m.Body = "batch_"+hex.EncodeToString(digest.Sum(nil)[:16]), "batch", append(m.Body, batchClosing...)
	}
	return m
}

// round returns how many steps of the retry schedule the message's deliveries have taken, at most.
func (m *message) round() (round int) {
	for _, p := range m.parcels {
		round = max(round, p.Delivery.Round)
	}
	return round
}

func (s *Service) signerOf(ctx context.Context, sub *subscriptions.Subscription) (subscriptions.Credentials, []*signing.Scheme, error) {
	credentials, err := sub.Credentials(time.Now())
	if err != nil {
		return credentials, nil, err
	}
	schemes, err := s.Subscriptions.Profiles.Schemes(ctx, sub.Signing)
	return credentials, schemes, err
}

func (s *Service) requestOf(sub *subscriptions.Subscription, m *message, credentials subscriptions.Credentials, schemes []*signing.Scheme) outbound.Request {
	header := make(http.Header, 10+len(credentials.Headers))
	for name, value := range credentials.Headers {
		header[name] = []string{value}
	}
	contentType := m.contentType
	if m.batched {
		contentType, header["Webhook-Batch"] = "application/json", []string{strconv.Itoa(len(m.parcels))}
	}
	header["Content-Type"] = []string{contentType}
	header["User-Agent"] = []string{s.config.UserAgent}
	header["X-Attempt"] = []string{strconv.Itoa(m.number)}
	for _, scheme := range schemes {
		scheme.Sign(header, credentials.Keys, m.Message)
	}
	if !hasHeader(header, "Webhook-Id") { // whatever signs, a receiver needs it to drop repeats
		header["Webhook-Id"] = []string{m.ID}
	}
	return outbound.Request{
		Tenant: sub.Tenant, Owner: sub.Owner(), URL: sub.Target, Header: header, Body: m.Body,
		TLS: credentials.TLS, Auth: credentials.Auth, Timeout: sub.AttemptTimeout(), KeepBody: m.isTest,
	}
}

// hasHeader ignores case, since a profile's headers are kept as they were written.
func hasHeader(header http.Header, name string) bool {
	for written := range header {
		if strings.EqualFold(written, name) {
			return true
		}
	}
	return false
}

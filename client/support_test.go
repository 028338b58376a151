package client_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/signing"
)

// Programs compare these with ==, so none may gain a slice or a map.
var _ map[struct {
	attempt        client.Attempt
	health         client.Health
	tenantSummary  client.TenantSummary
	replay         client.Replay
	replayRange    client.ReplayRange
	refusal        client.Error
	rotation       client.Rotation
	deliveryFilter client.DeliveryFilter
	eventFilter    client.EventFilter
}]bool

func TestFindingAndRecoveringOverAllTenants(t *testing.T) {
	t.Parallel()
	ctx, service, receiver := t.Context(), testkit.Start(t), testkit.NewReceiver(t, 400)
	acme, sub := service.Tenant("acme"), service.Subscribe("acme", receiver.URL)
	event := client.Event{Type: "a", Data: []byte(awkwardData), Tags: []string{"order:1"}}
	receipts := must(service.PublishAcross(ctx, []client.TenantEvent{{Tenant: "acme", Event: event}, {Tenant: "other", Event: event}}))
	failed := service.AwaitStatus("acme", receipts[0].ID, client.Failed)
	service.Publish("other", "a", "1")

	events := must(client.Collect(service.SearchEvents(ctx, client.Search{Tag: "order:1", PageSize: 1})))
	if len(events) != 2 || events[0].Tenant == events[1].Tenant || string(events[0].Data) != awkwardData || receipts[1].Tenant != "other" {
		t.Errorf("got %+v", events)
	}
	if found := must(client.Collect(service.SearchDeliveries(ctx, client.Search{ID: failed.ID}))); len(found) != 1 || found[0].Tenant != "acme" {
		t.Errorf("got %+v", found)
	}
	if fates := must(acme.Event(ctx, failed.EventID)).Subscriptions; len(fates) != 1 || fates[0].Delivery.ID != failed.ID {
		t.Errorf("got %+v", fates)
	}
	if got := must(acme.Delivery(ctx, failed.ID)); got.Body != receiver.Requests()[0].Body || got.Attempts[0].URL != sub.URL {
		t.Errorf("got %+v", got)
	}
	testkit.Eventually(t, "the failure to show", func() bool {
		health := must(acme.Subscription(ctx, sub.ID)).Health
		return health.State == client.HealthFailing && health.LastFailure.DeliveryID == failed.ID
	})

	receiver.Answer(200)
	outage := client.ReplayRange{Since: time.Now().Add(-time.Hour), Only: client.Failed}
	if one, all := must(acme.CountReplay(ctx, sub.ID, outage)), must(service.CountReplays(ctx, outage)); one.Queued != 1 || all.Queued != 1 {
		t.Errorf("got %+v and %+v", one, all)
	}
	started := must(service.StartReplays(ctx, outage)).Replays
	testkit.Eventually(t, "the replay's outcome", func() bool {
		replays := must(client.Collect(acme.Replays(ctx)))
		return len(replays) == 1 && replays[0].ID == started[0].ID && replays[0].Succeeded == 1
	})
	var published int64
	for day, err := range service.Usage(ctx, outage.Since, time.Time{}) {
		published += must(day, err).Events
	}
	if own := must(client.Collect(acme.Usage(ctx, time.Time{}, time.Time{}))); published < 3 || own[0].Events != 1 {
		t.Errorf("got %d events, and %+v", published, own)
	}

	_, err := service.PublishAcross(ctx, slices.Repeat([]client.TenantEvent{{Event: event}}, client.MaxBatchEvents))
	if refusal, ok := errors.AsType[*client.Error](err); !ok || len(refusal.Details()) != client.MaxBatchEvents {
		t.Errorf("got %v", err)
	}
}

func TestAStaleETagChangesNothing(t *testing.T) {
	t.Parallel()
	ctx, service := t.Context(), testkit.Start(t)
	acme, id := service.Tenant("acme"), service.Subscribe("acme", testkit.NewReceiver(t).URL).ID
	entry := must(service.PutEventType(ctx, client.EventType{Name: "a"}))
	_, subTag, subErr := acme.SubscriptionWithETag(ctx, id)
	_, entryTag, entryErr := service.EventTypeWithETag(ctx, "a")
	wantError(t, errors.Join(subErr, entryErr), nil)
	entry.Description = "new"
	edit := client.SubscriptionChange{Description: &entry.Description}
	for _, want := range []error{nil, client.ErrChanged} {
		wantError(t, errorOf(acme.UpdateSubscriptionIfMatch(ctx, id, edit, subTag)), want)
		wantError(t, errorOf(service.PutEventTypeIfMatch(ctx, entry, entryTag)), want)
	}
	wantError(t, errorOf(acme.UpdateSubscriptionIfMatch(ctx, id, edit, "")), client.ErrInvalid)
}

func TestAPreviewShowsAProfilesHeaders(t *testing.T) {
	t.Parallel()
	ctx, service := t.Context(), testkit.Start(t)
	profile := signing.Profile{Algorithm: "hmac-sha1", Content: "{body}", Encoding: "hex", Headers: map[string]string{"X-Old": "sha1={signature}"}}
	must(service.PutSigningProfile(ctx, "old", profile))
	if got := must(service.SigningProfile(ctx, "old")); !got.OpenToReplay || got.Content != "{body}" {
		t.Errorf("got %+v", got)
	}
	acme := service.Tenant("acme")
	draft := client.NewSubscription{ID: "s", URL: testkit.NewReceiver(t).URL, Signing: []string{"old"}, Secret: "short", WeakSecret: true}
	if got := must(acme.CheckSubscription(ctx, draft)); got != (client.SubscriptionCheck{New: true, Spare: 100}) {
		t.Errorf("got %+v", got)
	}
	wantError(t, errorOf(acme.Subscription(ctx, "s")), client.ErrNotFound)
	must(acme.Subscribe(ctx, draft))
	got := must(acme.Preview(ctx, "s", client.Trial{Type: "a", Data: []byte(awkwardData), Body: new(client.BodyRaw), Filter: new("false")}))
	if got.Matches || got.Body != awkwardData || !strings.HasPrefix(got.Headers["X-Old"], "sha1=") {
		t.Errorf("got %+v", got)
	}
	wantError(t, service.DeleteSigningProfile(ctx, "old"), client.ErrConflict)
}

func TestTheAuditTrailNamesATokensActor(t *testing.T) {
	t.Parallel()
	ctx, service := t.Context(), testkit.Start(t)
	acme := service.Tenant("acme")
	must(acme.Update(ctx, client.TenantChange{Name: new("Acme"), Emails: &[]string{"ops@acme.example"}}))
	token := must(acme.CreateTokenWith(ctx, client.TokenOptions{Actor: "user-42"}))
	must(service.As(token.Token).Tenant("acme").Update(ctx, client.TenantChange{Emails: new([]string{})}))
	if got := must(acme.Profile(ctx)); got.Name != "Acme" || len(got.Emails) != 0 {
		t.Errorf("got %+v", got)
	}
	last := must(client.Collect(acme.Audit(ctx)))[0]
	if last.Actor.Name != "user-42" || string(last.Changes["emails"].From) != `["ops@acme.example"]` || must(client.Collect(service.Audit(ctx)))[0].ID != last.ID {
		t.Errorf("got %+v", last)
	}
}

package client_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

const awkwardData = "{\"z\":1, \"a\":1.10,\n\t\"n\":9007199254740993,\"s\":\"🕊\u2028<&>\\u0000\"}"

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func errorOf[T any](_ T, err error) error { return err }

func TestDataKeepsItsBytes(t *testing.T) {
	t.Parallel()
	ctx, acme, receiver := t.Context(), testkit.Start(t).Tenant("acme"), testkit.NewReceiver(t)
	must(acme.Subscribe(ctx, client.NewSubscription{URL: receiver.URL, Ordered: true}))

	event := client.Event{ID: "one", Type: "a", Data: []byte(awkwardData), OrderingKey: "k", Timestamp: time.Date(2027, 1, 2, 10, 0, 0, 5, time.UTC)}
	if got, want := must(acme.Publish(ctx, event)), (client.Receipt{ID: "one", Type: "a", Timestamp: event.Timestamp, Deliveries: 1}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if stored := must(acme.Event(ctx, "one")); !reflect.DeepEqual(stored.Event, event) {
		t.Errorf("got %+v, want %+v", stored.Event, event)
	}
	event.ID = "two"
	must(acme.PublishBatch(ctx, []client.Event{event}))

	listed, feed := must(client.Collect(acme.Events(ctx, client.EventFilter{}))), must(acme.Feed(ctx, client.FeedQuery{}))
	for i, request := range receiver.Await(2) {
		if !strings.HasSuffix(request.Body, `"data":`+awkwardData+"}") || string(feed.Events[i].Body) != request.Body {
			t.Errorf("the receiver got %s, and the feed has %s", request.Body, feed.Events[i].Body)
		}
		if string(listed[i].Data) != awkwardData || string(feed.Events[i].Data) != awkwardData {
			t.Errorf("the list has %s, and the feed %s", listed[i].Data, feed.Events[i].Data)
		}
	}
}

// losingFirstAnswer lets every request through, and loses the answer to the first.
type losingFirstAnswer struct{ lost bool }

func (l *losingFirstAnswer) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := http.DefaultTransport.RoundTrip(req)
	if err != nil || l.lost {
		return resp, err
	}
	l.lost = true
	return nil, errors.Join(io.ErrUnexpectedEOF, resp.Body.Close())
}

func TestALostAnswerPublishesNothingTwice(t *testing.T) {
	t.Parallel()
	ctx, service := t.Context(), testkit.Start(t)
	unlucky := func() client.Tenant {
		return must(client.New(service.URL, testkit.AdminKey, client.WithHTTPClient(&http.Client{Transport: &losingFirstAnswer{}}))).Tenant("acme")
	}
	must(unlucky().Publish(ctx, paid))
	must(unlucky().PublishBatch(ctx, []client.Event{paid, paid}))
	created := must(unlucky().Subscribe(ctx, client.NewSubscription{ID: "billing", URL: testkit.NewReceiver(t).URL}))
	if summary := must(service.Tenant("acme").Summary(ctx)); summary.EventsAccepted != 3 || summary.Subscriptions != 1 || created.Secret == "" {
		t.Errorf("got %+v and %+v", summary, created)
	}
}

func TestListsAndTheFeedGiveEachEventOnce(t *testing.T) {
	t.Parallel()
	ctx, acme := t.Context(), testkit.Start(t).Tenant("acme")
	var want, listed, followed []string
	for _, receipt := range must(acme.PublishBatch(ctx, slices.Repeat([]client.Event{paid}, 7))) {
		want = append(want, receipt.ID)
	}
	for event, err := range acme.Events(ctx, client.EventFilter{Type: paid.Type, Since: time.Now().Add(-time.Hour), PageSize: 2}) {
		listed = slices.Insert(listed, 0, must(event, err).ID)
		must(acme.Publish(ctx, client.Event{Type: "other", Data: paid.Data}))
	}
	for event, err := range acme.Follow(ctx, client.FeedQuery{Type: paid.Type, PageSize: 3}) {
		if followed = append(followed, must(event, err).ID); len(followed) == 7 {
			want = append(want, must(acme.Publish(ctx, paid)).ID)
		} else if len(followed) == 8 {
			break
		}
	}
	if !slices.Equal(listed, want[:7]) || !slices.Equal(followed, want) {
		t.Errorf("listed %q and followed %q, want %q", listed, followed, want)
	}
}

func TestSubscriptionSettingsComeBackAndReset(t *testing.T) {
	t.Parallel()
	ctx, acme, url := t.Context(), testkit.Start(t).Tenant("acme"), testkit.NewReceiver(t).URL
	batch := client.Batch{MaxEvents: 10, MaxWait: client.Duration(time.Second)}
	plain := must(acme.Subscribe(ctx, client.NewSubscription{URL: url}))
	got := must(acme.Subscribe(ctx, client.NewSubscription{
		ID: "full", URL: url, Secret: "a secret of my own", Paused: true, Description: "d", Metadata: map[string]string{"k": "v"},
		Body: client.BodyRaw, EventTypes: []string{"a.*"}, Filter: "true", Headers: map[string]string{"X-Key": "v"}, Ordered: true,
		MaxInFlight: 3, RateLimit: 0.5, Timeout: client.Duration(time.Second), RetrySchedule: []client.Duration{}, RetryStatuses: []int{404},
		SuccessStatuses: []int{302}, Transform: "data", Batch: batch, Signing: []string{"svix"}, CatchUp: new(true),
		Auth: client.Auth{Type: client.AuthBasic, Username: "u", Password: "p"},
	}))
	want := client.Subscription{
		ID: "full", Tenant: "acme", URL: url, Secret: "a secret of my own", Status: client.Paused, Description: "d", Metadata: map[string]string{"k": "v"},
		Body: client.BodyRaw, EventTypes: []string{"a.*"}, Filter: "true", HeaderNames: []string{"X-Key"}, Ordered: true,
		MaxInFlight: 3, RateLimit: 0.5, Timeout: client.Duration(time.Second), RetrySchedule: []client.Duration{}, RetryStatuses: []int{404},
		SuccessStatuses: []int{302}, Transform: "data", Batch: batch, Signing: []string{"svix"}, CatchUp: true, Auth: client.AuthSummary{Type: client.AuthBasic},
		Health: client.Health{State: client.HealthPaused, Breaker: client.BreakerClosed}, StandardSecret: got.StandardSecret, CreatedAt: got.CreatedAt, UpdatedAt: got.UpdatedAt,
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if got := must(acme.UpdateSubscription(ctx, "full", client.SubscriptionChange{MaxInFlight: new(9)})); got.MaxInFlight != 9 || got.Timeout != want.Timeout {
		t.Errorf("after one change: got %+v", got)
	}

	var reset client.SubscriptionChange
	for field, value := range reflect.ValueOf(&reset).Elem().Fields() {
		value.Set(reflect.New(field.Type.Elem()))
	}
	reset.URL, reset.CatchUp = nil, nil
	got = must(acme.UpdateSubscription(ctx, "full", reset))
	plain.ID, plain.CreatedAt, plain.UpdatedAt, plain.Secret, plain.StandardSecret = got.ID, got.CreatedAt, got.UpdatedAt, "", ""
	if !reflect.DeepEqual(got, plain) {
		t.Errorf("after a reset: got  %+v\nwant %+v", got, plain)
	}

	rotated := must(acme.RotateSecret(ctx, "full", client.Rotation{Grace: new(client.Duration(0))}))
	if current := must(acme.Secret(ctx, "full")); current != rotated || current.Secret == want.Secret {
		t.Errorf("rotated to %+v, and got %+v", rotated, current)
	}
	wantError(t, acme.DeleteSubscription(ctx, "full"), nil)
	wantError(t, errorOf(acme.Subscription(ctx, "full")), client.ErrNotFound)
	if left := must(client.Collect(acme.Subscriptions(ctx))); len(left) != 1 {
		t.Errorf("got %+v", left)
	}
}

func TestATokenCarriesASubscriberThroughAnOutage(t *testing.T) {
	t.Parallel()
	ctx, service, receiver, start := t.Context(), testkit.Start(t), testkit.NewReceiver(t, 200, 410, 200), time.Now().Add(-time.Minute)
	acme := service.As(must(service.Tenant("acme").CreateToken(ctx, 0)).Token).Tenant("acme")
	id := must(acme.Subscribe(ctx, client.NewSubscription{URL: receiver.URL})).ID
	if attempt := must(acme.SendTest(ctx, id, "")); !attempt.Succeeded() {
		t.Errorf("the test got %+v", attempt)
	}

	failed := service.AwaitStatus("acme", service.Publish("acme", "a", "1"), client.Failed)
	missed := service.Publish("acme", "a", "2")
	if got := must(acme.Delivery(ctx, failed.ID)); got.Reason != "gone" || got.Attempts[0].StatusCode != http.StatusGone {
		t.Errorf("got %+v", got)
	}
	wantError(t, errorOf(acme.StartReplay(ctx, id, client.ReplayRange{Since: start})), client.ErrConflict)

	replayID := must(acme.ResumeAndReplay(ctx, id, start)).ReplayID
	testkit.Eventually(t, "the replay", func() bool { return must(acme.Replay(ctx, replayID)).Status == client.ReplayCompleted })
	service.AwaitStatus("acme", failed.EventID, client.Succeeded)
	service.AwaitStatus("acme", missed, client.Succeeded)

	must(acme.Pause(ctx, id))
	if got := must(acme.ReplayDelivery(ctx, failed.ID)); got.Status != client.Pending || got.Reason != "paused" {
		t.Errorf("replayed while paused: got %+v", got)
	}
	must(acme.CancelDelivery(ctx, failed.ID))
	canceled := must(client.Collect(acme.Deliveries(ctx, client.DeliveryFilter{Status: client.Canceled, SubscriptionID: id, Since: start})))
	if len(canceled) != 1 || canceled[0].ID != failed.ID || must(acme.Resume(ctx, id)).Status != client.Active {
		t.Errorf("got %+v", canceled)
	}
}

func TestKeysAndTokens(t *testing.T) {
	t.Parallel()
	ctx, service := t.Context(), testkit.Start(t)
	key, token := must(service.CreateKey(ctx, "billing", client.Publisher)), must(service.Tenant("acme").CreateToken(ctx, 48*time.Hour))
	publisher, subscriber := service.As(key.Key).Tenant("acme"), service.As(token.Token).Tenant("acme")
	if token.ExpiresAt.Sub(token.CreatedAt) != 48*time.Hour || !strings.Contains(token.PortalURL, token.Token) {
		t.Errorf("got %+v", token)
	}
	wantError(t, errorOf(publisher.Publish(ctx, paid)), nil)
	wantError(t, errorOf(subscriber.Publish(ctx, paid)), client.ErrForbidden)

	key.Key, token.Token, token.PortalURL = "", "", ""
	keys, tokens := must(client.Collect(service.Keys(ctx))), must(client.Collect(service.Tenant("acme").Tokens(ctx)))
	if !slices.Equal(keys, []client.Key{key}) || !slices.Equal(tokens, []client.Token{token}) {
		t.Errorf("got %+v and %+v", keys, tokens)
	}
	wantError(t, errors.Join(service.RevokeKey(ctx, key.ID), service.Tenant("acme").RevokeToken(ctx, token.ID)), nil)
	wantError(t, errorOf(publisher.Publish(ctx, paid)), client.ErrUnauthorized)
	wantError(t, errorOf(client.Collect(subscriber.Subscriptions(ctx))), client.ErrUnauthorized)
}

func TestTheCatalogueChecksEvents(t *testing.T) {
	t.Parallel()
	ctx, service := t.Context(), testkit.Start(t)
	entry := client.EventType{Name: "billing/invoice.paid", Description: "d", Schema: json.RawMessage(`{"type":"integer"}`), Example: json.RawMessage("9007199254740993")}
	put := must(service.PutEventType(ctx, must(service.PutEventType(ctx, entry))))
	entry.CreatedAt, entry.UpdatedAt = put.CreatedAt, put.UpdatedAt
	got, all := must(service.EventType(ctx, entry.Name)), must(client.Collect(service.EventTypes(ctx)))
	if !reflect.DeepEqual(got, entry) || !reflect.DeepEqual(all, []client.EventType{entry}) {
		t.Errorf("got %+v and %+v", got, all)
	}

	events := []client.Event{paid, {Type: entry.Name, Data: []byte(`"text"`)}}
	_, err := service.Tenant("acme").PublishBatch(ctx, events)
	if refusal, ok := errors.AsType[*client.Error](err); !ok || refusal.Status != 422 || !strings.HasPrefix(refusal.Detail, "events[1].data: ") {
		t.Errorf("got %v", err)
	}
	wantError(t, service.DeleteEventType(ctx, entry.Name), nil)
	wantError(t, errorOf(service.Tenant("acme").PublishBatch(ctx, events)), nil)
}

func TestRefusalsAndErasure(t *testing.T) {
	t.Parallel()
	ctx, service := t.Context(), testkit.Start(t)
	acme := service.Tenant("acme")
	id := must(acme.Publish(ctx, paid)).ID
	othersCursor := must(service.Tenant("other").Feed(ctx, client.FeedQuery{})).NextCursor
	wantError(t, errorOf(acme.Publish(ctx, client.Event{ID: id, Type: "b", Data: paid.Data})), client.ErrConflict)
	wantError(t, errorOf(acme.Publish(ctx, client.Event{Type: "a b", Data: paid.Data})), client.ErrInvalid)
	wantError(t, errorOf(acme.Publish(ctx, client.Event{Type: "a", Data: fmt.Appendf(nil, "%q", strings.Repeat("x", 1<<20))})), client.ErrTooLarge)
	wantError(t, errorOf(acme.Feed(ctx, client.FeedQuery{Cursor: othersCursor})), client.ErrCursorExpired)

	wantError(t, acme.EraseEvent(ctx, id), nil)
	if event := must(acme.Event(ctx, id)); !event.Erased || string(event.Data) != "null" {
		t.Errorf("got %+v", event)
	}
	if found := must(client.Collect(service.Tenants(ctx, "CM"))); len(found) != 1 || found[0].ID != "acme" || found[0].EventsAccepted != 1 {
		t.Errorf("got %+v", found)
	}
	must(acme.Erase(ctx))
	wantError(t, errorOf(acme.Event(ctx, id)), client.ErrNotFound)
}

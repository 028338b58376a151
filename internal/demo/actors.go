package demo

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/receiverkit"
)

const (
	invoice      = `{"invoice":"in_1042","amount":4200,"currency":"eur"}`
	retryAfter   = 2 * time.Second // longer than the first retry's wait, so that it shows
	pollInterval = 20 * time.Millisecond
)

// actors are a scene's publisher and its receiver. The scene has a tenant to itself.
type actors struct {
	*timeline
	tenant       client.Tenant
	subscription client.Subscription

	firstReply atomic.Int32 // to the next authentic request, in place of reply
	reply      atomic.Int32
	handled    atomic.Int32 // events whose work the receiver has done
	dropped    atomic.Int32 // duplicates
}

func newActors(ctx context.Context, stage *stage, lines *timeline, name string) (a *actors, err error) {
	a = &actors{timeline: lines, tenant: stage.client.Tenant(name)}
	a.reply.Store(http.StatusOK)
	a.subscription, err = stage.subscribe(ctx, name, client.NewSubscription{ID: "billing"}, a.receive, a.observe)
	return a, err
}

// receive gets only what receiverkit has verified, and has not seen finished.
func (a *actors) receive(w http.ResponseWriter, request *http.Request) {
	status := int(a.firstReply.Swap(0))
	if status == 0 {
		status = int(a.reply.Load())
	}
	event, _ := receiverkit.EventFrom(request.Context())
	if string(event.Data) != invoice {
		status = http.StatusUnprocessableEntity
	}

	answer := fmt.Sprint(status, " ", http.StatusText(status))
	switch status {
	case http.StatusOK:
		a.handled.Add(1)
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", fmt.Sprint(retryAfter.Seconds()))
		answer += ", Retry-After: " + w.Header().Get("Retry-After")
	}
	a.say("receiver", "%s, attempt %s: signature verified; answers %s", event.ID, request.Header.Get("X-Attempt"), answer)
	w.WriteHeader(status)
}

// observe reports the requests that receiverkit does not pass on to receive.
func (a *actors) observe(result receiverkit.Result) {
	switch result.Outcome {
	case receiverkit.Duplicate:
		a.dropped.Add(1)
		a.say("receiver", "%s, attempt %s: seen before, so dropped; answers 200 OK", result.Event.ID, result.Event.Header.Get("X-Attempt"))
	case receiverkit.Refused:
		a.say("receiver", "%v; answers 401 Unauthorized", result.Err)
	}
}

// publish prints its line before the call, because a webhook can arrive before the publisher has its answer.
func (a *actors) publish(ctx context.Context, ids ...string) error {
	var events []client.Event
	for _, id := range ids {
		events = append(events, client.Event{ID: id, Type: "invoice.paid", Data: []byte(invoice)})
	}
	if len(ids) == 1 {
		a.say("your app", "publishes %s: invoice.paid %s", ids[0], invoice)
	} else {
		a.say("your app", "publishes %s to %s", ids[0], ids[len(ids)-1])
	}
	_, err := a.tenant.PublishBatch(ctx, events)
	return err
}

// deliver publishes an event, and checks how its delivery ends and what each attempt was answered.
func (a *actors) deliver(ctx context.Context, id string, status client.DeliveryStatus, replies ...int) (client.Delivery, error) {
	if err := a.publish(ctx, id); err != nil {
		return client.Delivery{}, err
	}
	return a.expectEnd(ctx, status, replies...)
}

// expectEnd is for a scene with one event.
func (a *actors) expectEnd(ctx context.Context, status client.DeliveryStatus, replies ...int) (client.Delivery, error) {
	all, err := a.awaitDeliveries(ctx)
	if err != nil {
		return client.Delivery{}, err
	}
	if len(all) != 1 {
		return client.Delivery{}, fmt.Errorf("one event made %d deliveries", len(all))
	}
	delivery, err := a.tenant.Delivery(ctx, all[0].ID)
	if err != nil {
		return delivery, err
	}
	var got []int
	for _, attempt := range delivery.Attempts {
		got = append(got, attempt.StatusCode)
	}
	if delivery.Status != status || !slices.Equal(got, replies) {
		return delivery, fmt.Errorf("the delivery %s after the replies %v, and should have %s after %v", delivery.Status, got, status, replies)
	}
	a.say("pombo", "%s %s; replies on record: %v", delivery.EventID, status, got)
	return delivery, nil
}

// awaitDeliveries returns the scene's deliveries once none is pending.
func (a *actors) awaitDeliveries(ctx context.Context) (all []client.Delivery, err error) {
	err = await(ctx, "the deliveries to end", func() (bool, error) {
		all, err = client.Collect(a.tenant.Deliveries(ctx, client.DeliveryFilter{}))
		return !slices.ContainsFunc(all, func(d client.Delivery) bool { return d.Status == client.Pending }), err
	})
	return all, err
}

func (a *actors) awaitBreaker(ctx context.Context, open bool) (health client.Health, err error) {
	err = await(ctx, "the breaker", func() (bool, error) {
		sub, err := a.tenant.Subscription(ctx, a.subscription.ID)
		health = sub.Health
		return (health.Breaker != client.BreakerClosed) == open, err
	})
	return health, err
}

func (a *actors) expectHandled(want int) error {
	if got := int(a.handled.Load()); got != want {
		return fmt.Errorf("the receiver did its work %d times, and should have done it %d times", got, want)
	}
	return nil
}

// await asks until fact holds or fails, as it does once ctx has ended.
func await(ctx context.Context, what string, fact func() (bool, error)) error {
	for {
		if holds, err := fact(); err != nil {
			return fmt.Errorf("waiting for %s: %w", what, err)
		} else if holds {
			return nil
		}
		pause(ctx, pollInterval)
	}
}

func pause(ctx context.Context, wait time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(wait):
	}
}

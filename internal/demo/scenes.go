package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/receiverkit/receivertest"
)

// Each scene waits for states that last until it acts, and checks no upper bound on a time, so a
// slow machine plays the same story.
var scenes = []scene{
	{"success", "An event is signed, delivered and verified", success},
	{"retry", "A 503 is retried", retry},
	{"rate-limit", "A 429 is left alone for as long as it asks", rateLimit},
	{"rejection", "A 400 is final", rejection},
	{"outage", "A breaker spares an endpoint that is down, and nothing is lost", outage},
	{"duplicate", "The receiver drops a duplicate", duplicate},
	{"forgery", "The receiver refuses a forgery", forgery},
}

func success(ctx context.Context, a *actors) error {
	_, err := a.deliver(ctx, "evt_1", client.Succeeded, http.StatusOK)
	return cmp.Or(err, a.expectHandled(1))
}

func retry(ctx context.Context, a *actors) error {
	a.firstReply.Store(http.StatusServiceUnavailable)
	_, err := a.deliver(ctx, "evt_2", client.Succeeded, http.StatusServiceUnavailable, http.StatusOK)
	return cmp.Or(err, a.expectHandled(1))
}

func rateLimit(ctx context.Context, a *actors) error {
	a.firstReply.Store(http.StatusTooManyRequests)
	delivery, err := a.deliver(ctx, "evt_3", client.Succeeded, http.StatusTooManyRequests, http.StatusOK)
	if err != nil {
		return err
	}
	waited := delivery.Attempts[1].StartedAt.Sub(delivery.Attempts[0].StartedAt).Round(100 * time.Millisecond)
	if waited < retryAfter {
		return fmt.Errorf("the retry came after %v, though the receiver asked for %v", waited, retryAfter)
	}
	a.say("pombo", "waited %v, where its schedule alone says about 1s", waited)
	return nil
}

func rejection(ctx context.Context, a *actors) error {
	a.firstReply.Store(http.StatusBadRequest)
	delivery, err := a.deliver(ctx, "evt_4", client.Failed, http.StatusBadRequest)
	if err != nil {
		return err
	}
	a.say("pombo", "%s", delivery.Explanation)
	return nil
}

func outage(ctx context.Context, a *actors) error {
	events := []string{"evt_5", "evt_6", "evt_7", "evt_8", "evt_9"} // as many as the failures that open a breaker
	a.reply.Store(http.StatusBadGateway)
	if err := a.publish(ctx, events...); err != nil {
		return err
	}
	health, err := a.awaitBreaker(ctx, true)
	if err != nil {
		return err
	}
	a.say("pombo", "breaker open: %d deliveries wait, and one at a time probes the endpoint", health.Pending)

	a.say("receiver", "is mended")
	a.reply.Store(http.StatusOK)
	if _, err := a.awaitBreaker(ctx, false); err != nil {
		return err
	}
	deliveries, err := a.awaitDeliveries(ctx)
	if err := cmp.Or(err, a.expectHandled(len(events))); err != nil {
		return err
	}
	for _, delivery := range deliveries {
		if delivery.Status != client.Succeeded {
			return fmt.Errorf("the delivery of %s %s", delivery.EventID, delivery.Status)
		}
	}
	a.say("pombo", "breaker closed by the first 200; all %d deliveries succeeded", len(deliveries))
	return nil
}

func duplicate(ctx context.Context, a *actors) error {
	delivery, err := a.deliver(ctx, "evt_10", client.Succeeded, http.StatusOK)
	if err != nil {
		return err
	}
	a.say("your app", "replays %s", delivery.EventID)
	if _, err := a.tenant.ReplayDelivery(ctx, delivery.ID); err != nil {
		return err
	}
	if _, err := a.expectEnd(ctx, client.Succeeded, http.StatusOK, http.StatusOK); err != nil {
		return err
	}
	if a.dropped.Load() != 1 {
		return errors.New("the receiver did not take the replay for a duplicate")
	}
	return a.expectHandled(1)
}

func forgery(ctx context.Context, a *actors) error {
	forger := receivertest.Pombo("a guess at the secret")
	forger.URL = a.subscription.URL
	a.say("forger", "posts an invoice.paid, signed with a guess at the secret")
	request := forger.Signed(receivertest.Event{Type: "invoice.paid", Data: invoice}).WithContext(ctx)
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusUnauthorized {
		return fmt.Errorf("the forgery got %s, and should have got 401", response.Status)
	}
	return a.expectHandled(0)
}

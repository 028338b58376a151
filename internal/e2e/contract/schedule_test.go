package contract

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

func TestTheDefaultScheduleAndItsJitter(t *testing.T) {
	acme := start(t, "--breaker-threshold", "1000")
	acme.endpoint.Answer(500)
	same(t, "the defaults", fmt.Sprint(acme.subscribe().RetrySchedule, acme.sub.Timeout, acme.sub.MaxInFlight), "[10s 30s 2m0s 10m0s 1h0m0s] 15s 32")

	acme.manage("PATCH", "", `{"retry_schedule":["10h"]}`).Want(200)
	hours := map[time.Duration]bool{}
	for _, id := range acme.publishMany(40) {
		d := acme.awaitReason(id, "retry_scheduled")
		between(t, "next_attempt_at", d.NextAttemptAt, d.Attempts[0].StartedAt.Add(8*time.Hour), time.Now().Add(12*time.Hour))
		hours[time.Until(d.NextAttemptAt)/time.Hour] = true
	}
	if len(hours) < 3 {
		t.Fatalf("the retries fall in the hours %v, want them spread from 8 to 12", hours)
	}
}

func TestRetriesKeepToTheSchedule(t *testing.T) {
	service := start(t, "--retry-schedule", "10ms,20ms,40ms,80ms,160ms", "--breaker-threshold", "1000")
	service.run("the operator's", func(t *testing.T, a *tenant) {
		a.endpoint.Answer(500)
		a.subscribe()
		id := a.publish()
		d := a.awaitEnd(id)
		same(t, "the delivery", summaryOf(d), "failed after 6 retries_exhausted")
		for i, attempt := range d.Attempts[1:] {
			between(t, "a retry", attempt.StartedAt, d.Attempts[i].StartedAt.Add(8*time.Millisecond<<i), time.Now())
		}
		a.call("POST", "/deliveries/"+d.ID+"/replay", "").Want(202)
		same(t, "the replay", summaryOf(a.awaitEnd(id)), "failed after 12 retries_exhausted")
	})
	service.run("a subscription's own", func(t *testing.T, a *tenant) {
		a.endpoint.Answer(500, 200)
		a.subscribe(`"retry_schedule":["1s"]`)
		d := a.await(a.publish(), client.Succeeded)
		between(t, "the retry", d.Attempts[1].StartedAt, d.Attempts[0].StartedAt.Add(800*time.Millisecond), time.Now())
	})
	service.run("none", func(t *testing.T, a *tenant) {
		a.endpoint.Answer(500)
		a.subscribe(`"retry_schedule":[]`)
		same(t, "the delivery", summaryOf(a.awaitEnd(a.publish())), "failed after 1 retries_exhausted")
	})
}

func (a *tenant) askForABreak(status int, retryAfter string) {
	a.endpoint.Handle(func(w http.ResponseWriter, r testkit.Request) {
		if r.EventID == "first" && r.Header.Get("X-Attempt") == "1" {
			w.Header().Set("Retry-After", retryAfter)
			w.WriteHeader(status)
		}
	})
}

func TestRetryAfter(t *testing.T) {
	service := start(t, "--retry-schedule", "10ms")
	inHalfAnHour := time.Now().Add(30 * time.Minute).UTC().Truncate(time.Second)
	for value, until := range map[string]func(time.Time) time.Time{
		"600":                                func(reply time.Time) time.Time { return reply.Add(10 * time.Minute) },
		"99999999999999999999":               func(reply time.Time) time.Time { return reply.Add(time.Hour) },
		inHalfAnHour.Format(http.TimeFormat): func(time.Time) time.Time { return inHalfAnHour },
	} {
		service.run("holds for "+value, func(t *testing.T, a *tenant) {
			a.askForABreak(429, value)
			a.subscribe()
			first := a.awaitReason(a.publish(`"id":"first"`), "held")
			started := first.Attempts[0].StartedAt
			between(t, "next_attempt_at", first.NextAttemptAt, until(started), until(started).Add(time.Since(started)))
			second := a.awaitReason(a.publish(), "held")
			same(t, "the holds", []time.Time{second.NextAttemptAt, a.subscription().Health.HeldUntil}, []time.Time{first.NextAttemptAt, first.NextAttemptAt})

			a.manage("POST", "/resume", "").Want(200, `"held_until":null`)
			same(t, "the held delivery", summaryOf(a.awaitEnd(second.EventID)), "succeeded after 1")
		})
	}
	for value, status := range map[string]int{"soon": 429, "Mon, 02 Jan 2006 15:04:05 GMT": 503, "-600": 503, "600": 408} {
		service.run("is ignored as "+value, func(t *testing.T, a *tenant) {
			a.askForABreak(status, value)
			a.subscribe()
			same(t, "the delivery", summaryOf(a.awaitEnd(a.publish(`"id":"first"`))), "succeeded after 2")
		})
	}
	service.run("ends by itself", func(t *testing.T, a *tenant) {
		a.askForABreak(503, "1")
		a.subscribe()
		d := a.await(a.publish(`"id":"first"`), client.Succeeded)
		between(t, "the retry", d.Attempts[1].StartedAt, d.Attempts[0].StartedAt.Add(time.Second), time.Now())
	})
	service.run("does not shorten the schedule", func(t *testing.T, a *tenant) {
		a.askForABreak(503, "600")
		a.subscribe(retryInAnAge)
		d := a.awaitReason(a.publish(`"id":"first"`), "retry_scheduled")
		between(t, "next_attempt_at", d.NextAttemptAt, time.Now().Add(9*time.Hour), time.Now().Add(15*time.Hour))
	})
}

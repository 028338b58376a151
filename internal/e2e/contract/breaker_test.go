package contract

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

// failOneByOne publishes events, and waits for each one's first attempt.
func (a *tenant) failOneByOne(count, status int) {
	a.t.Helper()
	a.endpoint.Answer(status)
	for range count {
		a.pombo.AwaitDelivery(a.name, a.publish(), func(d client.Delivery) bool { return d.AttemptCount > 0 })
	}
}

func TestWhatOpensTheBreaker(t *testing.T) {
	service := start(t, "--breaker-cooldown", "1h", "--retry-schedule", "12h")
	for status, want := range map[int]client.Breaker{500: "open", 429: "open", 301: "open", 401: "open", 403: "open", 404: "open", 400: "closed", 422: "closed"} {
		service.run(strconv.Itoa(status), func(t *testing.T, a *tenant) {
			a.subscribe()
			a.failOneByOne(4, status)
			a.failOneByOne(1, 200)
			a.failOneByOne(4, status)
			same(t, "after four in a row", a.subscription().Health.Breaker, client.BreakerClosed)
			a.failOneByOne(1, status)
			same(t, "after five", a.subscription().Health.Breaker, want)
		})
	}
}

func TestAnOpenBreaker(t *testing.T) {
	service := start(t, "--breaker-cooldown", "1h", "--retry-schedule", "12h")
	trip := func(a *tenant) (held []string) {
		a.subscribe()
		a.failOneByOne(6, 500) // the sixth is the free probe
		held = a.publishMany(20)
		d := a.awaitReason(held[0], "breaker_open")
		between(a.t, "next_attempt_at", d.NextAttemptAt, a.sub.CreatedAt.Add(time.Hour), time.Now().Add(time.Hour))
		same(a.t, "held_until", a.subscription().Health.HeldUntil, d.NextAttemptAt)
		a.endpoint.Answer(200)
		return held
	}
	for name, mend := range map[string]func(a *tenant, held string){
		"resume":    func(a *tenant, _ string) { a.manage("POST", "/resume", "").Want(200, `"breaker":"closed"`) },
		"a new URL": func(a *tenant, _ string) { a.manage("PATCH", "", `{"url":"`+a.endpoint.URL+`/v2"}`).Want(200) },
		"a replay that succeeds": func(a *tenant, held string) {
			a.call("POST", "/deliveries/"+a.await(held, client.Pending).ID+"/replay", "").Want(202)
		},
	} {
		service.run("uses no attempts, and is closed by "+name, func(t *testing.T, a *tenant) {
			held := trip(a)
			mend(a, held[7])
			for _, id := range held {
				same(t, "a held delivery", summaryOf(a.awaitEnd(id)), "succeeded after 1")
			}
			if name == "resume" { // which sends the six scheduled retries too
				a.awaitIdle()
				same(t, "the requests", len(a.received()), 32)
			} else {
				same(t, "the requests", len(a.received()), 26)
			}
		})
	}

	service.run("lets good events past five poisoned ones", func(t *testing.T, a *tenant) {
		a.subscribe()
		a.failOneByOne(5, 500)
		a.awaitBreaker(client.BreakerOpen)
		a.endpoint.Answer(200)
		for _, id := range a.publishMany(10) {
			a.await(id, client.Succeeded)
		}
		a.awaitBreaker(client.BreakerClosed)
	})
	service.run("is half open during a probe, and a 400 does not close it", func(t *testing.T, a *tenant) {
		a.subscribe()
		a.failOneByOne(5, 500)
		seen := make(chan struct{})
		a.endpoint.Handle(func(w http.ResponseWriter, _ testkit.Request) {
			<-seen
			w.WriteHeader(http.StatusBadRequest)
		})
		ids := a.publishMany(3)
		a.awaitBreaker(client.BreakerHalfOpen)
		close(seen)
		a.await(ids[2], client.Failed)
		same(t, "the breaker", a.subscription().Health.Breaker, client.BreakerOpen)
		same(t, "the probes", a.received()[5:], ids[2:])
	})
}

func TestPoisonedEventsDoNotStallGoodOnes(t *testing.T) {
	acme := start(t, "--breaker-cooldown", "1h", "--retry-schedule", "10ms,10ms,10ms,10ms,10ms")
	acme.endpoint.Handle(func(w http.ResponseWriter, r testkit.Request) {
		if strings.HasPrefix(r.EventID, "poison") {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	acme.subscribe()
	acme.await(acme.publish(), client.Succeeded) // the window now takes five, so that none is left to be the free probe
	var poisoned []string
	for i := range 5 {
		poisoned = append(poisoned, `{"type":"a","data":1,"id":"poison`+strconv.Itoa(i)+`"}`)
	}
	acme.call("POST", "/events/batch", batchOf(poisoned...)).Want(202)
	acme.awaitBreaker(client.BreakerOpen)
	for range 15 {
		acme.await(acme.publish(), client.Succeeded)
	}
}

func TestProbesBackOffAndA404DoesNotBurnTheBacklog(t *testing.T) {
	acme := start(t, "--breaker-cooldown", "50ms", "--retry-schedule", "10ms,10ms,10ms,10ms,10ms")
	acme.endpoint.Answer(503, 503, 503, 503, 503, 404)
	acme.subscribe(`"max_in_flight":1`)
	ids := acme.publishMany(40)
	probes := acme.endpoint.Await(10)[6:10] // after five failures and the free probe
	acme.endpoint.Answer(200)
	for i, probe := range probes[1:] {
		between(t, "a probe", probe.At, probes[i].At.Add(100*time.Millisecond<<i), time.Now())
		same(t, "the probe's attempt", probe.Header.Get("X-Attempt"), "1")
	}
	acme.awaitIdle()
	same(t, "the deliveries that succeeded", len(acme.deliveries(client.Succeeded)), len(ids))
}

func TestARecoveredEndpointIsRampedUp(t *testing.T) {
	acme := start(t, "--breaker-cooldown", "1h", "--retry-schedule", "12h")
	acme.subscribe()
	acme.failOneByOne(5, 500)
	answers := make(chan struct{})
	defer close(answers)
	acme.endpoint.Handle(func(http.ResponseWriter, testkit.Request) { <-answers })
	acme.publishMany(100)
	var inFlight []int
	for answered := 1; answered <= 4; answered++ {
		answers <- struct{}{}
		testkit.Eventually(t, "more to be sent", func() bool {
			health := acme.subscription().Health
			inFlight = append(inFlight[:answered-1], health.InFlight)
			return health.Pending == 105-answered && health.InFlight > answered
		})
	}
	if slices.Max(inFlight) > 8 {
		t.Fatalf("got %v in flight after each success, want a slow rise", inFlight)
	}
}

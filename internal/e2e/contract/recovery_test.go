package contract

import (
	"crypto/rand"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

// rejectPoison makes the endpoint answer 500 to every event of the type poison.
func (a *tenant) rejectPoison() {
	a.endpoint.Handle(func(w http.ResponseWriter, r testkit.Request) {
		if strings.Contains(r.Body, `"type":"poison"`) {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
}

func (a *tenant) publishPoison(count int, more string) {
	a.t.Helper()
	events := make([]string, count)
	for i := range events {
		events[i] = `{"type":"poison","data":1` + strings.ReplaceAll(more, "#", strconv.Itoa(i)) + `}`
	}
	a.call("POST", "/events/batch", batchOf(events...)).Want(202)
}

func TestAGoodEventGetsPastAPileOfPoison(t *testing.T) {
	service := start(t, "--breaker-cooldown", "200ms", "--retry-schedule", "12h")
	for name, c := range map[string]struct{ settings, poison, good string }{
		"unordered": {`"ordered":false`, ``, `"ordering_key":""`},
		"ordered":   {`"ordered":true`, `,"ordering_key":"k#"`, `"ordering_key":"good"`},
	} {
		service.run(name, func(t *testing.T, a *tenant) {
			a.rejectPoison()
			a.subscribe(c.settings)
			a.publishPoison(500, c.poison)
			a.endpoint.Await(8)
			before := len(a.received())
			a.await(a.publish(c.good), client.Succeeded)
			// Probes from the oldest end would need hundreds of requests to reach it.
			if probes := len(a.received()) - before; probes > 100 {
				t.Fatalf("the good event arrived after %d more requests", probes)
			}
			for range 5 {
				a.await(a.publish(c.good), client.Succeeded)
			}
		})
	}
}

func TestCatchUp(t *testing.T) {
	service := start(t, "--retry-schedule", "10ms,10ms", "--breaker-threshold", "1000")
	outage := func(a *tenant, settings ...string) (lost []string) {
		a.endpoint.Answer(503)
		a.subscribe(settings...)
		for _, id := range a.publishMany(5) {
			lost = append(lost, a.await(id, client.Failed).EventID)
		}
		a.endpoint.Answer(200)
		return lost
	}
	for name, succeed := range map[string]func(*tenant){
		"a delivery": func(a *tenant) { a.publish() },
		"a test":     func(a *tenant) { a.manage("POST", "/test", "").Want(200, `"status_code":200`) },
		"a delivery after a resume": func(a *tenant) {
			a.manage("POST", "/resume", "").Want(200)
			a.publish()
		},
	} {
		service.run("follows the success of "+name, func(t *testing.T, a *tenant) {
			lost := outage(a)
			succeed(a)
			for _, id := range lost {
				same(t, "a delivery", summaryOf(a.await(id, client.Succeeded)), "succeeded after 4")
			}
			a.manage("GET", "", "").Want(200, `"catch_up":true`, `"state":"healthy"`)
		})
	}
	for _, settings := range []string{`"catch_up":false`, `"ordered":true`} {
		service.run("is off with "+settings, func(t *testing.T, a *tenant) {
			lost := outage(a, settings)
			a.await(a.publish(), client.Succeeded)
			same(t, "a delivery", summaryOf(a.awaitEnd(lost[0])), "failed after 3 retries_exhausted")
			a.manage("GET", "", "").Want(200, `"catch_up":false`)
		})
	}
	service.run("happens once", func(t *testing.T, a *tenant) {
		a.rejectPoison()
		a.subscribe()
		poison := a.pombo.Publish(a.name, "poison", "1")
		for _, want := range []string{"failed after 3 retries_exhausted", "failed after 6 retries_exhausted", "failed after 6 retries_exhausted"} {
			same(t, "the delivery", summaryOf(a.awaitEnd(poison)), want)
			a.await(a.publish(), client.Succeeded)
		}
	})
	service.run("leaves out what failed among successes", func(t *testing.T, a *tenant) {
		a.rejectPoison()
		a.subscribe(retryInAnAge)
		poison := a.awaitReason(a.pombo.Publish(a.name, "poison", "1"), "retry_scheduled").EventID
		a.await(a.publish(), client.Succeeded)
		a.manage("POST", "/resume", "").Want(200)
		a.await(poison, client.Failed)
		a.await(a.publish(), client.Succeeded)
		same(t, "the delivery", summaryOf(a.awaitEnd(poison)), "failed after 2 retries_exhausted")
	})
}

func TestRecoveringFromAnOutage(t *testing.T) {
	service := start(t)
	for name, resume := range map[string][3]string{"resume": {"POST", "/resume"}, "an edit": {"PATCH", "", `{"paused":false}`}} {
		service.run(name+" sends the scheduled retries", func(t *testing.T, a *tenant) {
			waiting := a.waitingRetry()
			a.manage("POST", "/pause", "").Want(200)
			a.manage(resume[0], resume[1], resume[2]).Want(200)
			same(t, "the delivery", summaryOf(a.awaitEnd(waiting.EventID)), "succeeded after 2")
		})
	}
	service.run("disabling fails a scheduled delivery only once it is due", func(t *testing.T, a *tenant) {
		// The first event keeps the only slot until its 410, so nothing else is sent however slow the machine is.
		published := make(chan struct{})
		a.endpoint.Handle(func(w http.ResponseWriter, _ testkit.Request) {
			select {
			case <-published:
			case <-t.Context().Done():
			}
			if len(a.endpoint.Requests()) == 1 {
				w.WriteHeader(http.StatusGone)
			}
		})
		a.subscribe(`"max_in_flight":1`, `"timeout":"60s"`)
		a.publish()
		a.endpoint.Await(1)
		distant := a.publish(`"deliver_at":` + quoted(time.Now().Add(20*24*time.Hour)))
		soon := a.publish(`"deliver_at":` + quoted(time.Now().Add(time.Second)))
		close(published)
		a.await(soon, client.Failed)
		same(t, "the distant one", summaryOf(a.await(distant, client.Pending)), "pending after 0 scheduled")
		a.manage("DELETE", "", "").Want(204)
		a.await(distant, client.Canceled)
	})
	service.run("a range replay takes what fell due or failed in the range", func(t *testing.T, a *tenant) {
		a.publish(`"id":"before"`)
		waiting := a.waitingRetry(`"event_types":["invoice.paid"]`)
		since := time.Now().Add(time.Second)
		a.pombo.Publish(a.name, "later", "1", `"id":"due"`, `"deliver_at":`+quoted(since))
		testkit.Eventually(t, "the scheduled event", func() bool { return len(idsIn(a.call("GET", "/feed", ""))) == 3 })
		a.endpoint.Answer(410, 200)
		gone := a.await(a.publish(), client.Failed).EventID

		a.manage("PATCH", "", `{"event_types":null}`).Want(200)
		a.manage("POST", "/resume", "").Want(200)
		same(t, "queued", a.replayRange(`{"since":`+quoted(since)+`}`).Queued, 3)
		for _, id := range []string{"due", waiting.EventID, gone} {
			a.await(id, client.Succeeded)
		}
	})
}

func TestHealthNeverHidesAFailure(t *testing.T) {
	acme := start(t, "--retry-schedule", "12h", "--breaker-cooldown", "1h")
	want := func(state string, healthy bool) {
		t.Helper()
		acme.manage("GET", "", "").Want(200, `"state":"`+state+`"`)
		same(t, "whether the tenant is healthy when "+state, testkit.Must(acme.api().Summary(t.Context()))(t).Healthy, healthy)
	}
	acme.subscribe()
	want("new", true)
	acme.manage("GET", "", "").Want(200, `"last_failure":null`)
	acme.failOneByOne(1, 200)
	want("healthy", true)

	acme.endpoint.Answer(400)
	rejected := acme.await(acme.publish(), client.Failed)
	want("failing", false)
	acme.manage("GET", "", "").Want(200, `"last_failure":{"delivery_id":"`+rejected.ID+`"`, `"status_code":400`)
	acme.manage("POST", "/pause", "").Want(200)
	want("paused", true)
	acme.manage("POST", "/resume", "").Want(200)
	want("failing", false)

	acme.failOneByOne(5, 500)
	want("held", false)
	acme.failOneByOne(1, 410)
	want("disabled", false)
}

func TestResponsesAndReplaysCountInTheQuota(t *testing.T) {
	acme := start(t, "--tenant-backlog", "20KiB", "--retry-schedule", "12h", "--breaker-threshold", "1000")
	acme.subscribe()
	delivered := acme.await(acme.publish(), client.Succeeded)
	acme.endpoint.Handle(func(w http.ResponseWriter, _ testkit.Request) {
		http.Error(w, strings.Repeat("x", 4000), http.StatusBadGateway)
	})
	for _, id := range acme.publishMany(5) {
		acme.awaitReason(id, "retry_scheduled")
	}
	acme.call("POST", "/events", `{"type":"a","data":1}`).Want(429, "quota")
	acme.call("POST", "/deliveries/"+delivered.ID+"/replay", "").Want(429, "quota")
}

func TestTheLargestTenantIsRefusedFirst(t *testing.T) {
	acme := start(t, "--max-database-size", "20MiB")
	response := testkit.Response{Status: 202}
	for response.Status == 202 {
		response = acme.call("POST", "/events", `{"type":"a","data":"`+randomText(100_000)+`"}`)
	}
	response.Want(503, "full")
	other := acme.neighbour("other")
	other.subscribe()
	for range 20 {
		other.await(other.publish(), client.Succeeded)
	}
}

// randomText does not compress.
func randomText(length int) string {
	random := make([]byte, length*3/4)
	rand.Read(random)
	return base64.StdEncoding.EncodeToString(random)
}

package contract

import (
	"testing"
	"time"

	"github.com/pombo/pombo/client"
)

func TestTurningCatchUpOffDuringAnOutage(t *testing.T) {
	service := start(t, "--retry-schedule", "10ms")
	for _, edit := range []string{`{"catch_up":false}`, `{"ordered":true}`} {
		service.run(edit, func(t *testing.T, a *tenant) {
			a.endpoint.Answer(503, 503, 200)
			a.subscribe()
			lost := a.await(a.publish(), client.Failed).EventID
			a.manage("PATCH", "", edit).Want(200, `"catch_up":false`)
			a.await(a.publish(), client.Succeeded)
			same(t, "the delivery", summaryOf(a.awaitEnd(lost)), "failed after 2 retries_exhausted")
		})
	}
}

// A run of failures that went on through a pause would disable the subscription at the next failure.
func TestAnEditThatEndsAPauseIsAResume(t *testing.T) {
	acme := start(t, "--retry-schedule", "12h", "--breaker-cooldown", "1h")
	acme.subscribe()
	acme.failOneByOne(5, 500)
	acme.awaitBreaker("open")
	acme.manage("PATCH", "", `{"paused":true}`).Want(200)
	acme.endpoint.Answer(200)
	acme.manage("PATCH", "", `{"paused":false}`).Want(200, `"breaker":"closed"`, `"failing_since":null`)
	acme.awaitIdle()
}

func TestTheAuditTrailShowsATokenNoScheduledEvent(t *testing.T) {
	acme := start(t)
	acme.subscribe()
	id := acme.publish(`"id":"price-rise"`, `"deliver_at":`+quoted(time.Now().Add(time.Hour)))
	delivery := acme.await(id, client.Pending).ID
	acme.call("POST", "/deliveries/"+delivery+"/cancel", "").Want(200)
	acme.call("DELETE", "/events/"+id, "").Want(204)
	acme.call("GET", "/audit", "").Want(200, id, delivery)
	wantNone(t, "the token's trail", acme.as(acme.token()).call("GET", "/audit", "").Want(200, "subscription.created").Body, id, delivery)
}

package console_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

func TestAnOutageIsSeenAndMadeGoodInTheReadersZone(t *testing.T) {
	s, endpoint := testkit.Start(t), testkit.NewReceiver(t, http.StatusGone)
	sub, zone := s.Subscribe("acme", endpoint.URL, `"description":"Billing"`), testkit.Must(time.LoadLocation(berlin))(t)
	failure := s.AwaitStatus("acme", s.Publish("acme", "note", "1"), client.Failed)
	s.Publish("acme", "note", "2", `"id":"missed"`)
	s.Publish("acme", "note", "3")

	b := portalOf(t, s)
	b.follow("410")
	b.see("#attempts", failure.AcceptedAt.In(zone).Format("2 Jan 2006, 15:04:05 MST"))
	b.see("footer", berlin)

	b.follow("Deliveries")
	b.fill("Event id", "mised")
	b.follow("Filter")
	b.see("#deliveries", "No event has this id")
	b.fill("Event id", "missed")
	b.follow("Filter")
	b.follow("Open the event")
	b.see("#deliveries", "was disabled when the event was published")
	b.follow("Events")
	b.fill("Event id", "missed")
	b.follow("Filter")
	b.await(`document.querySelectorAll(".row").length === 1`)

	// Resuming alone sends nothing that was missed, and the page says so until a replay has.
	b.open(s.URL + "/portal/acme/subscriptions/" + sub.ID)
	b.follow("Resume")
	b.see("#unreplayed", "has not been sent")
	b.follow("Replay those events")
	b.see("label:has(:checked)", "since the failures began")
	b.see("#count", "3")

	b.press("since a time")
	setTime := func(at time.Time) {
		b.value(`Object.assign(document.querySelector("[name=since]"), { value: "` + at.In(zone).Format("2006-01-02T15:04") + `" }).dispatchEvent(new Event("input", { bubbles: true }))`)
	}
	setTime(time.Now().Add(10 * time.Minute))
	b.press("Also those that arrived")
	b.follow("Replay")
	b.see(".mistake", "in the future")
	b.see("label:has(:checked)", "Also those that arrived")
	start := failure.AcceptedAt.Truncate(time.Minute)
	setTime(start)
	b.see("#preview", start.In(zone).Format("15:04:05 MST")+" until now, this queues 3")

	// Half a date in a field that is hidden again does not stop the form.
	b.value(`document.querySelector("[name=since]").value = ""`)
	b.fill("Since", "12")
	b.await(`document.activeElement.validity.badInput`)
	b.press("since the failures began")
	endpoint.Answer(http.StatusBadRequest)
	b.follow("Replay")
	b.see("h1 .bad", "Finished with failures")
	b.see("#failed", "3")
	b.follow("Billing")
	b.await(`!document.querySelector("#unreplayed")`)
	b.follow("Finished with failures")
	b.see("#failed", "3")
}

// One node delivers, and the other serves the pages.
func TestChartsAndReplaysAreFollowedFromAnotherNode(t *testing.T) {
	flags := []string{"--redis", testservers.Redis(t).URL, "--database", testservers.Database(t)}
	s, endpoint := testkit.Start(t, append(flags, "--role", "api")...), testkit.NewReceiver(t, http.StatusBadRequest)
	testkit.Start(t, append(flags, "--role", "worker")...)
	path := "/v1/tenants/acme/subscriptions/" + s.Subscribe("acme", endpoint.URL, `"description":"Billing"`).ID
	s.Call("POST", "/v1/tenants/acme/events/batch", `{"events":[`+strings.Repeat(`{"type":"a","data":1},`, 2)+`{"type":"a","data":1}]}`).Want(http.StatusAccepted)

	// No breaker opens on a 400, yet every delivery fails.
	b := consoleOf(t, s)
	b.see(".tiles", "1 failing")
	b.see(".tiles", "Failed attempts: 3")
	b.see(".tiles", "3 events published") // and no notice
	b.await(`document.querySelector("#unhealthy .row").getBoundingClientRect().bottom < innerHeight`)
	b.open(s.URL + "/?window=24h")
	b.await(`/Published 0\.\d+\/h/.test(document.querySelector("figcaption").innerText)`)
	b.follow("400")
	b.see("#attempts", "400 Bad Request")
	b.follow("Tenants")
	b.see("td", "1 failing")
	b.follow("acme")
	b.follow("Billing")
	b.see("#charts", "Failed 3")

	s.Call("POST", path+"/pause", "").Want(http.StatusOK)
	s.Publish("acme", "a", "1", `"deliver_at":"`+time.Now().Add(time.Hour).Format(time.RFC3339)+`"`)
	b.follow("Replay…")
	b.see("#preview", "Already waiting: 1")
	b.follow("Replay")
	b.see("#waiting", "3")
	b.see("#condition", "Paused")
	s.Publish("acme", "a", "1")
	endpoint.Answer(http.StatusOK)
	s.Call("POST", path+"/resume", "").Want(http.StatusOK)
	b.see("h1 .good", "Finished")
	b.see("#succeeded", "3")

	b.follow("Overview")
	b.follow("Replay for all…")
	b.see("#count", "0")
	b.press("Also those that arrived")
	b.see("#count", "4")
	b.follow("Replay")
	b.see("h1", "Replays started: 1")
}

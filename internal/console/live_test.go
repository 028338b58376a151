package console_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

func TestAClickDoesWhatItWasAimedAt(t *testing.T) {
	s, endpoint := testkit.Start(t, "--retry-schedule", "1h"), testkit.NewReceiver(t)
	endpoint.Handle(func(w http.ResponseWriter, _ testkit.Request) {
		http.Error(w, strings.Repeat("a long answer\n", 400), http.StatusInternalServerError)
	})
	sub, b := s.Subscribe("acme", endpoint.URL, `"ordered":true`), portalOf(t, s)
	first := s.AwaitDelivery("acme", s.Publish("acme", "first.one", "1"), func(d client.Delivery) bool { return d.AttemptCount == 1 })

	b.open(s.URL + "/portal/acme/subscriptions/" + sub.ID)
	x, y := b.middleOf(`#state a[href$="/edit"]`)
	b.press("Rotate…")
	b.do(chromedp.MouseClickXY(x, y))
	b.await(`!document.querySelector("dialog[open]") && document.querySelector("#recent")`)

	// A new row does not take the place of the one under the pointer, and the page says why.
	b.follow("Deliveries")
	x, y = b.middleOf("tbody tr")
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
	second := s.Publish("acme", "second.one", "1")
	b.see("#held:not([hidden])", "Updates wait")
	b.see("tbody tr:first-child", "first.one")
	b.focus("first.one")
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, 1, 1))
	b.see("tbody tr:first-child", "second.one")
	b.await(`document.activeElement.innerText === "first.one" && document.querySelector("#held").hidden`)

	s.AwaitDelivery("acme", second, func(d client.Delivery) bool { return d.Reason == "ordering" })
	b.follow("second.one")
	b.follow("Open the delivery that holds the key")
	b.see("h1", "first.one")
	b.see("#attempts", "only its first 4 KiB")
	const places = `[...document.querySelectorAll("#state button")].map((e) => e.innerText + e.offsetLeft)`
	before := b.value(places)
	b.value(`document.querySelector("#attempts pre").scrollTop = 500`)
	endpoint.Answer(http.StatusOK)
	s.Call("POST", "/v1/tenants/acme/deliveries/"+first.ID+"/replay", "").Want(http.StatusAccepted)
	b.see("#attempts", "200 OK")
	b.await(`document.querySelector("#attempts pre").scrollTop === 500`)
	if after := b.value(places); after != before {
		t.Errorf("the buttons were %s, and are %s", before, after)
	}
}

func TestNoNoticeOutlivesItsState(t *testing.T) {
	s, endpoint := testkit.Start(t), testkit.NewReceiver(t, http.StatusNotFound)
	sub, b := s.Subscribe("acme", endpoint.URL), portalOf(t, s)
	b.open(s.URL + "/portal/acme/subscriptions/" + sub.ID)
	b.follow("Send test")
	b.see("#test", "Test failed")
	b.await(`!document.querySelector("h1").innerText.includes("Healthy")`)

	b.follow("Pause")
	b.see("#notice", "Paused")
	s.Call("POST", "/v1/tenants/acme/subscriptions/"+sub.ID+"/resume", "").Want(http.StatusOK)
	b.await(`!document.querySelector("main").innerText.includes("Paused")`)

	answer := make(chan struct{})
	endpoint.Handle(func(_ http.ResponseWriter, r testkit.Request) {
		select {
		case <-answer:
		case <-t.Context().Done():
		}
	})
	event := s.Publish("acme", "slow.one", "1")
	endpoint.Await(2)
	b.open(s.URL + "/portal/acme/deliveries/" + s.AwaitStatus("acme", event, client.Pending).ID)
	b.follow("Cancel delivery")
	b.see("#notice", "may still arrive")
	close(answer)
	b.see("h1", "Succeeded")
	b.await(`!document.querySelector("main").innerText.includes("anceled")`)

	endpoint.Answer(http.StatusNotFound)
	b.open(s.URL + "/portal/acme/subscriptions/" + sub.ID)
	b.follow("Send test")
	b.see("h1", "Test failed")
}

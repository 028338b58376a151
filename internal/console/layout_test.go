package console_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/testkit"
)

// crowded lists the parts of the header that lie on another, or have no room to be read.
const crowded = `[...document.querySelectorAll(".top :is(a, span, button)")].filter((e, _, all) => {
	const a = e.getBoundingClientRect();
	const covers = (b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1;
	return e.clientWidth < Math.min(e.scrollWidth, 60) || all.some((other) => other !== e && covers(other.getBoundingClientRect()));
}).map((e) => e.textContent).join(", ")`

func TestThePortalHasRoomForLongNames(t *testing.T) {
	s := testkit.Start(t, "--brand-name", "Ledgerline Payments")
	s.Call("PUT", "/v1/tenants/acme", `{"name":"Rocket Skates International GmbH"}`).Want(http.StatusOK)
	endpoint := testkit.NewReceiver(t).URL
	s.Subscribe("acme", endpoint+"/services/integrations/webhooks/incoming")
	token := testkit.Must(s.App.Services.Access.CreateToken(t.Context(), "acme", time.Hour, access.TokenOptions{ReturnURL: endpoint}))(t)
	b := newBrowser(t)
	b.followLink(token.PortalURL(s.URL))
	b.await(`document.body.dataset.zone === "` + berlin + `"`)
	for _, width := range []int64{1280, 820, 360, 320} {
		b.do(chromedp.EmulateViewport(width, 740))
		if found := b.value(crowded) + b.value(cutOff); found != "" {
			t.Errorf("a width of %d has no room for %s", width, found)
		}
	}
	if b.value(`document.querySelector(".row").offsetWidth > 0.8 * document.querySelector("tbody tr").offsetWidth`) != "true" {
		t.Error("on a phone, a subscription's state squeezes its URL")
	}
}

package console_test

import (
	"encoding/json/v2"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/pombo/pombo/internal/access"
	"github.com/pombo/pombo/internal/testkit"
)

const (
	markup = `"'></textarea></title></pre><script id=injected>alert(1)</script><img id=injected src=x>{{.}}`
	// A terminal's escape and a right-to-left override, and how pages spell them.
	controls, spelledControls = "\x1b[2J\u202e", `\u001b[2J\u202e`
)

// cutOff lists what sticks out of the page or out of its card, or hides a part of its text.
const cutOff = `[...document.querySelectorAll("body, .card, nav, nav a, td, td *")]
	.filter((e) => e.checkVisibility() && e.clientWidth && e.scrollWidth > e.clientWidth + 1 && !e.matches("pre"))
	.map((e) => e.nodeName + "." + e.className).join(" ")`

// Every page is also held to its width, which a long word must not break.
func TestHostileTextStaysText(t *testing.T) {
	s, endpoint := testkit.Start(t, "--breaker-threshold", "1"), testkit.NewReceiver(t)
	hostile := markup + controls + strings.Repeat("W", 90)
	quoted := string(testkit.Must(json.Marshal(hostile))(t))
	endpoint.Handle(func(w http.ResponseWriter, _ testkit.Request) {
		w.Header().Set("Location", "javascript:"+markup)
		http.Error(w, hostile+"\xff", http.StatusFound)
	})
	s.Call("PUT", "/v1/event-types/a", `{"description":`+quoted+`,"example":{`+quoted+`:`+quoted+`},"schema":{"title":`+quoted+`}}`).Want(http.StatusOK)
	testkit.Must(s.App.Services.Access.CreateKey(t.Context(), hostile, access.Viewer))(t)
	named := newThings(t, s, endpoint.URL+"/?q="+url.QueryEscape(markup), `{`+quoted+`:[`+quoted+`]}`,
		`"description":`+quoted, `"metadata":{`+quoted+`:`+quoted+`}`, `"filter":`+string(testkit.Must(json.Marshal("type != "+quoted))(t)))
	s.Call("PUT", "/v1/tenants/acme", `{"name":`+string(testkit.Must(json.Marshal(markup+"\u202e"+strings.Repeat("W", 90)))(t))+`}`).Want(http.StatusOK)
	testkit.Eventually(t, "the breaker to open", func() bool { return !testkit.Must(s.Tenant("acme").Summary(t.Context()))(t).Healthy })

	b := consoleOf(t, s)
	shows := map[string]bool{
		"/": true, "/unhealthy": true, "/keys": true, "/event-types": true, "T": true, "T/subscribe": true, "T/subscriptions/{id}": true,
		"T/deliveries": true, "T/deliveries/{id}": true, "T/events/{id}": true, "T/replays/{id}": true, "T/replays": true, "T/audit": true, "/audit": true,
	}
	for _, r := range routes(t) {
		if r.method != "GET" || strings.HasPrefix(r.pattern, "/portal/") || strings.HasPrefix(r.pattern, "/assets") || isDownload(r) {
			continue
		}
		query := url.Values{"q": {"acme"}, "search": {hostile}, "next": {hostile}, "tenant": {hostile}, "data": {hostile}, "done": {hostile}, "name": {"a"}}
		b.open(s.URL + named.Replace(r.pattern) + "?" + query.Encode())
		b.value(`document.querySelectorAll("details").forEach((details) => details.open = true)`)
		if b.value(`document.querySelector("#injected")`) != "null" {
			t.Errorf("%s: text became markup", r.pattern)
		}
		if shows[strings.Replace(r.pattern, "/tenants/{tenant}", "T", 1)] {
			b.see("main", "<img id=injected src=x>{{.}}"+spelledControls)
		}
		for _, width := range []int64{320, 820, 980, 1160} {
			b.do(chromedp.EmulateViewport(width, 740))
			if cut := b.value(cutOff); cut != "" {
				t.Errorf("%s at a width of %d cuts off %s", r.pattern, width, cut)
			}
		}
	}
}

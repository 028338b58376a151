package contract

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

// answerRaw writes text, which need not be HTTP, and closes the connection.
func answerRaw(w http.ResponseWriter, text string) {
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		_, _ = io.WriteString(conn, text)
		conn.Close()
	}
}

func summaryOf(d client.Delivery) string {
	return strings.TrimSpace(fmt.Sprintf("%s after %d %s", d.Status, d.AttemptCount, d.Reason))
}

func (a *tenant) awaitEnd(eventID string) client.Delivery {
	a.t.Helper()
	return a.pombo.AwaitDelivery(a.name, eventID, func(d client.Delivery) bool { return d.Status != client.Pending })
}

func TestWhatAStatusMeans(t *testing.T) {
	service := start(t, "--retry-schedule", "10ms,10ms")
	for want, statuses := range map[string][]int{
		"succeeded after 1":                {200, 201, 202, 204, 299},
		"failed after 1 gone":              {410},
		"failed after 1 rejected":          {400, 401, 403, 404, 407, 413, 422},
		"failed after 3 retries_exhausted": {301, 304, 308, 408, 409, 429, 500, 502, 503, 599},
	} {
		for _, status := range statuses {
			service.run(strconv.Itoa(status), func(t *testing.T, a *tenant) {
				a.endpoint.Answer(status)
				a.subscribe(`"retry_statuses":[409]`)
				d := a.awaitEnd(a.publish())
				same(t, "the delivery", summaryOf(d), want)
				same(t, "the requests", len(a.received()), d.AttemptCount)
				for i, attempt := range d.Attempts {
					same(t, "the attempt", []int{attempt.Number, attempt.StatusCode}, []int{i + 1, status})
				}
				same(t, "whether it is disabled", a.subscription().Status == client.Disabled, status == 410)
			})
		}
	}
}

func TestRepliesThatGoWrong(t *testing.T) {
	service := start(t, "--retry-schedule", "10ms")
	type handler = func(http.ResponseWriter, testkit.Request)
	raw := func(text string) handler {
		return func(w http.ResponseWriter, _ testkit.Request) { answerRaw(w, text) }
	}
	const success, failure = "succeeded after 1", "failed after 2 retries_exhausted"
	for name, c := range map[string]struct {
		respond     handler
		want, cause string
	}{
		"a 200 that is cut short": {raw("HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nhalf"), success, ""},
		"a 200 after a 103":       {raw("HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\n\r\n"), success, ""},
		"a 200 that never ends": {func(w http.ResponseWriter, r testkit.Request) {
			for chunk := make([]byte, 1<<16); r.Context().Err() == nil; {
				_, _ = w.Write(chunk)
			}
		}, success, ""},
		"a 200 that stalls": {func(w http.ResponseWriter, r testkit.Request) {
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}, success, ""},
		"no response":     {raw(""), failure, "closed before a response"},
		"not HTTP":        {raw("SSH-2.0-OpenSSH\r\n"), failure, "HTTP"},
		"endless headers": {raw("HTTP/1.1 200 OK\r\nX: " + strings.Repeat("x", 1<<19)), failure, "headers are larger"},
	} {
		service.run(name, func(t *testing.T, a *tenant) {
			a.endpoint.Handle(c.respond)
			a.subscribe()
			d := a.awaitEnd(a.publish())
			same(t, "the delivery", summaryOf(d), c.want)
			if got := d.Attempts[0]; !strings.Contains(got.Error, c.cause) || got.ResponseBody != "" {
				t.Fatalf("got %+v, want the error %q and no body", got, c.cause)
			}
		})
	}

	service.run("a timeout", func(t *testing.T, a *tenant) {
		a.stall()
		a.subscribe(`"timeout":"50ms"`)
		d := a.awaitEnd(a.publish())
		same(t, "the delivery", summaryOf(d)+": "+d.Attempts[0].Error, failure+": timeout: no response within 50ms")
	})
	service.run("a redirect", func(t *testing.T, a *tenant) {
		a.endpoint.Handle(func(w http.ResponseWriter, r testkit.Request) {
			http.Redirect(w, r.Request, "/moved", http.StatusMovedPermanently)
		})
		a.subscribe()
		d := a.awaitEnd(a.publish())
		same(t, "the delivery", summaryOf(d)+": "+d.Attempts[0].Location, failure+": /moved")
		for _, request := range a.endpoint.Requests() {
			same(t, "the path", request.URL.Path, "/")
		}
	})
	service.run("a long body that is not text", func(t *testing.T, a *tenant) {
		a.endpoint.Handle(func(w http.ResponseWriter, _ testkit.Request) {
			http.Error(w, "\xff"+strings.Repeat("x", 9000), http.StatusBadRequest)
		})
		a.subscribe()
		same(t, "the body kept", a.awaitEnd(a.publish()).Attempts[0].ResponseBody, "?"+strings.Repeat("x", 4095))
	})
	service.run("a reused connection that is dropped after the request", func(t *testing.T, a *tenant) {
		var last atomic.Value
		a.endpoint.Handle(func(w http.ResponseWriter, r testkit.Request) {
			if last.Swap(r.RemoteAddr) == r.RemoteAddr {
				answerRaw(w, "")
			}
		})
		a.subscribe(retryInAnAge)
		recorded := 0
		for range 5 {
			d := a.awaitEnd(a.publish())
			same(t, "the status", d.Status, client.Succeeded)
			recorded += d.AttemptCount
		}
		same(t, "the requests on record", recorded, len(a.received()))
	})
}

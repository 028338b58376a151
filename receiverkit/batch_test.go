package receiverkit_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/pombo/pombo/receiverkit"
	"github.com/pombo/pombo/receiverkit/internal/testkit"
	"github.com/pombo/pombo/receiverkit/receivertest"
)

func batchOf(ids string) receivertest.Event {
	var events []receivertest.Event
	for id := range strings.FieldsSeq(ids) {
		events = append(events, receivertest.Event{ID: id, Tenant: "acme", Data: awkwardData})
	}
	return receivertest.Batch(events...)
}

func TestABatchIsDeduplicatedEventByEvent(t *testing.T) {
	for _, name := range []string{"Pombo", "Standard", "Profile"} {
		verifier, sender := pair(name)
		var calls string
		failures := map[string]error{"c": errors.New("down"), "bad": receiverkit.ErrMalformed}
		receiver := receiverkit.New(verifier, func(_ context.Context, event receiverkit.Event) error {
			if calls += event.ID + " "; string(event.Data) != awkwardData || event.Tenant != "acme" {
				t.Errorf("%s: got %+v", name, event)
			}
			return failures[event.ID]
		}, receiverkit.Options{Logger: testkit.Quiet})

		testkit.Expect(t, receiver, sender.Signed(receivertest.Event{ID: "a", Tenant: "acme", Data: awkwardData}), 200)
		testkit.Expect(t, receiver, sender.Signed(batchOf("a b c d")), 500)
		delete(failures, "c")
		testkit.Expect(t, receiver, sender.Signed(batchOf("b c d d")), 200)
		testkit.Expect(t, receiver, sender.Signed(batchOf("bad e")), 400)
		if want := "a b c c d bad e "; calls != want {
			t.Errorf("%s: handled %s, want %s", name, calls, want)
		}
	}
}

func TestOnlyWhatIsSignedMakesABatch(t *testing.T) {
	lookalike := receivertest.Event{ID: "evt_1", Body: batchOf("a b").Body}
	for _, marker := range []string{"", "2"} {
		for name, want := range map[string]error{"Standard": nil, "PomboRaw": nil, "Pombo": receiverkit.ErrMalformed, "Profile": receiverkit.ErrMalformed} {
			verifier, sender := pair(name)
			event, err := verify(verifier, withHeader(sender.Signed(lookalike), "Webhook-Batch", marker))
			if !errors.Is(err, want) || err == nil && event.ID != "evt_1" || err != nil && !strings.Contains(err.Error(), "Raw") {
				t.Errorf("%s, marked %q: got %q, %v", name, marker, event.ID, err)
			}
		}
		verifier, sender := pair("Pombo")
		if _, err := verify(verifier, withHeader(sender.Signed(batchOf("a b")), "Webhook-Batch", marker)); err == nil || !strings.Contains(err.Error(), "VerifyAll") {
			t.Errorf("Verify of a batch marked %q: got %v", marker, err)
		}
	}
}

func TestMiddlewareServesEachEventOfABatch(t *testing.T) {
	verifier, sender := pair("Pombo")
	var calls string
	handler := receiverkit.Middleware(verifier, receiverkit.Options{Logger: testkit.Quiet})(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		id, body := req.Header.Get("Webhook-Id"), testkit.Must(io.ReadAll(req.Body))
		if calls += id; !strings.HasPrefix(string(body), `{"id":"`+id+`"`) || req.ContentLength != int64(len(body)) {
			t.Errorf("%s has %d bytes: %s", id, req.ContentLength, body)
		}
		switch id {
		case "c":
			w.WriteHeader(http.StatusBadGateway)
		case "p":
			panic("after another event's 200")
		}
	}))
	testkit.Expect(t, handler, sender.Signed(batchOf("a b")), 200)
	testkit.Expect(t, handler, sender.Signed(batchOf("b c d")), 502)
	testkit.Expect(t, handler, sender.Signed(batchOf("d p")), 500)
	if calls != "abcdp" {
		t.Errorf("served %s", calls)
	}
}

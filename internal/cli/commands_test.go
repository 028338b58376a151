package cli_test

import (
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

func TestSubscriptionsFromCreationToDeletion(t *testing.T) {
	t.Parallel()
	sh, _ := acmeShell(t)
	receiver := testkit.NewReceiver(t, 200, 503)
	holds(t, sh.ok("subscriptions", "create", " "+receiver.URL+" ", "--id", "billing", "--event-types", "invoice.*, order.paid",
		"-H", "X-Key: a,b: c", "--metadata", "team=a=b", "--ordered", "--filter", "data.n > 1", "--body", "raw", "--max-in-flight", "3",
		"--rate-limit", "2.5", "--timeout", "2s", "--retry-schedule", "1m,1d", "--retry-statuses", "404,409"),
		"Secret whsec_", "Event types invoice.*, order.paid", "Filter data.n > 1", "Body raw", "Headers X-Key", "Metadata team=a=b",
		"Ordered true", "Max in flight 3", "Rate limit 2.5", "Timeout 2s", "Retries 1m, 24h", "Also retries 404, 409")
	holds(t, sh.ok("subscriptions"), "billing new 0 invoice.*, order.paid "+receiver.URL)

	holds(t, sh.ok("subscriptions", "test", "billing"), "200 OK")
	holds(t, sh.fails("subscriptions", "test", "billing"), "the test failed: 503")
	if got := receiver.Requests()[0].Header.Get("X-Key"); got != "a,b: c" {
		t.Errorf("the header came as %q", got)
	}

	before := decode[client.Subscription](sh, "subscriptions", "get", "billing")
	got := decode[client.Subscription](sh, "subscriptions", "update", "billing", "--no-ordered", "--filter", "", "--event-types", "",
		"-H", "", "--max-in-flight", "0", "--retry-schedule", "", "--endpoint", receiver.URL+"/new")
	want := before
	want.Ordered, want.Filter, want.EventTypes, want.HeaderNames = false, "", []string{}, []string{}
	want.MaxInFlight, want.RetrySchedule, want.URL, want.UpdatedAt = 32, []client.Duration{}, receiver.URL+"/new", got.UpdatedAt
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	holds(t, sh.fails("subscriptions", "update", "billing"), "give a setting", "--endpoint")
	holds(t, sh.fails("subscriptions", "update", "billing", "-H", "no colon"), "--header: give NAME:VALUE")

	old, rotated := sh.ok("subscriptions", "secret", "billing"), sh.ok("subscriptions", "rotate", "billing", "--grace", "0s")
	if current := sh.ok("subscriptions", "secret", "billing"); current != rotated || current == old || !strings.HasPrefix(current, "whsec_") {
		t.Errorf("had %q, rotated to %q, got %q", old, rotated, current)
	}
	holds(t, sh.ok("subscriptions", "pause", "billing"), "Status paused")
	holds(t, sh.ok("subscriptions", "resume", "billing", "--replay-since", "7d"), "Status active", "Replay rpl_")
	holds(t, sh.ok("subscriptions", "delete", "billing"), "Deleted subscription billing.")
	holds(t, sh.fails("subscriptions", "get", "billing"), "HTTP 404")
}

func TestAListFlagMayBeRepeatedAndSpaced(t *testing.T) {
	t.Parallel()
	sh, _ := acmeShell(t)
	lists := []string{"Event types a, b, c Body", "Retries 1s, 2s, 3s Also retries 404, 409, 422 Breaker"}
	holds(t, sh.ok("subscriptions", "create", testkit.NewReceiver(t).URL, "--id", "billing", "--event-types", "a", "--event-types", "b, c",
		"--retry-schedule", "1s", "--retry-schedule", "2s, 3s", "--retry-statuses", "404", "--retry-statuses", "409, 422"), lists...)
	holds(t, sh.ok("subscriptions", "update", "billing", "--description", "the lists stay"), lists...)
	holds(t, sh.fails("subscriptions", "update", "billing", "--retry-statuses", "4xx"), `--retry-statuses: "4xx" is not a status`)
}

func TestFindingAndReplayingFailures(t *testing.T) {
	t.Parallel()
	sh, service := acmeShell(t)
	receiver := testkit.NewReceiver(t, 400, 400, 200)
	missed := service.Publish("acme", "a", "0")
	service.Subscribe("acme", receiver.URL, `"id":"billing"`)
	first := service.AwaitStatus("acme", service.Publish("acme", "a", "1"), client.Failed)
	second := service.AwaitStatus("acme", service.Publish("acme", "a", "2"), client.Failed)

	holds(t, sh.ok("deliveries", "--status", "failed", "--since", "1h"), first.ID+" "+first.EventID+" a billing failed rejected 1 400", second.ID)
	holds(t, sh.ok("deliveries", "get", first.ID), "Mend the endpoint", "Attempt 1", "400 Bad Request")
	holds(t, sh.fails("deliveries", "cancel", first.ID), "HTTP 409")
	sh.ok("deliveries", "replay", first.ID)
	service.AwaitStatus("acme", first.EventID, client.Succeeded)

	holds(t, sh.ok("replay", "--subscription", "billing", "--since", "1h"), "completed: looked at 3 events, queued 2 deliveries.")
	service.AwaitStatus("acme", missed, client.Succeeded)
	service.AwaitStatus("acme", second.EventID, client.Succeeded)

	sh.ok("subscriptions", "pause", "billing")
	again := decode[client.Replay](sh, "replay", "-s", "billing", "--since", "1h", "--until", second.AcceptedAt.Format(time.RFC3339Nano), "--include-succeeded")
	if again.Queued != 2 {
		t.Errorf("got %+v", again)
	}
	holds(t, sh.ok("deliveries", "cancel", first.ID), "Status canceled")
	if pending := decode[[]client.Delivery](sh, "deliveries", "--status", "pending", "-s", "billing", "--event", missed); len(pending) != 1 {
		t.Errorf("got %+v", pending)
	}
}

func TestListsSayWhenTheyAreCut(t *testing.T) {
	t.Parallel()
	sh, _ := acmeShell(t)
	if table, array := sh.ok("events"), sh.ok("events", "--json"); table != "" || array != "[]\n" {
		t.Errorf("with no events: got %q and %q", table, array)
	}
	sh.ok("publish", "--id-prefix", "e", linesFile(t, numbered(300)))
	for limit, want := range map[string]int{"1": 1, "299": 299, "300": 300, "0": 300} {
		events := sh.start("events", "--limit", limit)
		events.wait()
		if rows, cut := strings.Count(events.out.String(), "\n")-1, events.err.String() != ""; rows != want || cut != (want < 300) {
			t.Errorf("--limit %s: got %d rows and %q", limit, rows, &events.err)
		}
	}
	if events := decode[[]client.StoredEvent](sh, "events", "--type", "a"); len(events) != 50 || events[0].ID != "e_300" {
		t.Errorf("got %d events", len(events))
	}
	holds(t, sh.ok("events", "erase", "e_300")+sh.ok("events", "get", "e_300"), "Erased event e_300.", "Data (erased)")
	holds(t, sh.fails("events", "get", "e_300", "--data"), "has been erased")
}

func TestTerminalEscapesAreShownAsText(t *testing.T) {
	t.Parallel()
	const hostile = "\x1b]0;title\a\x1b[2J\u009b31m\u202e\r\n"
	sh, service := acmeShell(t)
	receiver := testkit.NewReceiver(t)
	receiver.Handle(func(w http.ResponseWriter, _ testkit.Request) { http.Error(w, hostile+"end", http.StatusBadRequest) })
	sh.ok("subscriptions", "create", receiver.URL, "--id", "s", "--description", hostile, "--metadata", "k"+hostile+"=v")
	event := service.Publish("acme", "a", "\"\u009b31m\u202e\\u001b\"", `"ordering_key":"\u001b[2J"`)
	delivery := service.AwaitStatus("acme", event, client.Failed)

	outputs := []string{sh.fails("publish", hostile)}
	for _, args := range [][]string{{"subscriptions", "get", "s"}, {"events"}, {"events", "get", event}, {"deliveries", "get", delivery.ID}} {
		outputs = append(outputs, sh.ok(args...), sh.with("--json").ok(args...))
	}
	for _, output := range outputs {
		if strings.ContainsAny(output, "\x1b\a\r\u009b\u202e") || !strings.Contains(output, `\u009b31m\u202e`) {
			t.Errorf("got %q", output)
		}
	}
	if got := decode[client.Subscription](sh, "subscriptions", "get", "s").Description; got != hostile {
		t.Errorf("a script gets %q", got)
	}
}

func TestKeysAndPortalLinks(t *testing.T) {
	t.Parallel()
	acme, service := acmeShell(t)
	admin := shellAt(t, service.URL, testkit.AdminKey)
	viewer := shellAt(t, service.URL, admin.ok("keys", "create", "support desk", "--role", "viewer")).with("-t", "acme")
	viewer.ok("events")
	holds(t, viewer.fails("portal"), "a viewer key may not")
	holds(t, admin.ok("keys"), "viewer", "support desk")
	admin.ok("keys", "revoke", decode[[]client.Key](admin, "keys")[0].ID)
	holds(t, viewer.fails("events"), "HTTP 401")

	subscriber := shellAt(t, service.URL, acme.ok("portal", "--token", "--expires-in", "7d")).with("-t", "acme")
	subscriber.ok("subscriptions")
	token := decode[[]client.Token](acme, "portal", "list")[0]
	if life := token.ExpiresAt.Sub(token.CreatedAt); life != 7*24*time.Hour {
		t.Errorf("the token lasts %v", life)
	}
	holds(t, acme.ok("portal", "revoke", token.ID), fmt.Sprintf("Revoked token %s.", token.ID))
	holds(t, subscriber.fails("subscriptions"), "HTTP 401")
	if link := acme.ok("portal"); !strings.HasPrefix(link, service.URL+"/portal") {
		t.Errorf("got %q", link)
	}
}

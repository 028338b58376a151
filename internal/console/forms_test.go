package console_test

import (
	"encoding/json/v2"
	"html"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

func TestSavingTheFormUntouchedChangesNothing(t *testing.T) {
	s, endpoint := testkit.Start(t), testkit.NewReceiver(t)
	s.Call("PUT", "/v1/event-types/a.b", `{}`).Want(http.StatusOK)
	b := portalOf(t, s)
	for _, settings := range []string{
		`"paused":true`,
		`"description":"one\ntwo","metadata":{"a":"b"},"body":"raw","event_types":["a.b","c.*"],"filter":"type != 'a' &&\ntrue","headers":{"X-Key":"k"},
		"ordered":true,"max_in_flight":3,"rate_limit":0.25,"timeout":"1.5s","retry_schedule":["1s","1h30m"],"retry_statuses":[404,409],
		"transform":"data","batch":{"max_events":5,"max_wait":"2s"},"signing":["github","pombo"],"success_statuses":[302],"auth":{"type":"basic","username":"a"}`,
		`"retry_schedule":[]`,
	} {
		id := s.Subscribe("acme", endpoint.URL+"/?a=1&b=%20", settings).ID
		stored := func() string {
			sub := testkit.Must(s.App.Services.Subscriptions.Get(t.Context(), "acme", id))(t)
			return string(testkit.Must(json.Marshal([]any{sub.Settings, testkit.Must(sub.Credentials(time.Now()))(t).Auth, sub.HeaderNames, sub.Status}))(t))
		}
		before := stored()
		b.open(s.URL + "/portal/acme/subscriptions/" + id + "/edit")
		b.follow("Save")
		b.see("#notice", "Saved")
		if after := stored(); after != before {
			t.Errorf("before %s\nafter  %s", before, after)
		}
	}
}

func TestARefusedFormNamesTheFieldAndKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	s := testkit.Start(t)
	v, endpoint := signIn(t, s, testkit.AdminKey), testkit.NewReceiver(t).URL
	sub := "/tenants/acme/subscriptions/" + s.Subscribe("acme", endpoint).ID
	for _, bad := range []struct{ path, field, value string }{
		{"/tenants/acme/subscribe", "url", "not a url"}, {"/tenants/acme/subscribe", "secret", "short"},
		{sub + "/edit", "timeout", "soon"}, {sub + "/edit", "max_in_flight", "0"}, {sub + "/edit", "rate_limit", "NaN"},
		{sub + "/edit", "retry_schedule", "1s, later"}, {sub + "/edit", "retry_statuses", "4xx"}, {sub + "/edit", "filter", "data.("},
		{sub + "/edit", "headers", "no colon"}, {sub + "/edit", "headers", "A: 1\nA: 2"}, {sub + "/edit", "event_types", "a!b"},
		{sub + "/replay", "since", "yesterday"}, {"/keys", "name", strings.Repeat("n", 201)},
		{"/publish", "data", `{"a":}`}, {"/publish", "data", `1 2`}, {"/publish", "tenant", "a/b"}, {"/publish", "id", "a.b"},
		{"/event-types/edit", "schema", `{"type":7}`}, {"/event-types/edit", "name", "a b"},
	} {
		v.post(bad.path, bad.field, bad.value, "url", endpoint, "tenant", "acme", "type", "a", "data", "1", "name", "a").
			want(http.StatusUnprocessableEntity, `data-field="`+bad.field+`"`, "Nothing was saved", bad.value)
	}
	v.post("/publish", "tenant", "_pombo", "type", "a", "data", "1").want(http.StatusForbidden, "reserved")
	v.post(sub+"/edit", "description", "\xff").want(http.StatusBadRequest, "cannot be read")
	v.post(sub+"/edit", "description", strings.Repeat("a", 300<<10)).want(http.StatusRequestEntityTooLarge, "too large")
}

func TestHeadersAreReplacedKeptAndDropped(t *testing.T) {
	t.Parallel()
	s, endpoint := testkit.Start(t), testkit.NewReceiver(t)
	v, sub := signIn(t, s, testkit.AdminKey), "/tenants/acme/subscriptions/"+s.Subscribe("acme", endpoint.URL).ID
	for i, step := range []struct{ field, value, want string }{{"headers", "A: 1\r\n\r\nX-Key: a: b", "a: b"}, {"headers", "", "a: b"}, {"headers_action", "keep", "a: b"}, {"headers_action", "replace", ""}} {
		v.post(sub+"/edit", "url", endpoint.URL, step.field, step.value).next()
		v.post(sub+"/test").want(http.StatusOK, "Test delivered")
		if got := endpoint.Requests()[i].Header.Get("X-Key"); got != step.want {
			t.Errorf("after %s=%q the header is %q", step.field, step.value, got)
		}
	}
}

func TestPublishedDataIsNotReformatted(t *testing.T) {
	t.Parallel()
	s := testkit.Start(t)
	v := signIn(t, s, testkit.AdminKey)
	for i, data := range []string{"{\"z\":1,\n \"a\":1.10,\"a\":9007199254740993,\"s\":\"\\u00e9<\"}", `"` + strings.Repeat("é", 500_000) + `"`} {
		// A tenant named like a directory must be reachable too.
		fields := []string{"tenant", "..", "type", "a", "id", strconv.Itoa(i), "data", strings.ReplaceAll(data, "\n", "\r\n")}
		v.get(v.post("/publish", fields...).next()).want(http.StatusOK, "is published")
		v.get(v.post("/publish", fields...).next()).want(http.StatusOK, "published before")
		if got := v.get("/tenants/!../events/" + strconv.Itoa(i) + "/data").html; got != data {
			t.Errorf("got %.100q, want %.100q", got, data)
		}
	}
}

func TestADisabledSubscriptionIsResumedAndReplayedInOneStep(t *testing.T) {
	t.Parallel()
	s, endpoint := testkit.Start(t), testkit.NewReceiver(t, http.StatusGone, http.StatusOK)
	v, sub := signIn(t, s, testkit.AdminKey), "/tenants/acme/subscriptions/"+s.Subscribe("acme", endpoint.URL).ID
	event := s.Publish("acme", "a", "1")
	delivery := "/tenants/acme/deliveries/" + s.AwaitStatus("acme", event, client.Failed).ID
	v.get(sub).want(http.StatusOK, "answered 410 Gone")
	v.post(delivery+"/replay").want(http.StatusConflict, "disabled", "Attempt 1")
	v.get(sub+"/replay").want(http.StatusOK, `name="resume"`)
	progress := v.post(sub+"/replay", "resume", "on", "since", "2020-01-02T10:00").next()
	s.AwaitStatus("acme", event, client.Succeeded)
	finished := func() bool { return strings.Contains(v.get(progress).html, "Finished") }
	testkit.Eventually(t, "the replay to finish", finished)
	v.post(sub + "/pause").next()
	if s.Publish("acme", "a", "2"); !finished() {
		t.Error("a later event counts as part of the replay")
	}

	v.post(sub + "/delete").next()
	s.Call("DELETE", "/v1/tenants/acme/events/"+event, "").Want(http.StatusNoContent)
	v.get(delivery).want(http.StatusOK, "a deleted subscription", "has been erased")
}

func TestDeliveriesAreFilteredAndPaged(t *testing.T) {
	t.Parallel()
	s := testkit.Start(t)
	v := signIn(t, s, testkit.AdminKey)
	s.Subscribe("acme", testkit.NewReceiver(t).URL, `"id":"other"`, `"paused":true`)
	s.Subscribe("acme", testkit.NewReceiver(t).URL, `"id":"held"`, `"paused":true`)
	s.Call("POST", "/v1/tenants/acme/events/batch", `{"events":[`+strings.Repeat(`{"type":"a","data":1},`, 59)+`{"type":"a","data":1,"id":"last"}]}`).Want(http.StatusAccepted)

	older := regexp.MustCompile(`href="([^"]+)" rel="next"`)
	for query, want := range map[string]int{
		"": 120, "subscription_id=held": 60, "event_id=+last+": 2, "status=failed": 0, "since=2020-01-02T10:00&status=pending": 120, "until=2020-01-02T10:00": 0,
	} {
		rows := 0
		for link := []string{"", "/tenants/acme/deliveries?" + query}; link != nil; {
			page := v.get(html.UnescapeString(link[1])).want(http.StatusOK).html
			rows, link = rows+strings.Count(page, `class="row"`), older.FindStringSubmatch(page)
		}
		if rows != want {
			t.Errorf("%q lists %d deliveries, want %d", query, rows, want)
		}
	}
}

func TestAddingAnEventTypeNeverOverwritesOne(t *testing.T) {
	t.Parallel()
	v, edit := signIn(t, testkit.Start(t), testkit.AdminKey), "/event-types/edit?name=a%2F..%2Fb"
	v.post("/event-types/edit", "name", "a/../b", "example", "[1.10]").next()
	v.post("/event-types/edit", "name", "a/../b").want(http.StatusConflict, "in the catalogue already")
	v.get(edit).want(http.StatusOK, "1.10")
	v.get(v.post(edit, "description", "Changed").next()).want(http.StatusOK, "Changed")
	v.get(v.post("/event-types/delete", "name", "a/../b").next()).want(http.StatusOK, "No event types")
}

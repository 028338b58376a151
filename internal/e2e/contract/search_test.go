package contract

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

// walk returns a field of every item of a list, read two at a time.
func (a *tenant) walk(path, name string) (values []string) {
	a.t.Helper()
	for cursor := ""; ; {
		page := testkit.Decode[struct {
			Data       []map[string]any `json:"data"`
			NextCursor string           `json:"next_cursor"`
		}](a.pombo.Call("GET", path+"&limit=2&cursor="+url.QueryEscape(cursor), "").Want(200))
		for _, item := range page.Data {
			values = append(values, fmt.Sprint(item[name]))
		}
		if cursor = page.NextCursor; cursor == "" {
			return values
		}
	}
}

func TestSearch(t *testing.T) {
	acme := start(t)
	other := acme.neighbour("idp|other")
	acme.subscribe()
	acme.subscribe()
	other.endpoint.Answer(400)
	other.subscribe()
	acme.pombo.Call("POST", "/v1/events", batchOf(
		`{"tenant":"acme","id":1042,"type":"paid","data":1,"tags":["order:1042","eu","eu"],"ordering_key":"k"}`,
		`{"tenant":"acme","id":"b","type":"sent","data":1,"tags":["eu"]}`,
		`{"tenant":"acme","id":"c","type":"paid","data":1,"ordering_key":"k"}`,
	)).Want(202)
	other.pombo.Publish(other.name, "paid", "1", `"id":"1042"`, `"tags":["eu"]`, `"ordering_key":"k"`)
	acme.awaitIdle()
	other.awaitIdle()
	generated := acme.neighbour("quiet").publish()
	failed := other.deliveries(client.Failed)[0].ID

	const own = "/v1/tenants/acme"
	for _, c := range []struct{ path, name, want string }{
		{own + "/events?tag=eu", "id", "b 1042"},
		{own + "/events?tag=eu&type=paid", "tags", "[order:1042 eu]"},
		{own + "/events?tag=none", "id", ""},
		{own + "/deliveries?tag=eu", "event_id", "b b 1042 1042"},
		{own + "/deliveries?ordering_key=k&subscription_id=" + acme.sub.ID, "event_id", "c 1042"},
		{own + "/deliveries?event_type=paid&status=succeeded", "event_id", "c c 1042 1042"},
		{own + "/deliveries?event_type=paid&status=failed", "event_id", ""},
		{"/v1/events?id=1042", "tenant", "idp|other acme"},
		{"/v1/events?id=" + generated, "tenant", "quiet"},
		{"/v1/events?tag=eu", "tenant", "idp|other acme acme"},
		{"/v1/events?status=succeeded", "id", "c b 1042"},
		{"/v1/deliveries?tag=eu", "event_id", "1042 b b 1042 1042"},
		{"/v1/deliveries?tag=eu&status=failed", "tenant", "idp|other"},
		{"/v1/deliveries?id=" + failed, "tenant", "idp|other"},
		{"/v1/deliveries?status=failed", "id", failed},
		{"/v1/deliveries?status=succeeded", "event_id", "c c b b 1042 1042"},
		{"/v1/deliveries?status=pending", "id", ""},
	} {
		same(t, c.path, strings.Join(acme.walk(c.path, c.name), " "), c.want)
	}

	acme.call("DELETE", "/events/1042", "").Want(204)
	other.call("DELETE", "", "").Want(202)
	same(t, "what is left after erasures", acme.walk("/v1/events?tag=eu", "id"), []string{"b"})
}

func TestATagThatMostEventsHaveIsFoundInASmallTenant(t *testing.T) {
	acme := start(t)
	id := acme.publish(`"tags":["eu"]`)
	acme.publish()
	for range 3 {
		acme.neighbour("large").call("POST", "/events/batch", batchOf(slices.Repeat([]string{`{"type":"a","data":1,"tags":["eu"]}`}, 1000)...)).Want(202)
	}
	same(t, "the events", acme.walk("/v1/tenants/acme/events?tag=eu", "id"), []string{id})
}

func TestARefusedBatchNamesEveryBadEventAndStoresNone(t *testing.T) {
	acme := start(t)
	const good = `{"tenant":"acme","type":"a","data":1}`
	acme.pombo.Call("POST", "/v1/events", batchOf(good, `{"type":"a","data":1}`, good, `{"tenant":"b","type":"a","data":1,"tags":[""]}`)).
		Want(422, "events[1].tenant: is required", "events[3].tags[0]")
	acme.pombo.Call("POST", "/v1/events", batchOf(`{"tenant":1}`, good, `{"kind":"a"}`)).Want(422, "events[0].tenant: must be a string", "events[2].kind: unknown field")
	acme.neighbour("b").publish(`"id":"taken"`)
	acme.pombo.Call("POST", "/v1/events", batchOf(good, `{"tenant":"b","id":"taken","type":"a","data":1}`)).Want(409, "events[1].id")
	acme.pombo.Call("POST", "/v1/events", batchOf(`{"tenant":"acme","type":"!","data":1}`, `{"kind":"a"}`, `{"tenant":"b","id":"taken","type":"a","data":1}`,
		`{"tenant":"_pombo","type":"a","data":1}`, `{"tenant":"unused","id":"new","type":"a","data":1}`)).
		Want(422, "events[0].type", "events[1].kind", "events[2].id", "events[3].tenant")
	wantNone(t, "the tenants", acme.pombo.Call("GET", "/v1/tenants", "").Want(200).Body, "unused")
	acme.call("GET", "", "").Want(200, `"events_accepted":0`)
}

func TestAnEventSaysWhyASubscriptionGotNothing(t *testing.T) {
	acme := start(t)
	acme.endpoint.Answer(410, 200)
	acme.subscribe(`"id":"gone"`)
	acme.publish()
	acme.awaitDisabled()
	acme.pombo.Subscribe("acme", acme.endpoint.URL, `"id":"picky"`, `"event_types":["*.created"]`)
	acme.pombo.Subscribe("acme", acme.endpoint.URL, `"id":"all"`)
	id := acme.publish()
	acme.pombo.Subscribe("acme", acme.endpoint.URL, `"id":"late"`)
	acme.manage("POST", "/resume", "").Want(200)
	acme.call("GET", "/events/"+id, "").Want(200, `"gone","delivery":null,"reason":"disabled"`, `"picky","delivery":null,"reason":"not_wanted"`,
		`"all","delivery":{"id":"dlv_`, `"late","delivery":null,"reason":"created_later"`)
}

func TestAReplayOfFailuresCountsItsOwnOutcomes(t *testing.T) {
	acme := start(t)
	acme.publish() // from before the subscription
	other := acme.neighbour("other")
	for _, a := range []*tenant{acme, other} {
		a.endpoint.Answer(400)
		a.subscribe(`"max_in_flight":1`)
		a.publishMany(3)
		a.awaitIdle()
	}
	failures := `{"since":` + longAgo + `,"only":"failed"`
	acme.manage("POST", "/replay", `{"since":`+longAgo+`,"dry_run":true}`).Want(200, `{"queued":4}`)
	acme.manage("POST", "/replay", failures+`,"dry_run":true}`).Want(200, `{"queued":3}`)
	acme.manage("POST", "/replay", `{"since":`+quoted(time.Now().Add(time.Hour))+`}`).Want(422, "in the future")
	acme.pombo.Call("POST", "/v1/replays", failures+`,"dry_run":true}`).Want(200, `"queued":6`)

	acme.endpoint.Answer(200, 400, 200)
	other.manage("POST", "/pause", "").Want(200)
	acme.as(acme.key("support")).pombo.Call("POST", "/v1/replays", failures+`}`).Want(202)
	for a, want := range map[*tenant]string{acme: `"queued":3,"succeeded":2,"failed":1,"pending":0`, other: `"queued":3,"succeeded":0,"failed":0,"pending":3`} {
		testkit.Eventually(t, want, func() bool { return strings.Contains(a.call("GET", "/replays", "").Want(200).Body, want) })
	}
	same(t, "pending in all tenants", acme.walk("/v1/deliveries?status=pending", "tenant"), []string{"other", "other", "other"})

	usage := `{"date":"` + time.Now().UTC().Format(time.DateOnly) + `","tenant":"acme","events":4,"attempts":6,"succeeded":2,"failed":4}`
	acme.call("GET", "/usage", "").Want(200, `[`+usage+`]`)
	acme.call("DELETE", "", "").Want(202)
	acme.pombo.Call("GET", "/v1/usage?since=2020-01-01", "").Want(200, usage, `"tenant":"other"`)
}

package contract

import (
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

func TestTheFeed(t *testing.T) {
	service := start(t)
	service.run("has each event once while more arrive", func(t *testing.T, a *tenant) {
		want := a.publishMany(1100)
		same(t, "a default page", idsIn(a.call("GET", "/feed", "")), want[:50])
		var got []string
		for cursor := ""; len(got) < len(want); {
			if len(want) < 1103 {
				want = append(want, a.publish())
			}
			response := a.call("GET", "/feed?limit=1000&cursor="+cursor, "").Want(200)
			got, cursor = append(got, idsIn(response)...), testkit.Decode[page](response).NextCursor
		}
		same(t, "the feed", got, want)
	})
	service.run("of a subscription pages through its types in order", func(t *testing.T, a *tenant) {
		a.subscribe(`"event_types":["b","a","b"]`)
		var want, got []string
		for _, eventType := range []string{"a", "b", "b", "a", "a"} {
			want = append(want, a.pombo.Publish(a.name, eventType, "1"))
			a.publishMany(3)
		}
		a.call("GET", "/feed?type=invoice.paid&subscription_id="+a.sub.ID, "").Want(200, `"data":[]`)
		query := client.FeedQuery{SubscriptionID: a.sub.ID, PageSize: 2}
		for i := range 4 {
			if i == 3 {
				want = append(want, a.pombo.Publish(a.name, "b", "1"))
			}
			next := testkit.Must(a.api().Feed(t.Context(), query))(t)
			for _, event := range next.Events {
				got = append(got, event.ID)
			}
			query.Cursor = next.NextCursor
		}
		same(t, "the feed", got, want)
	})
	service.run("a cursor moves until the end, though pages are empty", func(t *testing.T, a *tenant) {
		a.subscribe(`"event_types":["rare.*"]`)
		a.publishMany(1100)
		want := []string{a.pombo.Publish(a.name, "rare.thing", "1")}
		for _, filter := range []string{"subscription_id=" + a.sub.ID, "type=rare.thing"} {
			var got []string
			for last, cursor := "none", ""; cursor != last; {
				response := a.call("GET", "/feed?"+filter+"&cursor="+cursor, "").Want(200)
				got, last, cursor = append(got, idsIn(response)...), cursor, testkit.Decode[page](response).NextCursor
			}
			same(t, "the feed by "+filter, got, want)
		}
	})
	service.run("a long poll ends with an event, or empty", func(t *testing.T, a *tenant) {
		a.publish()
		began := time.Now()
		end := testkit.Decode[page](a.call("GET", "/feed?cursor=now&wait=100ms", "").Want(200, `"data":[]`)).NextCursor
		between(t, "the empty answer", time.Now(), began.Add(100*time.Millisecond), time.Now())

		a.pombo.Publish(a.name, "unwanted", "1")
		id := a.publish(`"deliver_at":` + quoted(time.Now().Add(200*time.Millisecond)))
		same(t, "the poll", idsIn(a.call("GET", "/feed?wait=30s&type=invoice.paid&cursor="+end, "")), []string{id})
		a.neighbour("other").call("GET", "/feed?cursor="+end, "").Want(410, "another store or tenant")
	})
}

func TestExpiryIsAGapOnlyAfterTheCursor(t *testing.T) {
	acme := start(t, "--retention", "100ms")
	wantsOthers := acme.pombo.Subscribe("acme", acme.endpoint.URL, `"event_types":["other"]`)
	cursor := func(query string) string {
		return testkit.Decode[page](acme.call("GET", "/feed?"+query, "").Want(200)).NextCursor
	}
	behind, kept := cursor("cursor=now"), acme.waitingRetry()
	queries := []string{"", "type=other&", "subscription_id=" + wantsOthers.ID + "&"}
	for i, query := range queries {
		queries[i] += "cursor=" + cursor(query+"cursor="+behind)
	}

	acme.call("POST", "/deliveries/"+kept.ID+"/cancel", "")
	testkit.Eventually(t, "the event to expire", func() bool { return acme.call("GET", "/events/"+kept.EventID, "").Status == 404 })
	acme.call("GET", "/feed?cursor="+behind, "").Want(410, "expired")
	for _, query := range queries {
		acme.call("GET", "/feed?"+query, "").Want(200)
	}
}

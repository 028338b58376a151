package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

const tierData = `{"z":1, "a":1.10,"n":9007199254740993,"s":"😀<&>\u0000"}`

// fill gives the tenant 30 events, oldest first, and returns them with their
// deliveries, newest first. Every third stays pending, and so in Redis, between
// others that finish in each way.
func (n *tierNode) fill() (ids []string, deliveries []string) {
	n.Subscribe("acme", testkit.NewReceiver(n.t).URL, `"id":"all"`)
	n.Subscribe("acme", testkit.NewReceiver(n.t, 400).URL, `"id":"refusing"`, `"event_types":["b"]`)
	n.Subscribe("acme", testkit.NewReceiver(n.t).URL, `"id":"paused"`, `"event_types":["c"]`, `"paused":true`)
	n.Subscribe("acme", testkit.NewReceiver(n.t).URL, `"id":"deleted"`, `"event_types":["a"]`, `"paused":true`)
	n.Publish("globex", "a", "0", `"id":"other"`)
	for i := range 30 {
		var more []string
		if i%2 == 0 {
			more = append(more, fmt.Sprintf(`"id":"order-%d"`, i))
		}
		id := n.Publish("acme", string("abc"[i%3]), tierData, more...)
		ids = append(ids, id)
		deliveries = append(deliveries, id+" all succeeded", id+[]string{" deleted canceled", " refusing failed", " paused pending"}[i%3])
	}
	n.Call("DELETE", "/v1/tenants/acme/subscriptions/deleted", "").Want(http.StatusNoContent)
	testkit.Eventually(n.t, "all but the paused deliveries to finish", func() bool {
		return len(n.deliveries(client.DeliveryFilter{Status: "pending"})) == 10
	})
	n.settle()
	slices.Reverse(deliveries)
	return ids, deliveries
}

func (n *tierNode) deliveryLines(filter client.DeliveryFilter) (lines []string) {
	for _, d := range n.deliveries(filter) {
		lines = append(lines, fmt.Sprint(d.EventID, " ", d.SubscriptionID, " ", d.Status))
	}
	return lines
}

func tierReversed(ids []string) []string {
	ids = slices.Clone(ids)
	slices.Reverse(ids)
	return ids
}

// tierEveryThird returns the ids of one of fill's types.
func tierEveryThird(ids []string, first int) (some []string) {
	for i := first; i < len(ids); i += 3 {
		some = append(some, ids[i])
	}
	return some
}

func tierLists(t *testing.T, kind tierKind) {
	n := kind.start(t)
	ids, deliveries := n.fill()
	if n.App.Stores.Archive != nil {
		n.same("archived events", n.archived(), 20)
	}
	for _, id := range ids {
		n.Call("GET", "/v1/tenants/acme/events/"+id, "").Want(http.StatusOK, `"data":`+tierData)
		n.Call("GET", "/v1/tenants/globex/events/"+id, "").Want(http.StatusNotFound)
	}
	since, until := testkit.Must(n.acme.Event(t.Context(), ids[6]))(t).AcceptedAt, testkit.Must(n.acme.Event(t.Context(), ids[21]))(t).AcceptedAt
	holding := func(text string) []string {
		return slices.DeleteFunc(slices.Clone(deliveries), func(line string) bool { return !strings.Contains(line, text) })
	}

	for _, size := range []int{3, 250} {
		n.same("events", n.events(client.EventFilter{PageSize: size}), tierReversed(ids))
		n.same("events of a type", n.events(client.EventFilter{Type: "b", PageSize: size}), tierReversed(tierEveryThird(ids, 1)))
		n.same("events of a period", n.events(client.EventFilter{Since: since, Until: until, PageSize: size}), tierReversed(ids[6:21]))
		n.same("deliveries", n.deliveryLines(client.DeliveryFilter{PageSize: size}), deliveries)
		n.same("deliveries of a period", n.deliveryLines(client.DeliveryFilter{Since: since, Until: until, PageSize: size}), deliveries[18:48])
		n.same("deliveries of an event", n.deliveryLines(client.DeliveryFilter{EventID: ids[4], PageSize: size}), holding(ids[4]+" "))
		for _, status := range []client.DeliveryStatus{"pending", "succeeded", "failed", "canceled"} {
			n.same(string(status), n.deliveryLines(client.DeliveryFilter{Status: status, PageSize: size}), holding(string(status)))
		}
		for _, id := range []string{"all", "refusing", "paused", "deleted"} {
			n.same(id, n.deliveryLines(client.DeliveryFilter{SubscriptionID: id, PageSize: size}), holding(" "+id+" "))
		}
	}
	n.same("a status that a subscription lacks", len(n.deliveries(client.DeliveryFilter{SubscriptionID: "all", Status: "failed"})), 0)

	failed := testkit.Must(n.acme.Delivery(t.Context(), n.deliveries(client.DeliveryFilter{Status: "failed"})[0].ID))(t)
	n.same("a failed delivery", fmt.Sprint(failed.Reason, len(failed.Attempts), failed.LastStatusCode), "rejected1 400")
}

func tierFeed(t *testing.T, kind tierKind) {
	n := kind.start(t)
	scheduled := func(wait time.Duration) string {
		return n.Publish("acme", "a", "0", `"deliver_at":"`+time.Now().Add(wait).Format(time.RFC3339Nano)+`"`)
	}
	scheduled(time.Hour)
	ids, _ := n.fill()
	var cursor string
	for _, size := range []int{3, 1000} {
		var got []string
		got, cursor = n.feed(client.FeedQuery{PageSize: size})
		n.same("the feed", got, ids)
		got, _ = n.feed(client.FeedQuery{Type: "a", PageSize: size})
		n.same("the feed of a type", got, tierEveryThird(ids, 0))
		got, _ = n.feed(client.FeedQuery{SubscriptionID: "refusing", PageSize: size})
		n.same("the feed of a subscription", got, tierEveryThird(ids, 1))
	}
	n.Call("GET", "/v1/tenants/acme/feed?limit=1", "").Want(http.StatusOK, `"data":`+tierData+"}")

	// An event that nothing wants may move before its turn comes.
	n.Call("DELETE", "/v1/tenants/acme/subscriptions/all", "").Want(http.StatusNoContent)
	later := scheduled(300 * time.Millisecond)
	n.settle()
	page := testkit.Must(n.acme.Feed(t.Context(), client.FeedQuery{Cursor: cursor, Wait: 30 * time.Second}))(t)
	n.same("the event that came due", len(page.Events) == 1 && page.Events[0].ID == later, true)
	last := n.Publish("acme", "a", "0")
	got, _ := n.feed(client.FeedQuery{PageSize: 4})
	n.same("the whole feed", got, append(ids, later, last))
}

func tierPagingWhileMoving(t *testing.T, kind tierKind) {
	n := kind.start(t)
	n.Subscribe("acme", testkit.NewReceiver(t).URL)
	n.keepMoving()
	var ids, fed []string
	var cursor string
	for range 8 {
		ids = append(ids, n.publishMany(40)...)
		var reads sync.WaitGroup
		var events, deliveries []string
		reads.Go(func() { events = n.events(client.EventFilter{PageSize: 17}) })
		reads.Go(func() {
			for _, d := range n.deliveries(client.DeliveryFilter{PageSize: 17}) {
				deliveries = append(deliveries, d.EventID)
			}
		})
		var more []string
		more, cursor = n.feed(client.FeedQuery{Cursor: cursor, PageSize: 7})
		fed = append(fed, more...)
		reads.Wait()
		n.same("the feed", fed, ids)
		n.same("events", events, tierReversed(ids))
		n.same("deliveries", deliveries, tierReversed(ids))
	}
}

func tierRetention(t *testing.T, kind tierKind) {
	n := kind.start(t, "--retention", "1s")
	receiver := testkit.NewReceiver(t, 400, 200)
	n.Subscribe("acme", receiver.URL, `"event_types":["a"]`, `"ordered":true`)
	n.Subscribe("globex", receiver.URL)
	_, cursor := n.feed(client.FeedQuery{Cursor: "now"})
	pending := n.Publish("globex", "a", "0", `"deliver_at":"`+time.Now().Add(time.Hour).Format(time.RFC3339)+`"`)
	n.Publish("acme", "a", "1", `"id":"order-1"`, `"ordering_key":"k"`)
	n.Publish("acme", "a", "2", `"deliver_at":"`+time.Now().Add(100*time.Millisecond).Format(time.RFC3339Nano)+`"`)
	n.Publish("acme", "unwanted", "3")
	receiver.Await(2)

	testkit.Eventually(t, "events to expire", func() bool { return slices.Equal(n.keys(), []string{"subscriptions"}) && n.archived() == 0 })
	n.same("events", len(n.events(client.EventFilter{})), 0)
	n.same("deliveries", len(n.deliveries(client.DeliveryFilter{})), 0)
	n.Call("GET", "/v1/tenants/acme/events/order-1", "").Want(http.StatusNotFound)
	n.Call("GET", "/v1/tenants/acme/feed?cursor="+cursor, "").Want(http.StatusGone)
	n.Call("GET", "/v1/tenants/globex/events/"+pending, "").Want(http.StatusOK)
	n.Publish("acme", "a", "4", `"id":"order-1"`) // its id is free again
}

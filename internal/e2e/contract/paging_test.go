package contract

import (
	"fmt"
	"slices"
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

// Events that are accepted together share a position, which ids are made from.
func TestASearchByIDAmongEventsThatWereAcceptedTogether(t *testing.T) {
	service := start(t)
	var names, events []string
	for i := range 5 {
		a := service.neighbour(fmt.Sprint("tenant", i))
		a.subscribe(`"paused":true`)
		names, events = append(names, a.name), append(events, `{"tenant":"`+a.name+`","type":"a","data":1}`)
	}
	type found struct {
		Data []struct {
			Tenant string `json:"tenant"`
		} `json:"data"`
		NextCursor string `json:"next_cursor"`
	}
	// tenantsOf pages through a search, and returns the tenant on each page.
	tenantsOf := func(path string) (tenants []string) {
		t.Helper()
		for cursor := ""; len(tenants) <= len(names); {
			page := testkit.Decode[found](service.pombo.Call("GET", path+"&limit=1&cursor="+cursor, "").Want(200))
			same(t, "the size of a page of "+path, len(page.Data), 1)
			if tenants, cursor = append(tenants, page.Data[0].Tenant), page.NextCursor; cursor == "" {
				break
			}
		}
		slices.Sort(tenants)
		return tenants
	}
	ids := idsIn(service.pombo.Call("POST", "/v1/events", batchOf(events...)).Want(202))
	holders := map[string][]string{}
	for i, id := range ids {
		delivery := service.pombo.AwaitStatus(names[i], id, client.Pending).ID
		holders[delivery] = append(holders[delivery], names[i])
	}
	for id, want := range holders {
		same(t, "the tenants with a delivery's id", tenantsOf("/v1/deliveries?id="+id), want)
	}
	for i, id := range ids {
		same(t, "the event's tenants", tenantsOf("/v1/events?id="+id), names[i:i+1])
		same(t, "its delivery's tenants", tenantsOf("/v1/deliveries?id="+id), names[i:i+1])
	}
}

func TestDeliveriesByTypeOfASubscriptionWhoseIDWasReused(t *testing.T) {
	acme := start(t)
	acme.subscribe()
	acme.subscribe(`"id":"reused"`)
	acme.publish()
	acme.awaitIdle()
	acme.manage("DELETE", "", "").Want(204)
	acme.publishMany(5)
	acme.subscribe(`"id":"reused"`)
	same(t, "the deliveries", len(idsIn(acme.call("GET", "/deliveries?subscription_id=reused&event_type=invoice.paid&limit=1", "").Want(200))), 1)
}

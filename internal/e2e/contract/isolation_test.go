package contract

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

func TestATokenSeesAScheduledEventOnlyOnceItIsDue(t *testing.T) {
	acme := start(t)
	acme.subscribe()
	customer := acme.as(acme.token())
	customer.sub = acme.sub
	id := acme.publish(`"tags":["a"]`, `"deliver_at":`+quoted(time.Now().Add(time.Hour)))
	d := acme.await(id, client.Pending)
	for _, path := range []string{"/events", "/events?tag=a", "/feed", "/deliveries", "/deliveries?tag=a", "/deliveries?event_id=" + id} {
		wantNone(t, path, customer.call("GET", path, "").Want(200).Body, id, d.ID)
	}
	for _, route := range []string{"GET /events/" + id, "GET /deliveries/" + d.ID, "POST /deliveries/" + d.ID + "/replay", "POST /deliveries/" + d.ID + "/cancel"} {
		method, path, _ := strings.Cut(route, " ")
		customer.call(method, path, "").Want(404)
	}
	customer.manage("POST", "/preview", `{"event_id":"`+id+`"}`).Want(404)
	same(t, "the delivery", acme.await(id, client.Pending).Reason, "scheduled")

	soon := acme.publish(`"deliver_at":` + quoted(time.Now().Add(50*time.Millisecond)))
	acme.await(soon, client.Succeeded)
	customer.call("GET", "/events/"+soon, "").Want(200)
}

func TestAFilterThatFailsMakesADeliveryThatIsJudgedAgain(t *testing.T) {
	acme := start(t)
	acme.subscribe(`"filter":"data.amount * 1.2 > 100"`)
	publish := func(data string) string { return acme.pombo.Publish("acme", "paid", data) }
	acme.await(publish(`{"amount":200}`), client.Succeeded)
	acme.call("GET", "/deliveries?event_id="+publish(`{}`), "").Want(200, `"data":[]`)

	var failed []client.Delivery
	for _, amount := range []string{"200", "2", "300", "3"} {
		failed = append(failed, acme.awaitReason(publish(`{"amount":"`+amount+`"}`), "filter_failed"))
	}
	acme.call("POST", "/deliveries/"+failed[0].ID+"/replay", "").Want(409, "the filter still fails")
	acme.manage("GET", "", "").Want(200, `"filter_errors":5`, "last_filter_error")
	wantNone(t, "the subscription", acme.manage("PATCH", "", `{"filter":"int(data.amount) > 100"}`).Want(200).Body, "last_filter_error")

	acme.call("POST", "/deliveries/"+failed[0].ID+"/replay", "").Want(202)
	acme.call("POST", "/deliveries/"+failed[1].ID+"/replay", "").Want(202)
	acme.await(failed[0].EventID, client.Succeeded)
	acme.replayRange(`{"since":` + longAgo + `,"only":"failed"}`)
	acme.await(failed[2].EventID, client.Succeeded)
	acme.awaitReason(failed[1].EventID, "not_wanted")
	acme.awaitReason(failed[3].EventID, "not_wanted")
}

func TestAFilterErrorDoesNotOutlastItsEvent(t *testing.T) {
	acme := start(t, "--retention", "1s")
	acme.subscribe(`"filter":"data.missing"`)
	acme.publish()
	testkit.Eventually(t, "the error to be forgotten", func() bool {
		health := acme.subscription().Health
		return health.FilterErrors == 1 && health.LastFilterError == ""
	})
}

func TestStalledUploadsKeepNoOtherWaiting(t *testing.T) {
	for _, stalled := range []struct{ count, size int }{{6, 16 << 20}, {100, 1 << 20}} {
		t.Run(fmt.Sprint(stalled), func(t *testing.T) {
			acme := start(t)
			for range stalled.count {
				conn := testkit.Must(net.Dial("tcp", strings.TrimPrefix(acme.pombo.App.URL, "http://")))(t)
				defer conn.Close()
				fmt.Fprintf(conn, "POST /v1/tenants/slow/events/batch HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\nExpect: 100-continue\r\n\r\n",
					testkit.AdminKey, stalled.size)
				testkit.Must(io.ReadFull(conn, make([]byte, len("HTTP/1.1 100"))))(t) // so it has its room
			}
			for _, size := range []int{200_000, 1_000_000} {
				acme.pombo.Publish("acme", "a", `"`+strings.Repeat("x", size)+`"`)
			}
		})
	}
}

func TestErasedDataLeavesTheDisk(t *testing.T) {
	dir := t.TempDir()
	acme := start(t, "--database", filepath.Join(dir, "pombo.db"))
	isOnDisk := func(text string) (found bool) {
		for _, file := range testkit.Must(os.ReadDir(dir))(t) {
			found = found || bytes.Contains(testkit.Must(os.ReadFile(filepath.Join(dir, file.Name())))(t), []byte(text))
		}
		return found
	}
	acme.subscribe(`"description":"Zq9-description"`)
	acme.call("PUT", "", `{"name":"Zq9-name","emails":["Zq9-address@example.com"]}`).Want(200)
	id := acme.pombo.Publish("acme", "a", `"Xk7-data"`, `"tags":["Xk7-tag"]`, `"ordering_key":"Xk7-key"`)
	acme.pombo.Publish("acme", "a", `"Zq9-data"`)
	acme.awaitIdle()
	for _, c := range []struct{ path, mark string }{{"/events/" + id, "Xk7-"}, {"", "Zq9-"}} {
		same(t, "on disk before", isOnDisk(c.mark+"data"), true)
		acme.call("DELETE", c.path, "")
		testkit.Eventually(t, c.mark+" to leave the disk", func() bool { return !isOnDisk(c.mark) })
	}
}

package app_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

const publishHead = "POST /v1/tenants/acme/events HTTP/1.1\r\nHost: pombo\r\nAuthorization: Bearer " + testkit.AdminKey + "\r\n"

// begin sends the start of a request, and no more.
func begin(t *testing.T, node *testkit.Service, start string) *bufio.Reader {
	conn := testkit.Must(net.Dial("tcp", strings.TrimPrefix(node.URL, "http://")))(t)
	t.Cleanup(func() { conn.Close() })
	_ = conn.SetDeadline(time.Now().Add(testkit.Patience))
	testkit.Must(io.WriteString(conn, start))(t)
	return bufio.NewReader(conn)
}

func wantStatus(t *testing.T, conn *bufio.Reader, status int) {
	t.Helper()
	if line, err := conn.ReadString('\n'); !strings.HasPrefix(line, fmt.Sprint("HTTP/1.1 ", status)) {
		t.Errorf("got %q, %v; want %d", line, err, status)
	}
}

func TestSlowAndOversizedRequestsAreRefusedAndHoldUpNoOne(t *testing.T) {
	t.Parallel()
	node := testkit.Start(t, "--in-memory", "--max-event-bytes", "1KiB")
	slowHead := begin(t, node, publishHead)
	slowBody := begin(t, node, publishHead+"Content-Length: 100\r\n\r\n{")

	wantStatus(t, begin(t, node, publishHead+"Content-Length: 1000000000\r\n\r\n"), http.StatusRequestEntityTooLarge)
	wantStatus(t, begin(t, node, publishHead+"Transfer-Encoding: chunked\r\n\r\nFFFFF\r\n"+strings.Repeat(" ", 20<<10)), http.StatusRequestEntityTooLarge)
	wantStatus(t, begin(t, node, publishHead+"Padding: "+strings.Repeat("x", 40<<10)), http.StatusRequestHeaderFieldsTooLarge)
	node.Publish("other", "note", "1")

	if _, err := io.ReadAll(slowHead); err != nil {
		t.Errorf("a connection that stalls in its headers was not closed: %v", err)
	}
	wantStatus(t, slowBody, http.StatusRequestTimeout)
	node.Call("GET", "/v1/tenants/acme/events", "").Want(http.StatusOK, `"data":[]`)
}

func TestATenantsTokensShareARateLimit(t *testing.T) {
	t.Parallel()
	node := testkit.Start(t, "--in-memory", "--token-rate", "0.01")
	holder := func(tenant string) *testkit.Service {
		return node.As(testkit.Decode[client.Token](node.Call("POST", "/v1/tenants/"+tenant+"/tokens", "").Want(http.StatusCreated)).Token)
	}
	const burst = 20
	for range burst {
		holder("acme").Call("GET", "/v1/tenants/acme/events", "").Want(http.StatusOK)
	}
	wantRetryAfter(t, holder("acme").Call("GET", "/v1/tenants/acme/events", "").Want(http.StatusTooManyRequests, "slow down"))
	node.Call("GET", "/v1/tenants/acme/events", "").Want(http.StatusOK)

	receiver := testkit.NewReceiver(t)
	test := "/v1/tenants/other/subscriptions/" + node.Subscribe("other", receiver.URL).ID + "/test"
	holder("other").Call("POST", test, "").Want(http.StatusOK)
	holder("other").Call("POST", test, "").Want(http.StatusTooManyRequests)
	if got := len(receiver.Requests()); got != 1 {
		t.Errorf("the receiver got %d tests, want 1", got)
	}
}

// Attempts that began while requests drain would add their time to the stop's.
func TestAStoppingNodeClaimsNothingWhileItsRequestsFinish(t *testing.T) {
	f, receiver := newFleet(t), testkit.NewReceiver(t)
	api, leaving := f.start("--role", "api"), f.start()
	api.Subscribe("acme", receiver.URL)
	var stopping sync.WaitGroup
	t.Cleanup(stopping.Wait)
	wantStatus(t, begin(t, leaving, publishHead+"Expect: 100-continue\r\nContent-Length: 100\r\n\r\n"), http.StatusContinue)
	stopping.Go(leaving.App.Close)
	testkit.Eventually(t, "the node to stop listening", func() bool { return leaving.Ready(t.Context()) != nil })

	event := api.Publish("acme", "note", "1")
	f.start("--role", "worker")
	api.AwaitStatus("acme", event, client.Succeeded)
	if strings.Contains(leaving.Log(), event) {
		t.Error("the node made an attempt after it was told to stop")
	}
}

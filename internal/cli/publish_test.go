package cli_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

const awkwardData = `{"z":1, "a":1.10,"n":9007199254740993,"s":"🕊 <&> \u0000"}`

// numbered returns events whose data are the numbers from 1.
func numbered(count int) (lines []string) {
	for n := range count {
		lines = append(lines, fmt.Sprintf(`{"type":"a","data":%d}`, n+1))
	}
	return lines
}

func linesFile(t *testing.T, lines []string) string { return fileWith(t, strings.Join(lines, "\n")) }

// wantNumbers checks that acme has the numbers from 1 to count, once each and in order.
func wantNumbers(t *testing.T, service *testkit.Service, count int) {
	t.Helper()
	events := testkit.Must(client.Collect(service.Tenant("acme").Events(t.Context(), client.EventFilter{PageSize: 250})))(t)
	slices.Reverse(events)
	for i, event := range events {
		if string(event.Data) != fmt.Sprint(i+1) {
			t.Fatalf("event %d holds %s", i+1, event.Data)
		}
	}
	if len(events) != count {
		t.Fatalf("got %d events, want %d", len(events), count)
	}
}

// advice returns the flags that an error says to go on with.
func advice(t *testing.T, message string) []string {
	t.Helper()
	flags := regexp.MustCompile(`add (--skip .*)`).FindStringSubmatch(message)
	if flags == nil {
		t.Fatalf("no way to go on in %q", message)
	}
	return strings.Fields(flags[1])
}

func TestPublishKeepsTheBytesOfData(t *testing.T) {
	t.Parallel()
	sh, service := acmeShell(t)
	receiver := testkit.NewReceiver(t)
	service.Subscribe("acme", receiver.URL, `"body":"raw"`)

	holds(t, sh.ok("publish", fileWith(t, "\ufeff{\r\n \"id\": \"e1\", \"type\": \"a\",\r\n \"data\": "+awkwardData+"\r\n}\r\n")), "Published event e1, with 1 delivery.")
	holds(t, sh.reading("["+awkwardData+",\n"+awkwardData+"]").ok("publish", "--type", "a", "-"), "Published 2 events, with 2 deliveries.")
	for _, request := range receiver.Await(3) {
		if request.Body != awkwardData {
			t.Errorf("got %s", request.Body)
		}
	}
	if got := sh.ok("events", "get", "e1", "--data"); got != awkwardData {
		t.Errorf("got %s", got)
	}
	holds(t, sh.ok("events", "get", "e1", "--json"), `"a":1.10,"n":9007199254740993,"s":"🕊 <&> \u0000"`)
}

func TestPublishSaysHowFarItGotAndHowToGoOn(t *testing.T) {
	t.Parallel()
	for cause, bad := range map[string]string{"not JSON": `{"type":"a","data":}`, `type: "a b" is not allowed`: `{"type":"a b","data":1}`} {
		sh, service := acmeShell(t)
		lines := numbered(1300)
		message := sh.fails("publish", linesFile(t, slices.Concat([]string{""}, lines[:1199], []string{bad}, lines[1200:])))
		holds(t, message, "line 1201: "+cause, "published 1000 events, up to the one on line 1001, and none after")
		wantNumbers(t, service, 1000)

		holds(t, sh.with(advice(t, message)...).ok("publish", linesFile(t, lines)), "Published 300 events")
		wantNumbers(t, service, 1300)
	}
}

func TestASmallFileGoesInWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	sh, service := acmeShell(t)
	for last, want := range map[string]string{
		`{"type":"a"`: "line 3: not JSON",
		`{"type":"a","data":"` + strings.Repeat("x", 1<<20) + `"}`:                 "line 3: data: has 1048578 bytes",
		`{"id":"x","type":"a","data":1}` + "\n" + `{"id":"x","type":"a","data":2}`: "line 4: id: x",
	} {
		holds(t, sh.fails("publish", linesFile(t, append(numbered(2), last))), want, "nothing was published")
	}
	holds(t, sh.fails("publish", fileWith(t, "\r\n")), "holds no events")
	holds(t, sh.fails("publish", t.TempDir()+"/absent"), "no such file")
	wantNumbers(t, service, 0)
}

func TestPublishRepeatsNothingAfterALostAnswer(t *testing.T) {
	t.Parallel()
	sh, service := acmeShell(t)
	var calls atomic.Int32
	proxy := httputil.NewSingleHostReverseProxy(testkit.Must(url.Parse(service.URL))(t))
	proxy.ModifyResponse = func(resp *http.Response) error {
		if calls.Add(1) > 1 {
			resp.StatusCode = http.StatusGatewayTimeout
			resp.Header.Set("Retry-After", "3600")
		}
		return nil
	}
	gateway := httptest.NewServer(proxy)
	defer gateway.Close()

	file := linesFile(t, numbered(1200))
	message := shellAt(t, gateway.URL, testkit.AdminKey).fails("publish", "--tenant", "acme", file)
	holds(t, message, "published 1000 events", "the next 200 events may or may not be stored")
	sh.with(advice(t, message)...).ok("publish", file)
	wantNumbers(t, service, 1200)
}

func TestPublishSplitsABatchThatMakesTooManyDeliveries(t *testing.T) {
	t.Parallel()
	sh, service := acmeShell(t)
	for range 11 {
		service.Subscribe("acme", testkit.NewReceiver(t).URL, `"paused":true`)
	}
	got := decode[struct{ Published, Deliveries int }](sh, "publish", linesFile(t, numbered(950)))
	if got.Published != 950 || got.Deliveries != 950*11 {
		t.Errorf("got %+v", got)
	}
	wantNumbers(t, service, 950)
}

func TestPublishSendsAStreamAsItComesUntilInterrupted(t *testing.T) {
	t.Parallel()
	sh, service := acmeShell(t)
	receiver := testkit.NewReceiver(t)
	service.Subscribe("acme", receiver.URL)
	reader, writer := io.Pipe()
	defer writer.Close()
	sh.stdin = reader

	publish := sh.start("publish", "-")
	for i, line := range numbered(2) {
		fmt.Fprintln(writer, line)
		receiver.Await(i + 1)
	}
	publish.interrupt()
	if status := publish.wait(); status != 1 {
		t.Errorf("exited %d", status)
	}
	holds(t, publish.err.String(), "standard input: interrupted; published 2 events, up to the one on line 2")
}

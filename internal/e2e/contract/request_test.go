package contract

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	stripe "github.com/stripe/stripe-go/v87/webhook"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

// verify checks a request with the libraries that receivers use, not with ours.
func verify(request testkit.Request, secret, standardSecret string) error {
	standard, err := standardwebhooks.NewWebhook(standardSecret)
	if err != nil {
		return err
	}
	body := []byte(request.Body)
	return errors.Join(stripe.ValidatePayload(body, request.Header.Get("X-Signature"), secret), standard.Verify(body, request.Header))
}

func (a *tenant) wantSigned(request testkit.Request, data string) {
	a.t.Helper()
	if !strings.HasSuffix(request.Body, `,"data":`+data+`}`) {
		a.t.Fatalf("got %.500s, want the data %.500s", request.Body, data)
	}
	if err := verify(request, a.sub.Secret, a.sub.StandardSecret); err != nil {
		a.t.Fatal(err)
	}
}

func TestWhatAReceiverGets(t *testing.T) {
	acme := start(t)
	acme.subscribe()
	before := time.Now()
	id := acme.publish()
	request := acme.endpoint.Await(1)[0]
	acme.wantSigned(request, `{"amount":1}`)

	same(t, "the method", request.Method, "POST")
	shapes := map[string]string{
		"Accept": `\*/\*`, "Content-Length": `\d+`, "Content-Type": `application/json`, "User-Agent": `pombo/\S+`, "X-Attempt": `1`, "X-Timestamp": `\d{10}`,
		"X-Signature": `t=` + request.Header.Get("X-Timestamp") + `,v1=[0-9a-f]{64}`, "Webhook-Signature": `v1,\S{43}=`,
		"Webhook-Id": `evt_[0-9A-Z]{26}`, "Webhook-Timestamp": request.Header.Get("X-Timestamp"),
	}
	same(t, "the headers", slices.Sorted(maps.Keys(request.Header)), slices.Sorted(maps.Keys(shapes)))
	for name, shape := range shapes {
		if value := request.Header.Get(name); !regexp.MustCompile("^" + shape + "$").MatchString(value) {
			t.Errorf("%s: got %q, want %s", name, value, shape)
		}
	}

	event := testkit.Must(acme.api().Event(t.Context(), id))(t)
	between(t, "accepted_at", event.AcceptedAt, before, request.At)
	same(t, "the body", request.Body, fmt.Sprintf(`{"id":%q,"tenant":"acme","type":"invoice.paid","timestamp":%q,"data":{"amount":1}}`,
		id, event.AcceptedAt.Format("2006-01-02T15:04:05.000000Z")))
}

func TestDataIsThePublishersBytesEverywhere(t *testing.T) {
	service := start(t, "--retry-schedule", "10ms")
	for name, data := range map[string]string{
		"numbers and spacing": `{"z":1, "a":1.10,"n":9007199254740993,"e":1E400}`,
		"awkward text":        "{\"s\":\"😀\u2028<&>\\u0000\\/\"}",
		"half a surrogate":    `"\ud83d"`,
		"a repeated name":     `{"a":1,"a":2}`,
		"pretty-printed":      "{\r\n\t\"a\": [ 1,\r\n 2 ]\r\n}",
		"an array":            `[1, "two"]`, "a string": `"text"`, "null": `null`,
		"128 levels": strings.Repeat("[", 128) + strings.Repeat("]", 128),
		"1 MiB":      `"` + strings.Repeat("x", 1<<20-2) + `"`,
	} {
		service.run(name, func(t *testing.T, a *tenant) {
			a.endpoint.Answer(500, 200)
			a.subscribe()
			id := a.pombo.Publish(a.name, "thing", data)
			a.call("POST", "/deliveries/"+a.await(id, client.Succeeded).ID+"/replay", "").Want(202)
			requests := a.endpoint.Await(3)
			for i, request := range requests {
				a.wantSigned(request, data)
				same(t, "the body", request.Body, requests[0].Body)
				same(t, "X-Attempt", request.Header.Get("X-Attempt"), fmt.Sprint(i+1))
			}
			a.call("GET", "/feed", "").Want(200, requests[0].Body)
			a.call("GET", "/events/"+id, "").Want(200, `"data":`+data+`}`)
			a.call("GET", "/events", "").Want(200, `"data":`+data+`}`)
		})
	}
}

func TestGitHubsPayloadsArriveByteForByte(t *testing.T) {
	examples, err := os.ReadFile("testdata/octokit/node_modules/@octokit/webhooks-examples/api.github.com/index.json")
	if err != nil {
		testservers.Missing(t, "@octokit/webhooks-examples (npm ci in internal/e2e/contract/testdata/octokit)")
	}
	acme := start(t)
	var hooks []struct {
		Name     string
		Examples []json.RawMessage
	}
	if err := json.Unmarshal(examples, &hooks); err != nil {
		t.Fatal(err)
	}
	acme.subscribe()
	published := map[string]string{}
	for _, hook := range hooks {
		for _, data := range hook.Examples {
			published[acme.pombo.Publish("acme", hook.Name, string(data))] = string(data)
		}
	}
	acme.awaitIdle()
	requests := acme.endpoint.Requests()
	if len(requests) != len(published) || len(requests) < 300 {
		t.Fatalf("got %d requests for %d events", len(requests), len(published))
	}
	for _, request := range requests {
		acme.wantSigned(request, published[request.EventID])
		delete(published, request.EventID)
	}
}

func TestThePathAndQueryAreRequestedAsGiven(t *testing.T) {
	service := start(t)
	for _, target := range []string{"/a//b/../c/", "/a%2Fb%7e?z=1&a=%2f+b&a", "/a|b[0]?q={x}", "//a%2f", "/?", "/Hook;v=1?token=a=="} {
		service.run(target, func(t *testing.T, a *tenant) {
			same(t, "the url", a.pombo.Subscribe(a.name, a.endpoint.URL+target).URL, a.endpoint.URL+target)
			a.publish()
			same(t, "the target", a.endpoint.Await(1)[0].RequestURI, target)
		})
	}
}

func TestARawBodyIsTheDataAlone(t *testing.T) {
	acme := start(t)
	sub := acme.subscribe(`"body":"raw"`)
	id := acme.publish()
	request := acme.endpoint.Await(1)[0]
	same(t, "the request", []string{request.EventID, request.Body}, []string{id, `{"amount":1}`})
	same(t, "verifying", verify(request, sub.Secret, sub.StandardSecret), nil)
}

func TestHeadersAreSentAndNeverShown(t *testing.T) {
	acme := start(t)
	acme.subscribe(`"headers":{"authorization":" Basic c2VzYW1l "}`)
	acme.await(acme.publish(), client.Succeeded)
	same(t, "the header", acme.endpoint.Requests()[0].Header.Get("Authorization"), "Basic c2VzYW1l")
	for _, shown := range []testkit.Response{acme.manage("GET", "", ""), acme.manage("PATCH", "", `{}`), acme.call("GET", "/subscriptions", "")} {
		wantNone(t, "the answer", shown.Want(200, `"header_names":["authorization"]`).Body, "c2VzYW1l", acme.sub.Secret)
	}

	elsewhere := testkit.NewReceiver(t)
	acme.manage("PATCH", "", `{"url":"`+acme.endpoint.URL+`/v2"}`).Want(200, "authorization")
	acme.manage("PATCH", "", `{"url":"`+elsewhere.URL+`"}`).Want(422, "headers: must be given again")
	acme.manage("PATCH", "", `{"url":"`+elsewhere.URL+`","headers":{}}`).Want(200)
	acme.publish()
	same(t, "the header elsewhere", elsewhere.Await(1)[0].Header.Get("Authorization"), "")
}

func TestTheOperatorsBranding(t *testing.T) {
	acme := start(t, "--signature-header", "shop-signature", "--user-agent", "Shop/2")
	sub := acme.subscribe()
	acme.publish()
	request := acme.endpoint.Await(1)[0]
	same(t, "the headers", []string{request.UserAgent(), request.Header.Get("X-Signature")}, []string{"Shop/2", ""})
	same(t, "verifying", stripe.ValidatePayload([]byte(request.Body), request.Header.Get("Shop-Signature"), sub.Secret), nil)
	acme.manage("PATCH", "", `{"headers":{"SHOP-SIGNATURE":"x"}}`).Want(422, "Shop-Signature is set by the signing profile pombo")
}

func wantNone(t *testing.T, what, text string, secrets ...string) {
	t.Helper()
	for _, secret := range secrets {
		if strings.Contains(text, secret) {
			t.Errorf("%s holds %q", what, secret)
		}
	}
}

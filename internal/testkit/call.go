package testkit

import (
	"encoding/json/v2"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/pombo/pombo/client"
)

// Response is the API's answer to a raw request.
type Response struct {
	Status int
	Header http.Header
	Body   string

	t       testing.TB
	request string
}

// Call makes a request exactly as given. headers are names and values in turn.
func (s *Service) Call(method, path, body string, headers ...string) Response {
	s.t.Helper()
	request := Must(http.NewRequestWithContext(s.t.Context(), method, s.URL+path, strings.NewReader(body)))(s.t)
	if s.key != "" {
		request.Header.Set("Authorization", "Bearer "+s.key)
	}
	for ; len(headers) > 0; headers = headers[2:] {
		request.Header.Set(headers[0], headers[1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	return Response{response.StatusCode, response.Header, string(Must(io.ReadAll(response.Body))(s.t)), s.t, method + " " + path}
}

// Want ends the test unless the response has the status and holds each of texts.
func (r Response) Want(status int, texts ...string) Response {
	r.t.Helper()
	if r.Status != status {
		r.t.Fatalf("%.200s: got %d %.500s, want %d", r.request, r.Status, r.Body, status)
	}
	for _, text := range texts {
		if !strings.Contains(r.Body, text) {
			r.t.Fatalf("%.200s: got %.500s, want it to hold %.200s", r.request, r.Body, text)
		}
	}
	return r
}

// Decode returns the response's body as a T.
func Decode[T any](r Response) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.Body), &value); err != nil {
		r.t.Fatalf("%s: %v in %.500s", r.request, err, r.Body)
	}
	return value
}

// Subscribe subscribes a tenant to url. settings are more members, as in `"ordered":true`.
func (s *Service) Subscribe(tenant, url string, settings ...string) client.Subscription {
	s.t.Helper()
	members := append([]string{`"url":` + string(Must(json.Marshal(url))(s.t))}, settings...)
	return Decode[client.Subscription](s.Call("POST", "/v1/tenants/"+tenant+"/subscriptions", "{"+strings.Join(members, ",")+"}").Want(http.StatusCreated))
}

// Publish publishes data, and returns the event's id. more are members, as in `"ordering_key":"a"`.
func (s *Service) Publish(tenant, eventType, data string, more ...string) string {
	s.t.Helper()
	members := append([]string{`"type":"` + eventType + `"`, `"data":` + data}, more...)
	return Decode[client.Receipt](s.Call("POST", "/v1/tenants/"+tenant+"/events", "{"+strings.Join(members, ",")+"}").Want(http.StatusAccepted)).ID
}

// AwaitDelivery waits until fact holds of the one delivery of an event, and
// returns it with its attempts.
func (s *Service) AwaitDelivery(tenant, eventID string, fact func(client.Delivery) bool) client.Delivery {
	s.t.Helper()
	all := Must(client.Collect(s.Tenant(tenant).Deliveries(s.t.Context(), client.DeliveryFilter{EventID: eventID})))(s.t)
	if len(all) != 1 {
		s.t.Fatalf("event %s has %d deliveries, want 1", eventID, len(all))
	}
	last, met := all[0], false
	defer func() {
		if !met {
			s.t.Logf("the delivery was last %+v", last)
		}
	}()
	Eventually(s.t, "the delivery of "+eventID, func() bool {
		last = Must(s.Tenant(tenant).Delivery(s.t.Context(), last.ID))(s.t)
		met = fact(last)
		return met
	})
	return last
}

// AwaitStatus waits until the one delivery of an event has a status.
func (s *Service) AwaitStatus(tenant, eventID string, status client.DeliveryStatus) client.Delivery {
	s.t.Helper()
	return s.AwaitDelivery(tenant, eventID, func(d client.Delivery) bool { return d.Status == status })
}

// AwaitIdle waits until a tenant has no pending delivery.
func (s *Service) AwaitIdle(tenant string) {
	s.t.Helper()
	AwaitNoneLeft(s.t, "the deliveries of "+tenant+" to finish", func() int {
		summary, err := s.Tenant(tenant).Summary(s.t.Context())
		if err != nil {
			return -1
		}
		return summary.Pending
	})
}

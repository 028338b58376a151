package faults

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/testkit"
)

const (
	longestBacklog = 3000 // of a stream; its publisher waits beyond that
	largestBatch   = 250
	publishEvery   = 100 * time.Millisecond
)

var publisher = &http.Client{Timeout: 3 * time.Second, Transport: &http.Transport{MaxIdleConnsPerHost: streams}}

// publish feeds a stream, one batch at a time, until ctx ends.
func (r *run) publish(ctx context.Context, s *stream) {
	var first, count int
	last := time.Now()
	for tick := time.Tick(publishEvery); ctx.Err() == nil; <-tick {
		if r.ledger.backlog(s) > longestBacklog {
			continue
		}
		if count == 0 {
			owed := int(time.Since(last).Seconds() * float64(*rate) / streams) // so a slow machine gets larger batches
			count, last = min(1+rand.N(1+2*owed), largestBatch), time.Now()
			first = r.ledger.reserve(s, count)
		}
		var accepted bool
		if s.byOutbox {
			accepted = r.insert(s.tenant, first, count)
		} else {
			accepted = r.post(s.tenant, s.batch(first, count))
		}
		if accepted {
			r.ledger.accept(s, first, count)
		}
		if accepted || !s.named { // a repeat with no ids would be new events
			count = 0
		}
	}
}

func (s *stream) batch(first, count int) string {
	events := make([]string, count)
	for i := range events {
		number, id := first+i, ""
		if s.named {
			id = fmt.Sprintf(`"id":"e%d",`, number)
		}
		events[i] = fmt.Sprintf(`{%s"type":"count","ordering_key":"%d","tags":["n:%d"],"data":%[3]d}`, id, number%orderingKeys, number)
	}
	return `{"events":[` + strings.Join(events, ",") + `]}`
}

// post sends a batch to any node that serves the API, and reports whether it was accepted.
func (r *run) post(tenant, batch string) bool {
	var service *testkit.Service
	for _, i := range rand.Perm(len(r.nodes)) {
		if n := r.nodes[i]; service == nil && n.role != "worker" {
			service = n.service.Load()
		}
	}
	if service == nil {
		return false
	}
	request, _ := http.NewRequest(http.MethodPost, service.URL+"/v1/tenants/"+tenant+"/events/batch", strings.NewReader(batch))
	request.Header.Set("Authorization", "Bearer "+testkit.AdminKey)
	response, err := publisher.Do(request)
	if err != nil {
		return false
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	accepted := response.StatusCode == http.StatusAccepted || response.StatusCode == http.StatusOK
	if response.StatusCode == http.StatusServiceUnavailable {
		r.refusals.Add(1)
	}
	if !accepted && (response.StatusCode != http.StatusServiceUnavailable || response.Header.Get("Retry-After") == "") {
		r.t.Errorf("a publish got %d %s, want 202, 200, or 503 with Retry-After", response.StatusCode, body)
	}
	return accepted
}

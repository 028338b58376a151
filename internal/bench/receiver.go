package bench

import (
	"context"
	"crypto/tls"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

const hangingPath = "/hang/"

// A receiver serves every endpoint of a run, and notes when each delivery first arrives.
type receiver struct {
	workload workload
	url      string
	server   *http.Server
	receipts []receipt // by event, then subscription

	arrived, retries, duplicates, misrouted, failedReplies, unnumbered atomic.Int64
}

type receipt struct {
	firstArrival atomic.Pointer[time.Time]
	acknowledged atomic.Bool
}

// An arrival is the first attempt of one delivery.
type arrival struct {
	event, subscription int
	at                  time.Time
}

func startReceiver(w workload) (*receiver, error) {
	listener, err := net.Listen("tcp", anyLoopbackPort)
	if err != nil {
		return nil, err
	}
	scheme := "http://"
	if w.CertDir != "" {
		certificate, err := loadCertificate(w.CertDir)
		if err != nil {
			listener.Close()
			return nil, err
		}
		// No HTTP/2 is offered, so that every sender speaks the same protocol.
		scheme, listener = "https://", tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{certificate}})
	}
	r := &receiver{
		workload: w,
		url:      scheme + listener.Addr().String(),
		receipts: make([]receipt, w.Events*w.Subscriptions),
	}
	r.server = &http.Server{Handler: r}
	go r.server.Serve(listener) //nolint:errcheck // If it stops early, the deliveries show as missing.
	return r, nil
}

func (r *receiver) close() {
	r.server.Close()
}

func (r *receiver) endpointURL(tenant, shard, subscription int) string {
	return fmt.Sprintf("%s/ok/%d/%d", r.url, tenant, shard*r.workload.Subscriptions+subscription)
}

func (r *receiver) hangingURL(tenant int) string {
	return r.url + hangingPath + strconv.Itoa(tenant)
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	body, err := readBody(req)
	now := time.Now()
	event, found := eventNumberIn(body)
	if err != nil || !found {
		r.unnumbered.Add(1) // An event of --stored, a request that was cut off, or a check that the endpoint is up.
		return
	}
	if strings.HasPrefix(req.URL.Path, hangingPath) {
		<-req.Context().Done()
		return
	}
	fail := rand.Float64() < r.workload.Fail
	if fail {
		r.failedReplies.Add(1)
		w.WriteHeader(http.StatusInternalServerError)
	}
	r.record(r.receiptFor(event, req.URL.Path), now, !fail)
	time.Sleep(r.workload.Delay)
}

// receiptFor is nil if the endpoint did not subscribe to the event.
func (r *receiver) receiptFor(event int, endpointPath string) *receipt {
	w := r.workload
	endpoint, err := strconv.Atoi(path.Base(endpointPath))
	if err != nil || min(event, endpoint) < 0 || event >= w.Events || endpoint/w.Subscriptions != w.shardOf(event) {
		return nil
	}
	return &r.receipts[event*w.Subscriptions+endpoint%w.Subscriptions]
}

func (r *receiver) record(receipt *receipt, at time.Time, acknowledge bool) {
	switch {
	case receipt == nil:
		r.misrouted.Add(1)
	case !receipt.acknowledged.CompareAndSwap(false, acknowledge):
		r.duplicates.Add(1)
	case receipt.firstArrival.CompareAndSwap(nil, &at):
		r.arrived.Add(1)
	default:
		r.retries.Add(1)
	}
}

// await returns once one of the receiver's counts has reached want, or ctx ends.
func await(ctx context.Context, count *atomic.Int64, want int) {
	for int(count.Load()) < want && ctx.Err() == nil {
		sleep(ctx, 5*time.Millisecond)
	}
}

// arrivals lists the deliveries that have arrived, by event.
func (r *receiver) arrivals() []arrival {
	var arrivals []arrival
	subscriptions := r.workload.Subscriptions
	for i := range r.receipts {
		if at := r.receipts[i].firstArrival.Load(); at != nil {
			arrivals = append(arrivals, arrival{event: i / subscriptions, subscription: i % subscriptions, at: *at})
		}
	}
	return arrivals
}

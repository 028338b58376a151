package faults

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

func onLinux(faults ...fault) []fault {
	if runtime.GOOS != "linux" {
		return nil
	}
	return faults
}

// worker picks a node that delivers.
func (r *run) worker() *node {
	workers := slices.DeleteFunc(slices.Clone(r.nodes), func(n *node) bool { return n.role == "api" })
	return workers[r.random.IntN(len(workers))]
}

func (r *run) killNode() fault {
	return fault{"kill -9 of pombo", window, takeOver, func() {
		n := r.nodes[r.random.IntN(len(r.nodes))]
		n.kill()
		n.start()
	}}
}

// loseNode brings no new node until the others have taken over.
func (r *run) loseNode() fault {
	return fault{"a dead node", window, takeOver, func() {
		n := r.worker()
		n.kill()
		r.awaitTakenOver()
		n.start()
	}}
}

func (r *run) awaitTakenOver() {
	r.t.Helper()
	r.awaitNodes()
	r.awaitFlow()
}

func (r *run) restartOnlyNode() fault {
	return fault{"restart", none, whileItLasts, func() {
		r.nodes[0].stop()
		r.nodes[0].start()
	}}
}

func (r *run) freezeOnlyNode() fault {
	return fault{"SIGSTOP past the lease", window, whileItLasts, func() {
		defer r.nodes[0].freeze()()
		testkit.Eventually(r.t, "the lease to run out", func() bool {
			return r.count("pombo_leases WHERE expires > $1", r.stores.Store.Now()) == 0
		})
	}}
}

// rollingRestart replaces every node while each partition has an attempt that hangs.
func (r *run) rollingRestart() fault {
	return fault{"rolling restart", none, handOver, func() {
		hanging, answer := testkit.NewReceiver(r.t), make(chan struct{})
		hanging.Handle(func(_ http.ResponseWriter, request testkit.Request) {
			select {
			case <-answer:
			case <-request.Context().Done():
			}
		})
		partitions := testkit.Must(r.stores.Store.Survey(r.t.Context()))(r.t).Partitions
		for range partitions { // tenants that are made in a row go to the partitions in turn
			tenant := fmt.Sprint("hanging", r.random.Uint32())
			r.api().Subscribe(tenant, hanging.URL, `"timeout":"60s"`)
			r.api().Publish(tenant, "note", "1")
		}
		hanging.Await(partitions)

		var drained []*testservers.Process
		for _, n := range r.nodes {
			drained = append(drained, n.drain())
			r.awaitTakenOver()
			n.start()
		}
		r.awaitTakenOver()
		close(answer)
		for _, process := range drained {
			awaitExit(r.t, process)
		}
		r.awaitFinished()
		if got := len(hanging.Requests()); got != partitions {
			r.t.Errorf("%d deliveries that hung through a rolling restart made %d requests", partitions, got)
		}
	}}
}

var buildSkewed sync.Once

// skewClock restarts a node with a wrong wall clock, which it keeps until its next restart.
func (r *run) skewClock(skew time.Duration) fault {
	program := filepath.Join(testkit.Root(r.t), "pombo-skewed.test")
	return fault{fmt.Sprintf("a node's clock off by %v", skew), none, whileItLasts, func() {
		testservers.Require(r.t, "gcc")
		buildSkewed.Do(func() {
			command(r.t, "go", "build", "-buildvcs=false", "-ldflags=-checklinkname=0 -s", "-o", program, "./testdata/skewed")
		})
		pombo, n := exec.Command(program), r.worker()
		pombo.Env = append(os.Environ(), fmt.Sprint("SKEW_SECONDS=", skew.Seconds()))
		n.stop()
		n.startAs(pombo)
		date := testkit.Must(http.ParseTime(n.service.Load().Call("GET", "/healthz", "").Header.Get("Date")))(r.t)
		if got := time.Until(date).Round(time.Minute); got != skew {
			r.t.Fatalf("the node's clock is off by %v, want %v", got, skew)
		}
		r.awaitRenewed(store.LeaseTime)
	}}
}

// awaitRenewed waits until the leases have been renewed for so much longer.
func (r *run) awaitRenewed(longer time.Duration) {
	until := r.stores.Store.Now().Add(store.LeaseTime + longer)
	testkit.Eventually(r.t, "the leases to be renewed", func() bool { return r.count("pombo_leases WHERE expires < $1", until) == 0 })
}

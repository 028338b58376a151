package faults

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

func TestAnInterruptedLastAttemptIsMadeAgain(t *testing.T) {
	t.Parallel()
	flags := []string{"--data-dir", t.TempDir(), "--timeout", "60s"}
	node, receiver := testkit.StartBinary(t, flags...), testkit.NewReceiver(t)
	receiver.Handle(func(_ http.ResponseWriter, r testkit.Request) { <-r.Context().Done() })
	node.Subscribe("acme", receiver.URL, `"retry_schedule":[]`)
	id := node.Publish("acme", "note", "1")
	receiver.Await(1)
	node.Process.Kill() // and with it its Redis
	receiver.Answer(http.StatusOK)

	next := testkit.StartBinary(t, flags...)
	receiver.Await(2)
	if d := next.AwaitStatus("acme", id, client.Succeeded); d.AttemptCount != 1 {
		t.Errorf("%d attempts are on record, want 1", d.AttemptCount)
	}
}

func TestSIGTERMWaitsForAttemptsInFlight(t *testing.T) {
	t.Parallel()
	dir, answer := t.TempDir(), make(chan struct{})
	node, receiver := testkit.StartBinary(t, "--data-dir", dir), testkit.NewReceiver(t)
	receiver.Handle(func(_ http.ResponseWriter, r testkit.Request) {
		select {
		case <-answer:
		case <-r.Context().Done():
		}
	})
	node.Subscribe("acme", receiver.URL)
	const events = 50
	for range events {
		node.Publish("acme", "note", "1")
	}
	receiver.Await(1)
	signal(t, node.Process.Pid(), syscall.SIGTERM)
	testkit.Eventually(t, "the node to be stopping", func() bool { return strings.Contains(node.Log(), "stopping") })
	close(answer)
	if code := node.Process.Stop(0); code != 0 {
		t.Errorf("it exited with %d", code)
	}

	testkit.StartBinary(t, "--data-dir", dir).AwaitIdle("acme")
	if got := len(receiver.Requests()); got != events {
		t.Errorf("%d events made %d requests", events, got)
	}
}

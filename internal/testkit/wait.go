package testkit

import (
	"testing"
	"time"
)

// Patience is how long a test waits for a fact. It is generous, since a test
// that passes never waits it out.
const Patience = time.Minute

// Eventually waits until fact holds. what reads after "waiting for".
func Eventually(t testing.TB, what string, fact func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !fact(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
		time.Sleep(pause)
	}
}

// Must ends the test on an error: Must(f())(t) is f's value.
func Must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

package testkit

import (
	"fmt"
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

// AwaitNoneLeft waits for as long as what is left keeps shrinking, so a slow machine
// does not fail a test that has much to do. left is negative when it cannot tell.
func AwaitNoneLeft(t testing.TB, what string, left func() int) {
	t.Helper()
	for least := -1; least != 0; {
		Eventually(t, fmt.Sprintf("%s (%d left)", what, least), func() bool {
			now := left()
			shrunk := now >= 0 && (least < 0 || now < least)
			if shrunk {
				least = now
			}
			return shrunk
		})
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

package console

import "testing"

func TestATimeHasAUnitThatFitsIt(t *testing.T) {
	for given, want := range map[float64]string{0.032: "32 ms", 100: "100 s", 1000: "17 min", 100_000: "28 h"} {
		if got := seconds(given); got != want {
			t.Errorf("%g seconds are shown as %s, want %s", given, got, want)
		}
	}
}

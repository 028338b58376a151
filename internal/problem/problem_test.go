package problem

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
)

func TestACauseIsForTheLogOnly(t *testing.T) {
	cause := errors.New("password sesame")
	for err, want := range map[error]int{
		cause: http.StatusInternalServerError,
		fmt.Errorf("reading: %w", Unavailable("the store", cause)): http.StatusServiceUnavailable,
	} {
		if p := From(err); p.Status != want || strings.Contains(p.Detail, "sesame") || !errors.Is(p, cause) {
			t.Errorf("got %#v, want a %d that hides its cause", p, want)
		}
	}
}

func TestWithinLeavesASharedProblemAlone(t *testing.T) {
	shared := Invalid("type: is required")
	if got := Within("events[1].", shared); got.Error() != "events[1].type: is required" || shared.Error() != "type: is required" {
		t.Fatalf("got %q from %q", got, shared)
	}
}

package console

import (
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/pombo/pombo/delivery/history"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

// A verdict is a state in a word or two, and what to do about it. Tone is a CSS class.
type verdict struct{ Tone, Label, Advice string }

var whyDisabled = map[string]string{
	"gone":    "The endpoint answered 410 Gone.",
	"failing": "The endpoint failed for too long.",
	"paused":  "It was paused for longer than events are kept.",
}

func conditionOf(s subscriptions.View) verdict {
	switch {
	case s.Status == webhook.Disabled:
		return verdict{"bad", "Disabled", whyDisabled[s.DisabledReason] + " Nothing is sent. Mend the endpoint, then resume and replay what it missed."}
	case s.Status == webhook.Paused:
		return verdict{"idle", "Paused", "Deliveries wait until it is resumed."}
	case s.Health.Breaker != subscriptions.Closed:
		return verdict{"bad", "Failing", "The endpoint keeps failing, so deliveries are held while single ones probe it. A test shows its answer. Once it is mended, resume to send them now."}
	case s.Health.State == webhook.StateHeld:
		return verdict{"warn", "Held", "The endpoint asked for a break, or requests cannot be made just now. Waiting uses no attempts."}
	case s.Health.State == webhook.StateFailing:
		return verdict{"bad", "Failing", "The latest attempt failed."}
	case s.Health.State == webhook.StateNew:
		return verdict{Tone: "idle", Label: "No deliveries yet"}
	}
	return verdict{Tone: "good", Label: "Healthy"}
}

// replyOf judges an attempt's reply. successes are the statuses other
// than 2xx that the subscription counts as delivered.
func replyOf(a history.Attempt, successes []int) verdict {
	if a.StatusCode == nil {
		return verdict{"bad", "No answer", "Check that the host is reachable from the internet, has a valid certificate, and answers within the timeout."}
	}
	status := *a.StatusCode
	label := strings.TrimSpace(fmt.Sprint(status, " ", http.StatusText(status)))
	if status/100 == 2 || slices.Contains(successes, status) {
		return verdict{Tone: "good", Label: label}
	}
	return verdict{"bad", label, adviceOn(status)}
}

func adviceOn(status int) string {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return "The endpoint refused the request. Check that it has the current signing secret and verifies the raw body."
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return "Nothing takes a POST at this URL. Check its path."
	case http.StatusGone:
		return "The endpoint says that it is gone for good."
	case http.StatusRequestTimeout, http.StatusTooManyRequests:
		return "The endpoint is busy. A rate limit on the subscription would ease its load."
	}
	switch status / 100 {
	case 3:
		return "Redirects are never followed. Change the subscription's URL to the final address."
	case 4:
		return "The endpoint rejected the request. Its answer or its log should say why."
	}
	return "The endpoint, or a proxy in front of it, had an error. Look in its log at this time."
}

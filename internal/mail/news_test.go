package mail

import (
	"testing"

	"github.com/pombo/pombo/internal/webhook"
)

func TestWhatIsNews(t *testing.T) {
	const failingBy = 100
	failingFrom := func(at webhook.Time) webhook.Health {
		return webhook.Health{FailingSince: at, LastFailure: webhook.Failure{At: at}}
	}
	working := webhook.Health{HealthySince: 90, LastFailure: webhook.Failure{At: 80}}
	none, wasFailing, wasDisabled := report{}, report{failing, 10}, report{disabled, 20}
	for _, c := range []struct {
		name       string
		status     webhook.SubscriptionStatus
		health     webhook.Health
		last, want report
		isNews     bool
	}{
		{"a short failure", webhook.Active, failingFrom(101), none, none, false},
		{"a long failure", webhook.Active, failingFrom(100), none, report{failing, 100}, true},
		{"a failure that has been told", webhook.Active, failingFrom(50), wasFailing, report{failing, 50}, false},
		{"failing again after one success", webhook.Active, failingFrom(150), wasFailing, wasFailing, false},
		{"a recovery", webhook.Active, working, wasFailing, report{recovered, 90}, true},
		{"a recovery from a failure that was not told", webhook.Active, working, none, none, false},
		{"a pause", webhook.Paused, failingFrom(10), wasFailing, wasFailing, false},
		{"a resume", webhook.Active, failingFrom(10).Cleared(), wasDisabled, wasDisabled, false},
		{"a resume with no attempt ever", webhook.Active, webhook.Health{}, wasDisabled, none, false},
		{"failing after a resume", webhook.Active, failingFrom(50), wasDisabled, report{failing, 50}, true},
		{"still disabled", webhook.Disabled, failingFrom(10), report{disabled, 60}, report{disabled, 60}, false},
		{"disabled again", webhook.Disabled, failingFrom(10), wasDisabled, report{disabled, 60}, true},
	} {
		s := &webhook.Subscription{Status: c.status, StatusSince: 60, Health: c.health}
		if got, isNews := newsOf(s, c.last, failingBy); got != c.want || isNews != c.isNews {
			t.Errorf("%s: got %v, %v; want %v, %v", c.name, got, isNews, c.want, c.isNews)
		}
	}
}

func TestAnErrorIsNeverQuoted(t *testing.T) {
	for text, want := range map[string]string{
		"tls: failed to verify certificate: x509: certificate is valid for pills.example, not a.example": "its TLS certificate was not accepted",
		"dial tcp 127.0.0.1:1: connect: connection refused":                                              "the connection was refused",
		"lookup a.example: no such host":                                                                 "its host name could not be resolved",
		"timeout: no response within 15s":                                                                "it did not answer in time",
		"buy pills":                                                                                      "the connection failed",
	} {
		if got, _ := diagnose(webhook.Failure{Error: text}); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

package mail

import (
	"github.com/pombo/pombo/internal/webhook"
)

// condition is what a mail says of an endpoint.
type condition string

const (
	disabled  condition = "disabled"
	failing   condition = "failing"
	recovered condition = "recovered"
)

// A report is the last bad news of a subscription that an address was sent.
type report struct {
	Condition condition    `json:"condition"`
	Since     webhook.Time `json:"since"`
}

// told is an address's reports, by subscription number.
type told map[int]report

// newsOf returns what is now true of a subscription, given the last report of it, and whether that is news.
// A run of failures counts if it began by failingBy.
func newsOf(s *webhook.Subscription, last report, failingBy webhook.Time) (current report, isNews bool) {
	switch since := s.Health.FailingSince; {
	case s.Status == webhook.Disabled:
		current = report{disabled, s.StatusSince}
		return current, current != last
	case s.Status != webhook.Active:
		return last, false
	case since != 0 && since <= failingBy:
		// If the last mail already said "failing", a new run of failures is not news: no mail told of the recovery in between.
		return report{failing, since}, last.Condition != failing
	case s.UnhealthySince() != 0:
		return last, false
	case last.Condition != "" && s.Health.HealthySince != 0:
		return report{recovered, s.Health.HealthySince}, true
	}
	return report{}, false
}

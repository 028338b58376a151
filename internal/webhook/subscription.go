package webhook

import "slices"

// SubscriptionKey identifies a stored subscription. A tenant never reuses a
// number, though it may reuse the public id of a deleted subscription.
type SubscriptionKey struct {
	TenantID TenantID
	Number   int
}

// SubscriptionStatus says whether a subscription gets deliveries.
type SubscriptionStatus string

// The statuses. A deleted subscription is kept for as long as it has history.
const (
	Active   SubscriptionStatus = "active"
	Paused   SubscriptionStatus = "paused"
	Disabled SubscriptionStatus = "disabled"
	Deleted  SubscriptionStatus = "deleted"
)

// Closed reports whether the status ends pending deliveries and takes no new ones.
func (s SubscriptionStatus) Closed() bool { return s == Disabled || s == Deleted }

// Why a subscription was disabled.
const (
	DisabledGone    = "gone"
	DisabledFailing = "failing"
	DisabledPaused  = "paused" // only format 1 disabled a subscription for a long pause
)

// Subscription is what pombo keeps about a subscription, apart from the settings
// that its owner chose, which package subscriptions holds.
type Subscription struct {
	SubscriptionKey
	ID      string
	Version int64 // the tenant's version at its last change
	Status  SubscriptionStatus
	Pending int  // deliveries
	Gate    Time // untried deliveries after this wait for a replay to catch up; Never for none
	State
}

// Span is the time from one moment until another.
type Span struct {
	From  Time `json:"from"`
	Until Time `json:"until"`
}

// WasDisabled reports whether the subscription was disabled when an event was accepted.
func (s *Subscription) WasDisabled(at Position) bool {
	return s.Status == Disabled && at > s.StatusSince ||
		slices.ContainsFunc(s.PastDisabled, func(span Span) bool { return span.From < at && at <= span.Until })
}

// State is the part of a Subscription that no query selects by. It is stored as JSON.
type State struct {
	Created        Time   `json:"created,omitzero"`       // later than every event that was accepted without it
	PastDisabled   []Span `json:"past_disabled,omitzero"` // the latest periods in which it was disabled
	StatusSince    Time   `json:"status_since,omitzero"`
	DisabledReason string `json:"disabled_reason,omitzero"`
	Health         Health `json:"health,omitzero"`
	// Reset is the Version at which a resume or a new URL last cleared Health.
	// Replies to requests from before then are ignored.
	Reset int64 `json:"reset,omitzero"`

	DrainAt   Time `json:"drain_at,omitzero"`    // while it is closed: when its next pending delivery is to be ended
	CatchUpTo Time `json:"catch_up_to,omitzero"` // set while the deliveries that are owed from before this time are restarted

	FilterErrors    int    `json:"filter_errors,omitzero"`
	LastFilterError string `json:"last_filter_error,omitzero"`
	FilterErrorEnds Time   `json:"filter_error_ends,omitzero"` // when LastFilterError is cleared; it may quote an event, and must not outlast it

	CertificateEnds Time `json:"certificate_ends,omitzero"` // when its client certificate expires
	NextWarning     Time `json:"next_warning,omitzero"`     // when the next notice of that expiry is due

	UnreportedFailures int            `json:"unreported_failures,omitzero"`
	NextReport         Time           `json:"next_report,omitzero"` // no failure notice is raised before this
	NoticesSince       Time           `json:"notices_since,omitzero"`
	Notices            map[string]int `json:"notices,omitzero"` // how many of each type since then
}

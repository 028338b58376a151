package client

import (
	"encoding/json"
	"reflect"
	"time"
)

// Subscription is a tenant's URL, with the events that it wants.
type Subscription struct {
	ID              string             `json:"id"`
	Tenant          string             `json:"tenant"`
	URL             string             `json:"url"`
	Description     string             `json:"description"`
	Metadata        map[string]string  `json:"metadata"`
	Body            Body               `json:"body"`
	EventTypes      []string           `json:"event_types"`
	Filter          string             `json:"filter"`
	HeaderNames     []string           `json:"header_names"` // their values are never shown
	Ordered         bool               `json:"ordered"`
	MaxInFlight     int                `json:"max_in_flight"`
	RateLimit       float64            `json:"rate_limit,omitzero"`
	Timeout         Duration           `json:"timeout"`
	RetrySchedule   []Duration         `json:"retry_schedule"`
	RetryStatuses   []int              `json:"retry_statuses"`
	SuccessStatuses []int              `json:"success_statuses"`
	Transform       string             `json:"transform"`
	Batch           Batch              `json:"batch,omitzero"`
	Signing         []string           `json:"signing"`
	CatchUp         bool               `json:"catch_up"`
	Auth            AuthSummary        `json:"auth,omitzero"`
	TLS             TLSSummary         `json:"tls,omitzero"`
	Status          SubscriptionStatus `json:"status"`
	DisabledReason  string             `json:"disabled_reason,omitzero"`
	Health          Health             `json:"health"`
	CreatedAt       time.Time          `json:"created_at"`
	UpdatedAt       time.Time          `json:"updated_at"`

	PreviousSecretExpiresAt time.Time `json:"previous_secret_expires_at,omitzero"` // during a rotation

	Secret         string `json:"secret,omitzero"`          // only from Subscribe
	StandardSecret string `json:"standard_secret,omitzero"` // only from Subscribe
	PublicKey      string `json:"public_key,omitzero"`      // only from Subscribe, with the ed25519 profile
	ReplayID       string `json:"replay_id,omitzero"`       // only from ResumeAndReplay
}

// NewSubscription is a subscription to create. Only URL is required.
type NewSubscription struct {
	URL             string            `json:"url"`
	ID              string            `json:"id,omitzero"`     // with one of your own, the call is safe to repeat
	Secret          string            `json:"secret,omitzero"` // generated when empty
	Paused          bool              `json:"paused,omitzero"`
	Description     string            `json:"description,omitzero"`
	Metadata        map[string]string `json:"metadata,omitzero"`
	Body            Body              `json:"body,omitzero"`
	EventTypes      []string          `json:"event_types,omitzero"` // names, or patterns such as "invoice.*"; none means all
	Filter          string            `json:"filter,omitzero"`      // in CEL
	Headers         map[string]string `json:"headers,omitzero"`
	Ordered         bool              `json:"ordered,omitzero"`
	MaxInFlight     int               `json:"max_in_flight,omitzero"`
	RateLimit       float64           `json:"rate_limit,omitzero"` // attempts a second
	Timeout         Duration          `json:"timeout,omitzero"`
	RetrySchedule   []Duration        `json:"retry_schedule,omitzero"`   // nil is the default; empty is no retries
	RetryStatuses   []int             `json:"retry_statuses,omitzero"`   // 4xx statuses to retry too
	SuccessStatuses []int             `json:"success_statuses,omitzero"` // 3xx statuses that mean delivered
	Transform       string            `json:"transform,omitzero"`        // CEL whose value is the body
	Batch           Batch             `json:"batch,omitzero"`
	Signing         []string          `json:"signing,omitzero"`     // names of signing profiles
	WeakSecret      bool              `json:"weak_secret,omitzero"` // lets an admin key bring a Secret of under 16 bytes
	CatchUp         *bool             `json:"catch_up,omitzero"`    // when nil, true unless it is Ordered
	Auth            Auth              `json:"auth,omitzero"`
	TLS             TLS               `json:"tls,omitzero"`
}

// SubscriptionChange is an edit. A nil field stays as it is, and one that points to its type's
// zero value returns to its default, except that CatchUp is then off.
type SubscriptionChange struct {
	URL             *string            `json:"url,omitzero"` // another origin needs Headers, Auth and TLS given again
	Paused          *bool              `json:"paused,omitzero"`
	Description     *string            `json:"description,omitzero"`
	Metadata        *map[string]string `json:"metadata,omitzero"`
	Body            *Body              `json:"body,omitzero"`
	EventTypes      *[]string          `json:"event_types,omitzero"`
	Filter          *string            `json:"filter,omitzero"`
	Headers         *map[string]string `json:"headers,omitzero"`
	Ordered         *bool              `json:"ordered,omitzero"`
	MaxInFlight     *int               `json:"max_in_flight,omitzero"`
	RateLimit       *float64           `json:"rate_limit,omitzero"`
	Timeout         *Duration          `json:"timeout,omitzero"`
	RetrySchedule   *[]Duration        `json:"retry_schedule,omitzero"`
	RetryStatuses   *[]int             `json:"retry_statuses,omitzero"`
	SuccessStatuses *[]int             `json:"success_statuses,omitzero"`
	Transform       *string            `json:"transform,omitzero"`
	Batch           *Batch             `json:"batch,omitzero"`
	Signing         *[]string          `json:"signing,omitzero"`
	CatchUp         *bool              `json:"catch_up,omitzero"`
	Auth            *Auth              `json:"auth,omitzero"`
	TLS             *TLS               `json:"tls,omitzero"`
}

// MarshalJSON implements json.Marshaler. The API refuses these zero values, and takes null for the default.
func (c SubscriptionChange) MarshalJSON() ([]byte, error) {
	type fields SubscriptionChange
	return json.Marshal(struct {
		fields
		MaxInFlight **int      `json:"max_in_flight,omitzero"`
		Timeout     **Duration `json:"timeout,omitzero"`
		Batch       **Batch    `json:"batch,omitzero"`
		Auth        **Auth     `json:"auth,omitzero"`
	}{fields(c), nullIfZero(c.MaxInFlight), nullIfZero(c.Timeout), nullIfZero(c.Batch), nullIfZero(c.Auth)})
}

func nullIfZero[T any](given *T) **T {
	switch {
	case given == nil:
		return nil
	case reflect.ValueOf(*given).IsZero():
		return new(*T)
	default:
		return &given
	}
}

// Body is what a subscription gets as a request's body.
type Body string

// The kinds of body.
const (
	BodyEnvelope    Body = "envelope"
	BodyRaw         Body = "raw" // the event's data alone
	BodyCloudEvents Body = "cloudevents"
	BodySlack       Body = "slack"
	BodyTeams       Body = "teams"
	BodyDiscord     Body = "discord"
)

// Batch sends several events in one request.
type Batch struct {
	MaxEvents int      `json:"max_events"` // 1,000 at most
	MaxWait   Duration `json:"max_wait"`   // how long an event may wait for others; a minute at most
}

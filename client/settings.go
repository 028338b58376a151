package client

import (
	"encoding/json"
	"reflect"
	"time"
)

// NewSubscription is a subscription to create. Only URL is required.
type NewSubscription struct {
	URL           string            `json:"url"`
	ID            string            `json:"id,omitzero"`     // with one of your own, the call is safe to repeat
	Secret        string            `json:"secret,omitzero"` // generated when empty
	Paused        bool              `json:"paused,omitzero"`
	Description   string            `json:"description,omitzero"`
	Metadata      map[string]string `json:"metadata,omitzero"`
	Body          Body              `json:"body,omitzero"`
	EventTypes    []string          `json:"event_types,omitzero"` // names, or patterns such as "invoice.*"; none means all
	Filter        string            `json:"filter,omitzero"`      // in CEL
	Headers       map[string]string `json:"headers,omitzero"`
	Ordered       bool              `json:"ordered,omitzero"`
	MaxInFlight   int               `json:"max_in_flight,omitzero"`
	RateLimit     float64           `json:"rate_limit,omitzero"` // attempts a second
	Timeout       Duration          `json:"timeout,omitzero"`
	RetrySchedule []Duration        `json:"retry_schedule,omitzero"` // nil is the default; empty is no retries
	RetryStatuses []int             `json:"retry_statuses,omitzero"` // 4xx statuses to retry too

	SuccessStatuses []int    `json:"success_statuses,omitzero"` // 3xx statuses that mean delivered
	Transform       string   `json:"transform,omitzero"`        // CEL whose value is the body
	Batch           Batch    `json:"batch,omitzero"`
	Signing         []string `json:"signing,omitzero"`     // names of signing profiles
	WeakSecret      bool     `json:"weak_secret,omitzero"` // lets an admin key bring a Secret of under 16 bytes
	CatchUp         *bool    `json:"catch_up,omitzero"`    // when nil, true unless it is Ordered
	Auth            Auth     `json:"auth,omitzero"`
	TLS             TLS      `json:"tls,omitzero"`
}

// SubscriptionChange is an edit. A nil field stays as it is, and one that points to its type's
// zero value returns to its default, except that CatchUp is then off.
type SubscriptionChange struct {
	URL           *string            `json:"url,omitzero"` // another origin needs Headers, Auth and TLS given again
	Paused        *bool              `json:"paused,omitzero"`
	Description   *string            `json:"description,omitzero"`
	Metadata      *map[string]string `json:"metadata,omitzero"`
	Body          *Body              `json:"body,omitzero"`
	EventTypes    *[]string          `json:"event_types,omitzero"`
	Filter        *string            `json:"filter,omitzero"`
	Headers       *map[string]string `json:"headers,omitzero"`
	Ordered       *bool              `json:"ordered,omitzero"`
	MaxInFlight   *int               `json:"-"`
	RateLimit     *float64           `json:"rate_limit,omitzero"`
	Timeout       *Duration          `json:"-"`
	RetrySchedule *[]Duration        `json:"retry_schedule,omitzero"`
	RetryStatuses *[]int             `json:"retry_statuses,omitzero"`

	SuccessStatuses *[]int    `json:"success_statuses,omitzero"`
	Transform       *string   `json:"transform,omitzero"`
	Batch           *Batch    `json:"-"`
	Signing         *[]string `json:"signing,omitzero"`
	CatchUp         *bool     `json:"catch_up,omitzero"`
	Auth            *Auth     `json:"-"`
	TLS             *TLS      `json:"tls,omitzero"`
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

// AuthType is a way to log in to an endpoint.
type AuthType string

// The types of auth.
const (
	AuthBasic  AuthType = "basic"
	AuthOAuth2 AuthType = "oauth2" // the client credentials grant
)

// Auth is how pombo logs in to an endpoint. Its credentials are never shown again.
type Auth struct {
	Type     AuthType `json:"type"`
	Username string   `json:"username,omitzero"`
	Password string   `json:"password,omitzero"`

	TokenURL     string   `json:"token_url,omitzero"`
	ClientID     string   `json:"client_id,omitzero"`
	ClientSecret string   `json:"client_secret,omitzero"`
	Scopes       []string `json:"scopes,omitzero"`
	Audience     string   `json:"audience,omitzero"`
}

// AuthSummary is an [Auth] without its credentials.
type AuthSummary struct {
	Type     AuthType `json:"type"` // empty for none
	TokenURL string   `json:"token_url,omitzero"`
	Scopes   []string `json:"scopes,omitzero"`
	Audience string   `json:"audience,omitzero"`
}

// TLS is a subscription's own certificates, in PEM. They are never shown again.
type TLS struct {
	Cert   string `json:"cert,omitzero"` // a client certificate, and any intermediates
	Key    string `json:"key,omitzero"`
	CA     string `json:"ca,omitzero"`     // trusted for this subscription alone
	Legacy bool   `json:"legacy,omitzero"` // allows TLS 1.2 suites without forward secrecy
}

// TLSSummary is a [TLS] without its PEM.
type TLSSummary struct {
	CertExpiresAt time.Time `json:"cert_expires_at,omitzero"`
	HasCA         bool      `json:"has_ca"`
	Legacy        bool      `json:"legacy"`
}

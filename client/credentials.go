package client

import "time"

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

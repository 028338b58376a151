package outbound

import (
	"strings"
	"unicode"

	"github.com/pombo/pombo/internal/problem"
)

// The types of Auth.
const (
	Basic  = "basic"
	OAuth2 = "oauth2"
)

const authFieldBytes = 4 << 10

// Auth is how a subscription's requests log in to its endpoint.
type Auth struct {
	Type         string   `json:"type,omitzero"`
	Username     string   `json:"username,omitzero"`
	Password     string   `json:"password,omitzero"`
	TokenURL     string   `json:"token_url,omitzero"`
	ClientID     string   `json:"client_id,omitzero"`
	ClientSecret string   `json:"client_secret,omitzero"`
	Audience     string   `json:"audience,omitzero"`
	Scopes       []string `json:"scopes,omitzero"`
}

// Check refuses fields that are missing, malformed or of the other type, without quoting them.
// Whether the token URL may be reached is the Guard's to say. A nil Auth passes.
func (a *Auth) Check() error {
	if a == nil {
		return nil
	}
	if a.Type != Basic && a.Type != OAuth2 {
		return problem.Invalid("auth.type: must be basic or oauth2")
	}
	for _, field := range []struct {
		name, value, of string
		required        bool
	}{
		{"username", a.Username, Basic, a.Password == ""}, // an API key often stands alone, as either
		{"password", a.Password, Basic, false},
		{"token_url", a.TokenURL, OAuth2, true},
		{"client_id", a.ClientID, OAuth2, true},
		{"client_secret", a.ClientSecret, OAuth2, true},
		{"audience", a.Audience, OAuth2, false},
		{"scopes", strings.Join(a.Scopes, " "), OAuth2, false},
	} {
		switch {
		case field.of != a.Type && field.value != "":
			return problem.Invalid("auth.%s: belongs to the type %s, not %s", field.name, field.of, a.Type)
		case field.of == a.Type && field.required && field.value == "":
			return problem.Invalid("auth.%s: is required for %s", field.name, a.Type)
		case len(field.value) > authFieldBytes:
			return problem.Invalid("auth.%s: is longer than %d bytes", field.name, authFieldBytes)
		case strings.ContainsFunc(field.value, unicode.IsControl):
			return problem.Invalid("auth.%s: has a line break or another control character", field.name)
		}
	}
	if strings.Contains(a.Username, ":") {
		return problem.Invalid("auth.username: must not hold a colon, which ends the name in basic authentication")
	}
	for _, scope := range a.Scopes {
		if strings.TrimSpace(scope) == "" {
			return problem.Invalid("auth.scopes: has an empty scope")
		}
	}
	return nil
}

package client

import (
	"context"
	"net/http"
)

// Secret is a subscription's signing secret, in the forms that verifiers take.
type Secret struct {
	Secret         string `json:"secret"`
	StandardSecret string `json:"standard_secret"`     // for Standard Webhooks and Svix libraries
	PublicKey      string `json:"public_key,omitzero"` // with the ed25519 profile
}

// Rotation replaces a secret.
type Rotation struct {
	Secret     string    `json:"secret,omitzero"`      // generated when empty
	Grace      *Duration `json:"grace,omitzero"`       // how long the old one signs too; 24h when nil
	WeakSecret bool      `json:"weak_secret,omitzero"` // lets an admin key bring a Secret of under 16 bytes
}

// Secret returns a subscription's current secret.
func (t Tenant) Secret(ctx context.Context, subscriptionID string) (Secret, error) {
	return call[Secret](ctx, t.client, get(t.subscription(subscriptionID).join("secret"), nil))
}

// RotateSecret gives a subscription a new secret, and returns it.
func (t Tenant) RotateSecret(ctx context.Context, subscriptionID string, rotation Rotation) (Secret, error) {
	return call[Secret](ctx, t.client, change(http.MethodPost, t.subscription(subscriptionID).join("secret", "rotate"), rotation))
}

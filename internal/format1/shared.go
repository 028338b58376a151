package format1

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

// This file copies what is not a tenant's own.

// A credential is an API key or a tenant's token.
type credential struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Role      string    `json:"role"`
	Tenant    string    `json:"tenant"`
	CreatedAt time.Time `json:"created_at"`
	ExpiresAt time.Time `json:"expires_at"`
}

func (c *copier) addKeys(ctx context.Context, byDigest map[string]credential) error {
	return c.into.Write(ctx, func(tx *sqldb.Tx) {
		for digest, key := range byDigest {
			tx.Exec("INSERT INTO pombo_keys (digest, id, name, role, created) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
				digest, key.ID, []byte(key.Name), key.Role, webhook.TimeOf(key.CreatedAt))
		}
	})
}

func (c *copier) addTokens(ctx context.Context, byDigest map[string]credential) error {
	return c.into.Write(ctx, func(tx *sqldb.Tx) {
		for digest, token := range byDigest {
			tx.Exec("INSERT INTO pombo_tokens (digest, id, tenant, created, expires) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
				digest, token.ID, token.Tenant, webhook.TimeOf(token.CreatedAt), webhook.TimeOf(token.ExpiresAt))
		}
	})
}

func (c *copier) addEventType(ctx context.Context, document string) error {
	eventType, err := parse[struct{ Name string }](document)
	if err != nil {
		return err
	}
	return c.into.Write(ctx, func(tx *sqldb.Tx) {
		tx.Exec("INSERT INTO pombo_event_types (name, document) VALUES ($1, $2) ON CONFLICT DO NOTHING", eventType.Name, document)
	})
}

type notice struct {
	At           webhook.Time `json:"id,string"`
	Type         string       `json:"type"`
	Tenant       string       `json:"tenant"`
	Subscription string       `json:"subscription_id"`
	Reason       string       `json:"reason"`
	Count        int          `json:"count"`
}

// addNotices gives each the id that format 1 would have, so that one which was
// published just before the old node stopped is not published twice.
func (c *copier) addNotices(ctx context.Context, partition int, entries []string) error {
	for some := range slices.Chunk(entries, pageLength) {
		var notices []webhook.Notice
		for _, entry := range some {
			n, err := parse[notice](entry)
			if err != nil {
				return err
			}
			notices = append(notices, webhook.Notice{
				ID: fmt.Sprintf("ntc_%d_%d", n.At, partition), At: n.At, Type: n.Type,
				Tenant: n.Tenant, Subscription: n.Subscription, Reason: n.Reason, Count: n.Count,
			})
		}
		if err := c.into.AddNotices(ctx, notices); err != nil {
			return err
		}
	}
	return nil
}

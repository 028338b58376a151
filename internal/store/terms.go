package store

import (
	"crypto/sha256"
	"encoding/binary"
	"strings"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

const termColumns = "term, position, tenant"

// A Term stands for a tag or an ordering key in the index of those. Zero is none.
type Term int64

// TagTerm returns the term of the events that have a tag.
func TagTerm(tag string) Term { return termOf("tag " + tag) }

// KeyTerm returns the term of a tenant's events that have an ordering key.
func KeyTerm(tenant webhook.TenantID, key string) Term {
	return termOf("key "+key) + Term(tenant)
}

func termOf(text string) Term {
	digest := sha256.Sum256([]byte(text))
	return Term(binary.BigEndian.Uint64(digest[:]))
}

// addTerms appends an event's rows of pombo_terms.
func addTerms(rows *sqldb.Inputs, e *webhook.Event) {
	for _, tag := range e.Tags {
		rows.Add(TagTerm(tag), e.Position, e.TenantID)
	}
	if e.OrderingKey != "" {
		rows.Add(KeyTerm(e.TenantID, e.OrderingKey), e.Position, e.TenantID)
	}
}

func removeTerms(tx *sqldb.Tx, rows sqldb.Inputs) {
	tx.ExecEach("DELETE FROM pombo_terms WHERE term = $1 AND position = $2 AND tenant = $3", rows)
}

// A tag has no control character, so a line break can separate them.
func joinTags(tags []string) []byte { return []byte(strings.Join(tags, "\n")) }

func splitTags(joined []byte) []string {
	if len(joined) == 0 {
		return nil
	}
	return strings.Split(string(joined), "\n")
}

package store

import (
	"context"
	"errors"
	"strings"

	"github.com/pombo/pombo/internal/sqldb"
)

// ErrNoProfile refuses a subscription whose signing profile has just been deleted.
var ErrNoProfile = errors.New("a signing profile has been deleted")

// profilesLock keeps a profile from changing while a subscription begins to use it.
const profilesLock = "signing profiles"

func requireProfiles(tx *sqldb.Tx, names []string) error {
	for _, name := range names {
		if tx.Lock(profilesLock); !tx.Get("SELECT 1 FROM pombo_signing_profiles WHERE name = $1", name).Scan(new(int)) {
			return ErrNoProfile
		}
	}
	return nil
}

// SigningProfiles returns the documents of the operator's signing profiles, by name.
func (s *Store) SigningProfiles(ctx context.Context) (map[string]string, error) {
	return read(ctx, s, signingProfiles)
}

func signingProfiles(tx *sqldb.Tx) map[string]string {
	documents := map[string]string{}
	for row := range tx.Query("SELECT name, document FROM pombo_signing_profiles") {
		var name, document string
		row.Scan(&name, &document)
		documents[name] = document
	}
	return documents
}

// SaveSigningProfile stores a profile, or deletes it for an empty document. approve can
// refuse: it gets the profiles as they were, and each list of them that a subscription has.
func (s *Store) SaveSigningProfile(ctx context.Context, name, document string, approve func(tx *sqldb.Tx, before map[string]string, inUse [][]string) error) error {
	return s.db.Write(ctx, func(tx *sqldb.Tx) error {
		tx.Lock(profilesLock)
		var inUse [][]string
		for row := range tx.Query("SELECT DISTINCT profiles FROM pombo_subscription_settings WHERE profiles <> ''") {
			var names string
			row.Scan(&names)
			inUse = append(inUse, strings.Fields(names))
		}
		before := signingProfiles(tx)
		if tx.Exec("DELETE FROM pombo_signing_profiles WHERE name = $1", name); document != "" {
			tx.Exec("INSERT INTO pombo_signing_profiles (name, document) VALUES ($1, $2)", name, document)
		}
		return approve(tx, before, inUse)
	})
}

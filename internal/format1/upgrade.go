package format1

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/store"
)

const (
	lookPatience  = time.Second // for a Redis that may be away, on a start with nothing to upgrade
	progressEvery = 2 * time.Second
)

// Upgrade moves a store of format 1 into a database. It fences the old store, copies
// it, checks the copy, and only then removes the original. Every step is safe to
// repeat, so it can be killed at any point, and several nodes can run it at once.
type Upgrade struct {
	Into   *store.Store
	HasKey func(fingerprint string) bool // of the encryption keys that this node was given
	Log    *slog.Logger
}

// A source is a store of format 1.
type source struct {
	redis redis.UniversalClient
	meta
	archiveFile string // where its archive may be, if that is not in the new database
}

// FromRedis upgrades the store in an operator's Redis, if that has one.
func (u Upgrade) FromRedis(ctx context.Context, client redis.UniversalClient) error {
	m, err := u.look(ctx, client)
	if err != nil {
		return err
	}
	if m.ID == "" {
		return u.checkNoArchive(ctx)
	}
	if err := u.takeOver(ctx, source{redis: client, meta: m}); err != nil {
		return err
	}
	return removeKeys(ctx, client)
}

// look needs an answer from Redis only at a database's first start.
func (u Upgrade) look(ctx context.Context, client redis.UniversalClient) (meta, error) {
	served, err := u.Into.HasServed(ctx)
	if err != nil {
		return meta{}, err
	}
	if served {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, lookPatience)
		defer cancel()
	}
	m, err := readMeta(ctx, client)
	if err != nil && !served && !redis.IsPermissionError(err) { // format 1 could not run without that permission
		return m, fmt.Errorf("look for an earlier release's data in Redis: %w", err)
	}
	return m, nil
}

// checkNoArchive keeps a wrong --redis or --data-dir from starting an empty store beside half of the old one.
func (u Upgrade) checkNoArchive(ctx context.Context) error {
	served, err := u.Into.HasServed(ctx)
	if served || err != nil {
		return err
	}
	older, err := archiveIn(ctx, u.Into.DB())
	if older != nil && older.events > 0 {
		return errors.New("--database: it has the archive of an earlier release, but the rest of that store was not found; " +
			"give the --redis or the --data-dir that the store was in, or another database")
	}
	return err
}

// takeOver returns once the database has the store and the archive is gone. The caller removes Redis's part.
func (u Upgrade) takeOver(ctx context.Context, from source) error {
	instance, err := u.Into.Meta(ctx, store.MetaInstance)
	if err != nil {
		return err
	}
	older, err := u.findArchive(ctx, from)
	defer older.close()
	if err == nil && !u.isCopied(ctx, from, instance) {
		err = u.copy(ctx, from, older, instance)
	}
	// Another node may have finished first, and removed what this one was reading.
	if err != nil && !u.isCopied(ctx, from, instance) {
		return fmt.Errorf("upgrade: %w", err)
	}
	u.Log.Info("the copy is checked; removing the earlier release's data")
	return older.remove(ctx)
}

func (u Upgrade) isCopied(ctx context.Context, from source, instance string) bool {
	now, redisErr := readMeta(ctx, from.redis)
	id, idErr := u.Into.Meta(ctx, store.MetaID) // before the next, since a restore takes the id as it begins
	restoring, err := u.Into.Restoring(ctx)
	return cmp.Or(redisErr, idErr, err) == nil && now.CopiedTo == instance && id == from.ID && !restoring
}

// findArchive returns the archive that a store is tied to, or nil.
func (u Upgrade) findArchive(ctx context.Context, from source) (*archive, error) {
	if from.Archive == "" {
		return nil, nil
	}
	older, err := archiveIn(ctx, u.Into.DB())
	if err != nil || older != nil && older.id == from.Archive {
		return older, err
	}
	return archiveAt(ctx, from.archiveFile, from.Archive)
}

// refusal says why the upgrade cannot start, if it cannot. It runs before the
// fence, so that the earlier release can still run after a refusal.
func (u Upgrade) refusal(from source, older *archive, fingerprints []string, instance string) error {
	switch {
	case from.Format != "1" && from.Format != "2":
		return fmt.Errorf("the store in Redis has the unknown format version %q", from.Format)
	case from.CopiedTo != "" && from.CopiedTo != instance:
		return errCopiedElsewhere
	case from.Importing != "":
		return errors.New("the earlier release's store holds part of an export; import that file into an empty store with this release instead")
	case from.Archive != "" && older == nil:
		return errors.New("the earlier release kept its older history in an archive that was not found; give what was its --archive as --database")
	}
	for _, fingerprint := range fingerprints {
		if !u.HasKey(fingerprint) {
			return fmt.Errorf("the earlier release's secrets need an encryption key that this node lacks (fingerprint %s); add it to --encryption-key", fingerprint)
		}
	}
	return nil
}

func (u Upgrade) begin(ctx context.Context, from source, older *archive, instance string) (*store.Restore, error) {
	fingerprints, err := from.redis.HKeys(ctx, encryptionKeysKey).Result()
	if err == nil {
		err = u.refusal(from, older, fingerprints, instance)
	}
	if err == nil && from.Format == "1" && from.archiveFile == "" { // a data directory has its lock instead
		u.Log.Info("found an earlier release's data; checking that its nodes have stopped")
		err = awaitNoOldNodes(ctx, from.redis)
	}
	if err != nil {
		return nil, err
	}
	restore, err := u.Into.BeginRestore(ctx, "store "+from.ID, Facts(from.ID, fingerprints))
	if errors.Is(err, store.ErrNotEmpty) {
		return nil, errors.New("there is an earlier release's data, but the database already has other data, and pombo does not merge them; " +
			"give an empty --database to upgrade it, or another --redis or --data-dir to leave it alone")
	} else if err != nil {
		return nil, err
	}
	return restore, fence(ctx, from.redis, from.Partitions)
}

func (u Upgrade) copy(ctx context.Context, from source, older *archive, instance string) error {
	restore, err := u.begin(ctx, from, older, instance)
	if err != nil {
		return err
	}
	total := countEvents(ctx, from, older)
	u.Log.Info("upgrading: copying the earlier release's data into the database; if this is cut short, start again", "about_events", total)
	logged := time.Now()
	c := &copier{into: restore, progress: func(events int64) {
		if time.Since(logged) >= progressEvery {
			u.Log.Info("upgrading", "events", events, "about_events", total)
			logged = time.Now()
		}
	}}
	if err := c.addStore(ctx, from.redis, from.Partitions, older); err != nil {
		return err
	}
	u.Log.Info("upgrading: checking the copy", "tenants", c.tally.Tenants, "subscriptions", c.tally.Subscriptions, "events", c.tally.Events, "pending", c.tally.Pending)
	if err := restore.Check(ctx, c.tally); err != nil {
		return err
	}
	if err := claim(ctx, from.redis, instance); err != nil {
		return err
	}
	return restore.End(ctx)
}

// countEvents is only for the log, so it counts nothing where it fails.
func countEvents(ctx context.Context, from source, older *archive) (total int64) {
	if older != nil {
		total = older.events
	}
	for number := range from.Partitions {
		total += from.redis.LLen(ctx, rootOf(number)+"finished").Val() + from.redis.HLen(ctx, rootOf(number)+"unfinished").Val()
	}
	return total
}

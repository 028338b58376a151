package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/gofrs/flock"
	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/subscriptions"
)

// Stores are the open database and, in a node that serves, its Redis.
type Stores struct {
	DB      *sqldb.DB
	Store   *store.Store
	Redis   redis.UniversalClient
	Keyring subscriptions.Keyring

	closers
}

// closers undo a start, last step first.
type closers []func()

func (c *closers) onClose(closer func()) { *c = append(*c, closer) }

// Close releases everything that was opened.
func (c *closers) Close() {
	for _, closer := range slices.Backward(*c) {
		closer()
	}
	*c = nil
}

// OpenStores opens the database for a command that writes to it while no service runs.
// It generates no key, so the Keyring may be empty.
func OpenStores(ctx context.Context, settings StoreSettings) (*Stores, error) {
	s := &Stores{}
	err := settings.check()
	if err == nil {
		err = s.prepare(&settings)
	}
	if err == nil {
		err = s.connect(ctx, settings.Database)
	}
	if err == nil {
		err = s.openToWrite(ctx, settings, store.Config{MaxSize: int64(settings.MaxDatabaseSize)})
	}
	if err != nil {
		s.Close()
	}
	return s, err
}

// ReadStores opens the database for a command that only reads, beside a service or
// with none running. It creates no store and no key. With no key, the Keyring is empty.
func ReadStores(ctx context.Context, settings StoreSettings) (*Stores, error) {
	s := &Stores{}
	err := s.read(ctx, settings)
	if err != nil {
		s.Close()
	}
	return s, err
}

func (s *Stores) read(ctx context.Context, settings StoreSettings) error {
	if err := settings.check(); err != nil {
		return err
	}
	if err := settings.readKeptKey(); err != nil {
		return err
	}
	location := cmp.Or(settings.Database, settings.DataDir.Database())
	if _, err := os.Stat(location); !sqldb.IsPostgres(location) && errors.Is(err, fs.ErrNotExist) {
		return errNoStore(settings)
	}
	if err := s.connect(ctx, location); err != nil {
		return err
	}
	if found, err := store.Exists(ctx, s.DB); !found {
		return cmp.Or(err, errNoStore(settings))
	}
	return s.openStore(ctx, settings, store.Config{MaxSize: int64(settings.MaxDatabaseSize)})
}

func errNoStore(settings StoreSettings) error {
	const upgrade = "the data of an earlier release is there once pombo serve has upgraded it"
	if settings.Database == "" {
		return fmt.Errorf("%s is not pombo's data directory; give the service's --data-dir or --database (%s)", settings.DataDir, upgrade)
	}
	return fmt.Errorf("--database: holds none of pombo's data; give the service's own (%s)", upgrade)
}

// prepare locks the data directory and fills in the settings that default to it. It does
// neither with an external Redis, since such a node may have no lasting disk.
func (s *Stores) prepare(settings *StoreSettings) error {
	if settings.Redis != "" {
		return nil
	}
	unlock, err := settings.DataDir.Lock()
	if err != nil {
		return err
	}
	s.onClose(unlock)
	settings.Database = cmp.Or(settings.Database, settings.DataDir.Database())
	return settings.readKeptKey()
}

// openToWrite opens the store in the connected database. It keeps other writers out of a SQLite file.
func (s *Stores) openToWrite(ctx context.Context, settings StoreSettings, config store.Config) error {
	if file := s.DB.File(); file != "" {
		lock := flock.New(file + "-lock")
		if locked, err := lock.TryLock(); !locked {
			return fmt.Errorf("--database: %w", cmp.Or(err, fmt.Errorf("another pombo is using %s; several nodes need PostgreSQL", file)))
		}
		s.onClose(func() { _ = lock.Unlock() })
	}
	return s.openStore(ctx, settings, config)
}

func (s *Stores) connect(ctx context.Context, location string) (err error) {
	if s.DB, err = sqldb.Open(ctx, location); err != nil {
		return fmt.Errorf("--database: %w", err)
	}
	s.onClose(s.DB.Close)
	return nil
}

func (s *Stores) openStore(ctx context.Context, settings StoreSettings, config store.Config) (err error) {
	if len(settings.EncryptionKey) > 0 {
		if s.Keyring, err = subscriptions.ParseKeyring(settings.EncryptionKey); err != nil {
			return fmt.Errorf("--encryption-key: %w", err)
		}
	}
	if s.Store, err = store.Open(ctx, s.DB, config); err != nil {
		return fmt.Errorf("--database: %w", err)
	}
	s.onClose(s.Store.Close)
	return nil
}

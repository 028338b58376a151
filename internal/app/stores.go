package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/alecthomas/kong"
	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/archive"
	"github.com/pombo/pombo/internal/datadir"
	"github.com/pombo/pombo/internal/redisx"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/subscriptions"
)

const (
	noArchive   = "none"
	leastMemory = 8 << 20
)

// Stores are the open Redis and archive.
type Stores struct {
	Redis   redis.UniversalClient
	Store   *store.Store
	Archive *archive.Archive // nil if there is none
	Keyring subscriptions.Keyring

	reading bool // see ReadStores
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

// OpenStores opens the stores for a command that works beside a service, or with none running.
func OpenStores(ctx context.Context, settings StoreSettings, log *slog.Logger) (*Stores, error) {
	return (&Stores{}).openBeside(ctx, settings, log)
}

// ReadStores is OpenStores for a command that only reads. It creates no store,
// archive or key, and takes any Redis. With no key, the Keyring is empty.
func ReadStores(ctx context.Context, settings StoreSettings, log *slog.Logger) (*Stores, error) {
	if _, err := os.Stat(settings.DataDir.Redis()); settings.Redis == "" && errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not pombo's data directory; give the service's --data-dir or --redis", settings.DataDir)
	}
	return (&Stores{reading: true}).openBeside(ctx, settings, log)
}

func (s *Stores) openBeside(ctx context.Context, settings StoreSettings, log *slog.Logger) (*Stores, error) {
	dial, err := s.reach(ctx, &settings, log)
	if errors.Is(err, datadir.ErrInUse) {
		dial, err = s.reachRunning(&settings)
	}
	if err == nil {
		err = s.open(ctx, dial, settings, store.Config{})
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// reach finds the operator's Redis, or else starts the private one and fills in
// the settings that the data directory stands for.
func (s *Stores) reach(ctx context.Context, settings *StoreSettings, log *slog.Logger) (redisx.Dialer, error) {
	if settings.Redis != "" {
		return redisx.Parse(settings.Redis, settings.RedisMode)
	}
	if settings.wantsReplicas() {
		return nil, errors.New("--redis-mode and --min-replicas need --redis")
	}
	if settings.MaxMemory != 0 && settings.MaxMemory < leastMemory {
		return nil, errors.New("--max-memory: must be at least 8MiB; write the unit, as in 512MiB")
	}
	unlock, err := settings.DataDir.Lock()
	if err != nil {
		return nil, err
	}
	s.onClose(unlock)
	private, err := redisx.StartPrivate(ctx, settings.DataDir.Redis(), cmp.Or(int64(settings.MaxMemory), machineMemory()/2), log)
	if err != nil {
		return nil, err
	}
	s.onClose(private.Stop)
	return private.Dial, s.useDataDir(settings)
}

func (s *Stores) reachRunning(settings *StoreSettings) (redisx.Dialer, error) {
	dial, release, err := redisx.DialRunning(settings.DataDir.Redis())
	if err != nil {
		return nil, err
	}
	s.onClose(release)
	return dial, s.useDataDir(settings)
}

func (s *Stores) useDataDir(settings *StoreSettings) error {
	settings.Archive = cmp.Or(settings.Archive, settings.DataDir.Archive())
	if len(settings.EncryptionKey) > 0 {
		return nil
	}
	if s.reading {
		keys, err := settings.DataDir.Keys()
		settings.EncryptionKey = splitKeys(keys.Encryption)
		return err
	}
	key, err := keptKey(settings.DataDir, func(keys *datadir.Keys) *string { return &keys.Encryption }, subscriptions.GenerateEncryptionKey)
	settings.EncryptionKey = splitKeys(key)
	return err
}

// splitKeys reads a list as the variable of the same name is read.
func splitKeys(list string) []string { return kong.SplitEscaped(list, ',') }

// keptKey returns one of a data directory's keys, which it generates the first time.
func keptKey(dir datadir.Dir, pick func(*datadir.Keys) *string, generate func() string) (string, error) {
	keys, err := dir.Keys()
	key := pick(&keys)
	if err == nil && *key == "" {
		*key = generate()
		err = dir.SaveKeys(keys)
	}
	return *key, err
}

func machineMemory() int64 {
	machine, _ := memlimit.FromSystem()
	container, _ := memlimit.FromCgroup() // zero outside one
	return int64(cmp.Or(min(machine, container), machine, 2<<30))
}

func (s *Stores) open(ctx context.Context, dial redisx.Dialer, settings StoreSettings, config store.Config) (err error) {
	if s.Keyring, err = subscriptions.ParseKeyring(settings.EncryptionKey); err != nil && (!s.reading || len(settings.EncryptionKey) > 0) {
		return fmt.Errorf("--encryption-key: %w", err)
	}
	config.Partitions, config.HasArchive = settings.Partitions, settings.Archive != "" && !strings.EqualFold(settings.Archive, noArchive)
	if settings.MinReplicas != nil {
		config.MinReplicas = *settings.MinReplicas
	} else if settings.RedisMode != redisx.Standalone {
		config.MinReplicas = 1
	}
	if config.MinReplicas < 0 || config.Partitions < 0 || config.Partitions > 64 {
		return errors.New("--partitions must be 1 to 64, and --min-replicas must not be negative")
	}

	s.Redis = dial()
	s.onClose(func() { _ = s.Redis.Close() })
	if err := redisx.Await(ctx, s.Redis); err != nil {
		return fmt.Errorf("cannot reach Redis: %w", err)
	}
	if err := redisx.CheckServer(ctx, s.Redis); err != nil {
		return err
	}
	if s.reading {
		err = store.CheckExists(ctx, s.Redis)
	} else if settings.Redis != "" {
		err = redisx.CheckDurability(ctx, s.Redis, settings.RedisMode, settings.Durability)
	}
	if err != nil {
		return err
	}
	if s.Store, err = store.Open(ctx, s.Redis, config); err != nil {
		return err
	}
	s.onClose(s.Store.Close)
	return s.openArchive(ctx, settings.Archive, config.HasArchive)
}

// A node with another archive, or none, would answer with half of history.
func (s *Stores) openArchive(ctx context.Context, location string, given bool) error {
	pinned, err := s.Store.Pinned(ctx, "archive")
	if err != nil || !given || s.reading && pinned == "" {
		if pinned != "" {
			return errors.New("this store keeps its older history in an archive; give that one as --archive")
		}
		return err
	}
	if s.Archive, err = archive.Open(ctx, location); err != nil {
		return err
	}
	s.onClose(func() { _ = s.Archive.Close() })
	return s.checkArchive(ctx)
}

// Two stores on one archive would list, and expire, each other's events.
func (s *Stores) checkArchive(ctx context.Context) error {
	stats, err := s.Archive.Stats(ctx)
	if err != nil {
		return err
	}
	pinned, err := s.Store.Pinned(ctx, "archive") // after the count, since a node pins before it moves anything
	switch {
	case err != nil:
		return err
	case pinned == "" && stats.Events > 0:
		return errors.New("--archive: it holds the history of another store, or of one whose Redis has lost its data; give that store's Redis, or an empty archive")
	case pinned != "" && pinned != s.Archive.ID():
		return store.ErrOtherArchive
	}
	return nil
}

package app

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/pombo/pombo/delivery/queue"
	"github.com/pombo/pombo/internal/redisx"
	"github.com/pombo/pombo/internal/store"
)

// connectRedis reaches the operator's Redis, or else starts a private one.
func (a *App) connectRedis(ctx context.Context, log *slog.Logger) error {
	dial, err := a.dialer(ctx, log)
	if err != nil {
		return err
	}
	client := dial()
	a.Stores.Redis = client
	a.Stores.onClose(func() { _ = client.Close() })

	reach := func() error {
		if err := redisx.Await(ctx, client); err != nil {
			return fmt.Errorf("cannot reach Redis: %w", err)
		}
		if err := redisx.CheckServer(ctx, client); err != nil || a.Settings.Redis == "" {
			return err
		}
		return queue.CheckRights(ctx, client)
	}
	// A node that has run before starts while Redis is away, since it can accept events without
	// it. A first start waits, because Redis may hold the data of an earlier release.
	if survey, _ := a.Stores.Store.Survey(ctx); survey.Partitions == 0 {
		return a.await(ctx, log, "Redis", redisx.IsAway, reach)
	}
	if err = reach(); !redisx.IsAway(err) {
		return err
	}
	log.Warn("Redis is away; events are accepted, and deliveries wait until it is back", "error", err)
	return nil
}

// RedisDialer returns the way to the operator's Redis.
func (s StoreSettings) RedisDialer() (redisx.Dialer, error) {
	roots, err := rootsWith(s.RedisCAFile)
	if err != nil {
		return nil, fmt.Errorf("--redis-ca-file: %w", err)
	}
	return redisx.Parse(s.Redis, s.RedisMode, roots)
}

func (a *App) dialer(ctx context.Context, log *slog.Logger) (redisx.Dialer, error) {
	s := &a.Settings
	switch {
	case s.Redis != "":
		return s.RedisDialer()
	case s.InMemory:
		dial, stop := redisx.InMemory()
		a.Stores.onClose(stop)
		return dial, nil
	}
	private, err := redisx.StartPrivate(ctx, s.DataDir.Queue(), log, "--maxmemory", strconv.FormatInt(int64(s.MaxMemory), 10))
	if err != nil {
		return nil, err
	}
	a.Stores.onClose(private.Stop)
	return private.Dial, nil
}

// join makes this node known in Redis and in the database, and returns its queue.
func (a *App) join(ctx context.Context, log *slog.Logger) (store.Node, *queue.Queue, error) {
	node, records := a.node(), a.Stores.Store
	instance, err := records.Meta(ctx, store.MetaInstance)
	if err == nil {
		err = queue.CheckFree(ctx, a.Stores.Redis, instance)
	}
	if err != nil {
		return node, nil, err
	}
	// A node that was killed looks alive until its lease runs out.
	for deadline := time.Now().Add(store.LeaseTime + time.Second); ; time.Sleep(100 * time.Millisecond) {
		partitions, err := records.Join(ctx, node, a.Settings.Partitions)
		if errors.Is(err, store.ErrOtherNodes) && time.Now().Before(deadline) {
			continue
		}
		if err != nil {
			return node, nil, err
		}
		a.onClose(func() { _ = records.Leave(context.Background(), node) }) // or else it expires
		return node, queue.New(a.Stores.Redis, queue.Config{Database: instance, Partitions: partitions, Now: records.Now}, log), nil
	}
}

func (a *App) node() store.Node {
	if a.Settings.Redis != "" {
		// Workers share the partitions in the order of their ids, so a new one comes last.
		return store.Node{ID: ulid.MustNew(ulid.Now(), rand.Reader).String(), Delivers: a.Settings.Role != "api"}
	}
	// The data directory's lock shows that the last node with this id has stopped, so a restart waits for nothing.
	host, _ := os.Hostname()
	dir, _ := filepath.Abs(string(a.Settings.DataDir))
	return store.Node{ID: fmt.Sprintf("%.13x", sha256.Sum256([]byte(host+dir))), Delivers: true, Alone: true}
}

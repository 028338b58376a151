package format1

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/internal/webhook"
)

// The fixture has nine events. Of acme's eight, the first three are in the archive, and the last four are pending.
const (
	fixture = "../e2e/testdata/format1/data"
	root    = "pombo:{pombo-0}:"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got\n%+v\nwant\n%+v", what, got, want)
	}
}

func refuses(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want a refusal that says %q", err, want)
	}
}

// A scene is the fixture in an operator's Redis, with its archive in the database that it is to be upgraded into.
type scene struct {
	Upgrade
	t        *testing.T
	redis    *redis.Client
	database string
}

func newScene(t *testing.T, database string) *scene {
	server := testservers.Redis(t, "--appendonly", "yes")
	server.Kill()
	same(t, "error", os.RemoveAll(filepath.Join(server.Dir, "appendonlydir")), nil)
	same(t, "error", os.CopyFS(server.Dir, os.DirFS(filepath.Join(fixture, redisDir))), nil)
	server.Restart()
	s := &scene{t: t, redis: redis.NewClient(&redis.Options{Addr: server.Addr}), database: filepath.Join(t.TempDir(), archiveFile)}
	t.Cleanup(func() { _ = s.redis.Close() })
	same(t, "error", os.WriteFile(s.database, must(os.ReadFile(filepath.Join(fixture, archiveFile))), 0o600), nil)
	if database == "postgres" {
		s.database = moveToPostgres(t, s.database)
	}
	s.Upgrade = upgradeInto(t, s.database)
	return s
}

func upgradeInto(t *testing.T, database string) Upgrade {
	db := must(sqldb.Open(t.Context(), database))
	t.Cleanup(db.Close)
	into := must(store.Open(t.Context(), db, store.Config{}))
	t.Cleanup(into.Close)
	return Upgrade{Into: into, HasKey: func(string) bool { return true }, Log: slog.New(slog.DiscardHandler)}
}

// moveToPostgres relies on format 1's archive having one schema in both databases.
func moveToPostgres(t *testing.T, file string) (url string) {
	url = testservers.Database(t)
	from, to := must(sqldb.Open(t.Context(), file)), must(sqldb.Open(t.Context(), url))
	defer from.Close()
	defer to.Close()
	same(t, "error", from.Read(t.Context(), func(in *sqldb.Tx) error {
		return to.Write(t.Context(), func(out *sqldb.Tx) error {
			for row := range in.Query("SELECT replace(sql, 'WITHOUT ROWID', '') FROM sqlite_schema WHERE type = 'table'") {
				var create string
				row.Scan(&create)
				out.Exec(create)
			}
			var id string
			in.Get("SELECT id FROM pombo_archive").Scan(&id)
			out.Exec("INSERT INTO pombo_archive VALUES ($1, 4)", id)
			for row := range in.Query("SELECT tenant, position, description, data FROM pombo_events") {
				var tenant, description, data []byte
				var position int64
				row.Scan(&tenant, &position, &description, &data)
				out.Exec("INSERT INTO pombo_events VALUES ($1, $2, '', NULL, NULL, 0, 0, $3, $4)", tenant, position, description, data)
			}
			return nil
		})
	}), nil)
	return url
}

func (s *scene) run() error { return s.FromRedis(s.t.Context(), s.redis) }

// fence spares a test the wait for old nodes to show themselves.
func (s *scene) fence() *scene {
	same(s.t, "error", fence(s.t.Context(), s.redis, 1), nil)
	return s
}

func (s *scene) do(command ...any) { must(s.redis.Do(s.t.Context(), command...).Result()) }

// extend adds fields to a JSON document in one of the partition's hashes. They overrule those that it has.
func (s *scene) extend(hash, field, fields string) {
	s.do("HSET", root+hash, field, strings.TrimSuffix(must(s.redis.HGet(s.t.Context(), root+hash, field).Result()), "}")+","+fields+"}")
}

func (s *scene) position(id string) webhook.Position {
	return webhook.Position(must(s.redis.HGet(s.t.Context(), root+"acme/ids", id).Int64()))
}

func (s *scene) tally() (tally store.Tally) {
	same(s.t, "breaches", must(s.Into.Breaches(s.t.Context())), []store.Breach(nil))
	same(s.t, "error", s.Into.Snapshot(s.t.Context(), func(snapshot *store.Snapshot) error {
		tally = snapshot.Tally
		return nil
	}), nil)
	return tally
}

// A cutter ends an upgrade at one of its calls to Redis, as a crash would.
type cutter struct {
	callsLeft int
	cut       context.CancelFunc
}

func (c *cutter) count() {
	if c.callsLeft--; c.callsLeft == 0 {
		c.cut()
	}
}

func (c *cutter) DialHook(next redis.DialHook) redis.DialHook { return next }

func (c *cutter) ProcessHook(next redis.ProcessHook) redis.ProcessHook {
	return func(ctx context.Context, command redis.Cmder) error {
		defer c.count()
		return next(ctx, command)
	}
}

func (c *cutter) ProcessPipelineHook(next redis.ProcessPipelineHook) redis.ProcessPipelineHook {
	return func(ctx context.Context, commands []redis.Cmder) error {
		defer c.count()
		return next(ctx, commands)
	}
}

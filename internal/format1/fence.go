package format1

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/hibiken/asynq"
	"github.com/redis/go-redis/v9"
)

// meta is what a store says about itself. It has no id once its data has been removed.
type meta struct {
	Format     string `redis:"format"` // 2 from the fence on, which format 1's nodes refuse to start on
	ID         string `redis:"id"`
	Partitions int    `redis:"partitions"`
	Archive    string `redis:"archive"`
	Importing  string `redis:"importing"`
	CopiedTo   string `redis:"copied_to"` // the instance of the database that has a checked copy
}

func readMeta(ctx context.Context, client redis.UniversalClient) (m meta, err error) {
	err = client.HGetAll(ctx, metaKey).Scan(&m)
	return m, err
}

// ErrOldNodes refuses an upgrade that would leave running nodes without their store.
var ErrOldNodes = errors.New("nodes of the earlier release are running on this Redis, and this upgrade cannot be a rolling one; stop them all, then start again")

const (
	// Nodes of every role read the meta key several times a second.
	quietFor = 2 * time.Second
	// Asynq lists a worker for up to 10 s after it was killed.
	oldNodesPatience = 12 * time.Second
)

// awaitNoOldNodes waits for format 1's nodes to stop. If Redis refuses a
// command that would show them, it assumes that there are none.
func awaitNoOldNodes(ctx context.Context, client redis.UniversalClient) error {
	inspector, deadline := asynq.NewInspectorFromRedisClient(client), time.Now().Add(oldNodesPatience)
	for {
		if client.Type(ctx, rootOf(0)+"clock").Val() == "hash" {
			return nil // another node has fenced the store, and may be serving by now
		}
		servers, _ := inspector.Servers()
		working := slices.ContainsFunc(servers, func(server *asynq.ServerInfo) bool { return server.Queues["pombo-0"] > 0 })
		if idle, err := client.ObjectIdleTime(ctx, metaKey).Result(); !working && (err != nil || idle >= quietFor) {
			return ctx.Err()
		}
		if time.Now().After(deadline) {
			return ErrOldNodes
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(100 * time.Millisecond):
		}
	}
}

// A full Redis lets a script go on once it has begun by deleting.
var (
	setMetaScript = redis.NewScript(`
redis.call('HDEL', KEYS[1], '')
redis.call(ARGV[1], KEYS[1], ARGV[2], ARGV[3])
return redis.call('HGET', KEYS[1], ARGV[2])`)

	// Each of format 1's scripts begins by reading its partition's clock as a
	// string. Once the clock is a hash, they all fail before they write.
	fenceScript = redis.NewScript(`
if redis.call('TYPE', KEYS[1]).ok ~= 'hash' then
  local time = redis.call('TIME')
  local clock = math.max(time[1] * 1000000 + time[2], tonumber(redis.call('GET', KEYS[1]) or 0))
  redis.call('DEL', KEYS[1])
  redis.call('HSET', KEYS[1], 'fenced_at', string.format('%d', clock))
end
return 1`)
)

// fence keeps old nodes from starting, and any that went unnoticed from accepting or sending events.
func fence(ctx context.Context, client redis.UniversalClient, partitions int) error {
	err := setMetaScript.Run(ctx, client, []string{metaKey}, "HSET", "format", "2").Err()
	for number := 0; number < partitions && err == nil; number++ {
		err = fenceScript.Run(ctx, client, []string{rootOf(number) + "clock"}).Err()
	}
	return err
}

var errCopiedElsewhere = errors.New("this Redis's data has been copied into another database; give that one as --database")

// claim lets only one database take the store over, should nodes be given different ones.
func claim(ctx context.Context, client redis.UniversalClient, instance string) error {
	owner, err := setMetaScript.Run(ctx, client, []string{metaKey}, "HSETNX", "copied_to", instance).Text()
	if err == nil && owner != instance {
		return errCopiedElsewhere
	}
	return err
}

// isOldKey leaves out the meta key and the clocks, which are the fence.
func isOldKey(key string) bool {
	if rest, inPartition := strings.CutPrefix(key, "pombo:{pombo-"); inPartition {
		return strings.TrimLeft(rest, "0123456789") != "}:clock"
	}
	if rest, isTask := strings.CutPrefix(key, "asynq:{pombo-"); isTask {
		return strings.HasPrefix(strings.TrimLeft(rest, "0123456789"), "}:")
	}
	return key == encryptionKeysKey || key == eventTypesKey || strings.HasPrefix(key, "pombo:{access}:") || strings.HasPrefix(key, "pombo:{traffic}:")
}

// removeKeys deletes the store from an operator's Redis, which may hold other applications' keys too.
func removeKeys(ctx context.Context, client redis.UniversalClient) error {
	var err error
	if cluster, ok := client.(*redis.ClusterClient); ok {
		err = cluster.ForEachMaster(ctx, func(ctx context.Context, server *redis.Client) error { return removeKeysFrom(ctx, server) })
	} else {
		err = removeKeysFrom(ctx, client)
	}
	if err != nil {
		return err
	}
	return client.HDel(ctx, metaKey, "id", "partitions", "archive").Err()
}

func removeKeysFrom(ctx context.Context, server redis.UniversalClient) error {
	for cursor, more := uint64(0), true; more; more = cursor != 0 {
		keys, next, err := server.Scan(ctx, cursor, "*pombo*", pageLength).Result()
		if err != nil {
			return err
		}
		pipe := server.Pipeline()
		for _, key := range keys {
			if isOldKey(key) {
				pipe.Unlink(ctx, key)
			}
		}
		if _, err := pipe.Exec(ctx); err != nil {
			return err
		}
		cursor = next
	}
	// Its append-only file has the payloads until it is rewritten. A host that refuses this has a schedule of its own.
	if strings.Contains(server.Info(ctx, "persistence").Val(), "aof_enabled:1") {
		server.BgRewriteAOF(ctx)
	}
	return nil
}

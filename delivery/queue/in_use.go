package queue

import (
	"context"
	"errors"
	"time"

	"github.com/redis/go-redis/v9"
)

// Running nodes keep their database's mark in Redis. Nodes of two databases on one
// Redis would take each other's tasks, and every delivery would wait for the sweeper.
const (
	markKey   = "pombo:database"
	markEvery = time.Second
	markLife  = 3 * time.Second
)

// CheckFree returns an error if nodes of another database are using a Redis. A Redis
// that does not answer passes, so that a node can start while it is away.
func CheckFree(ctx context.Context, client redis.UniversalClient, database string) error {
	// The mark of a node that was killed takes a moment to expire.
	for deadline := time.Now().Add(markLife + markEvery); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if holder := client.SetArgs(ctx, markKey, database, redis.SetArgs{Mode: "NX", TTL: markLife}); !errors.Is(holder.Err(), redis.Nil) ||
			client.Get(ctx, markKey).Val() == database {
			return nil
		}
	}
	return errors.New("--redis: nodes of another database are using this Redis; give this node the same --database, which must be PostgreSQL, or a Redis of its own")
}

func (q *Queue) markInUse(ctx context.Context) {
	for {
		q.redis.Set(ctx, markKey, q.Database, markLife) // enqueue reports a Redis that is away
		select {
		case <-time.After(markEvery):
		case <-ctx.Done():
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lastChance)
			defer cancel()
			q.redis.Del(ctx, markKey) // any node that is still running sets it again
			return
		}
	}
}

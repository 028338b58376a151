package queue

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/redisx"
)

// commands has a call of each command that the queue needs, its own or in Asynq's scripts.
// Redis checks a user's rights before it looks at the arguments. So each call that could
// write has a K that holds nothing, or arguments that are then refused, and changes nothing.
var commands = []string{
	"eval ; 1 K", "evalsha none 1 K",
	"get K", "set K none xx", "del K", "exists K", "expire K 1", "expireat K 1",
	"hget K none", "hset K a b c", "hdel K none",
	"blmove K K right right none", "rpoplpush K K", "lrem K 0 none", "lrange K 0 0",
	"sismember K none", "zadd K xx 0 none", "zrem K none", "zrange K 0 0", "zrangebyscore K 0 0",
	// These cannot be refused, so what they write is deleted.
	"lpush K none", "sadd K none", "incr K", "del K",
}

// CheckRights returns an error that names what Redis forbids the queue, in the words of an ACL.
func CheckRights(ctx context.Context, client redis.UniversalClient) error {
	var missing []string
	try := func(command, key string) error {
		var args []any
		for word := range strings.FieldsSeq(command) {
			args = append(args, strings.ReplaceAll(word, "K", key))
		}
		switch err := client.Do(ctx, args...).Err(); {
		case redis.IsPermissionError(err) && strings.Contains(err.Error(), " key"):
			prefix, _, _ := strings.Cut(key, ":")
			missing = append(missing, "~"+prefix+":*")
		case redis.IsPermissionError(err), redis.HasErrorPrefix(err, "unknown command"):
			missing = append(missing, fmt.Sprint("+", args[0]))
		case redisx.IsAway(err):
			return fmt.Errorf("--redis: %w", err)
		}
		return nil
	}
	for _, command := range commands {
		if err := try(command, keyOf(0, "probe")); err != nil {
			return err
		}
	}
	if err := try("del K", markKey+":probe"); err != nil || len(missing) == 0 {
		return err
	}
	slices.Sort(missing)
	return fmt.Errorf("--redis: the queue needs rights that this Redis or its user lacks; allow %s", strings.Join(slices.Compact(missing), " "))
}

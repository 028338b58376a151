package redisx

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// Durability is how sure pombo must be that Redis keeps what it acknowledges.
type Durability string

// The levels. Relaxed accepts losing the last two seconds or so in a crash, and
// hosts that hide their settings.
const (
	Strict  Durability = "strict"
	Relaxed Durability = "relaxed"
)

type requirement struct {
	setting         string
	strict, relaxed []string
}

var requirements = []requirement{
	{"appendonly", []string{"yes"}, []string{"yes"}},
	{"appendfsync", []string{"always"}, []string{"always", "everysec"}},
	{"no-appendfsync-on-rewrite", []string{"no"}, []string{"no", "yes"}},
	{"maxmemory-policy", []string{"noeviction"}, []string{"noeviction"}},
}

// CheckDurability returns an error that names each setting to change if Redis,
// or any server that Sentinel or a Cluster may turn to, could lose an accepted event.
func CheckDurability(ctx context.Context, client redis.UniversalClient, mode Mode, level Durability) error {
	return eachMaster(ctx, client, func(master *redis.Client) error {
		if err := checkSettings(ctx, master, level); err != nil || mode == Standalone {
			return err
		}
		return checkReplicas(ctx, master, mode, level)
	})
}

func checkSettings(ctx context.Context, server redis.Cmdable, level Durability) error {
	var faults []string
	for _, r := range requirements {
		settings, err := server.ConfigGet(ctx, r.setting).Result()
		if err != nil && !isRefusal(err) {
			return err
		}
		value, shown := settings[r.setting]
		switch {
		case !shown && level == Strict:
			return fmt.Errorf("this Redis does not show its %s setting, so pombo cannot tell whether it keeps events; "+
				"check appendonly, appendfsync and maxmemory-policy yourself, then pass --durability relaxed", r.setting)
		case !shown, slices.Contains(r.strict, value), level == Relaxed && slices.Contains(r.relaxed, value):
		case slices.Contains(r.relaxed, value):
			faults = append(faults, fmt.Sprintf("set %s to %s (it is %s; --durability relaxed accepts that)", r.setting, r.strict[0], value))
		default:
			faults = append(faults, fmt.Sprintf("set %s to %s (it is %s)", r.setting, r.strict[0], value))
		}
	}
	if len(faults) > 0 {
		return fmt.Errorf("this Redis could lose accepted events: %s", strings.Join(faults, "; "))
	}
	return nil
}

package redisx

import (
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"time"

	"github.com/redis/go-redis/v9"
)

// A replica that is down must not stop the start, nor hold it up.
const replicaPatience = 2 * time.Second

// optOuts are how a replica says that it is never to be promoted.
var optOuts = map[Mode]struct{ setting, value string }{
	Sentinel: {"replica-priority", "0"},
	Cluster:  {"cluster-replica-no-failover", "yes"},
}

var replicaLine = regexp.MustCompile(`(?m)^slave\d+:ip=([^,]+),port=(\d+)`)

// checkReplicas holds each replica that answers, and can take over, to its master's standard.
func checkReplicas(ctx context.Context, master *redis.Client, mode Mode, level Durability) error {
	info, err := master.Info(ctx, "replication").Result()
	if err != nil && !isRefusal(err) {
		return err
	}
	var faults []error
	for _, found := range replicaLine.FindAllStringSubmatch(info, -1) {
		address, login := net.JoinHostPort(found[1], found[2]), master.Options()
		options := &redis.Options{Addr: address, Username: login.Username, Password: login.Password, TLSConfig: login.TLSConfig, ContextTimeoutEnabled: true}
		if err := checkReplica(ctx, options, mode, level); err != nil {
			faults = append(faults, fmt.Errorf("the replica at %s, which a failover may promote: %w", address, err))
		}
	}
	return errors.Join(faults...)
}

func checkReplica(ctx context.Context, options *redis.Options, mode Mode, level Durability) error {
	ctx, cancel := context.WithTimeout(ctx, replicaPatience)
	defer cancel()
	replica := redis.NewClient(options)
	defer replica.Close()
	optOut := optOuts[mode]
	settings, err := replica.ConfigGet(ctx, optOut.setting).Result()
	if settings[optOut.setting] == optOut.value || err != nil && !isRefusal(err) {
		return nil
	}
	return checkSettings(ctx, replica, level)
}

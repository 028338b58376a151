package redisx

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"slices"

	"github.com/redis/go-redis/v9"
)

// The first version that has BLMOVE. Every Valkey reports a later one.
var oldestVersion = []int{6, 2}

// CheckServer returns an error if Redis is too old, or is not deployed as the
// client takes it to be. A host that hides what it is gets the benefit of the doubt.
func CheckServer(ctx context.Context, client redis.UniversalClient) error {
	_, wantsCluster := client.(*redis.ClusterClient)
	return eachMaster(ctx, client, func(server *redis.Client) error {
		info := server.InfoMap(ctx, "server")
		if err := info.Err(); err != nil && !IsRefusal(err) {
			return err
		}
		version, release := info.Item("Server", "redis_version"), make([]int, 2)
		if _, err := fmt.Sscanf(version, "%d.%d", &release[0], &release[1]); err == nil && slices.Compare(release, oldestVersion) < 0 {
			return fmt.Errorf("this Redis is version %s, and pombo needs %d.%d or later; upgrade it, or use Valkey", version, oldestVersion[0], oldestVersion[1])
		}
		mode := Mode(cmp.Or(info.Item("Server", "redis_mode"), info.Item("Server", "server_mode")))
		if mode == Sentinel || mode == Cluster && !wantsCluster {
			return fmt.Errorf("--redis: this server runs in %[1]s mode; pass --redis-mode %[1]s (example: %[2]s)", mode, exampleURLs[mode])
		}
		return nil
	})
}

// eachMaster checks the one server, or every master of a Cluster.
func eachMaster(ctx context.Context, client redis.UniversalClient, check func(*redis.Client) error) error {
	cluster, ok := client.(*redis.ClusterClient)
	if !ok {
		return check(client.(*redis.Client))
	}
	return cluster.ForEachMaster(ctx, func(_ context.Context, server *redis.Client) error {
		if err := check(server); err != nil {
			return fmt.Errorf("%s: %w", server.Options().Addr, err)
		}
		return nil
	})
}

// IsRefusal tells a server's own error from a failure to reach it.
func IsRefusal(err error) bool {
	_, refused := errors.AsType[redis.Error](err)
	return refused
}

// IsAway reports whether err may pass by itself, as a refused password or certificate will not.
func IsAway(err error) bool {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return false
	}
	if IsRefusal(err) {
		return redis.IsClusterDownError(err) || redis.IsMasterDownError(err) || redis.IsReadOnlyError(err)
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.EOF) || err != nil && noNode.MatchString(err.Error())
}

// go-redis has no error values for these.
var noNode = regexp.MustCompile(`redis: (all sentinels .* are unreachable|cluster has no nodes)`)

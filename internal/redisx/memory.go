package redisx

import (
	"context"
	"net"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
)

// InMemory starts a stand-in for Redis that keeps nothing and listens on no port.
func InMemory() (dial Dialer, stop func()) {
	server := miniredis.NewMiniRedis()
	server.ClockTTL(true)
	pipe := func(context.Context, string, string) (net.Conn, error) { return server.Dial() }
	return dialerOf(redis.Options{Dialer: pipe, Protocol: 2}), server.Close
}

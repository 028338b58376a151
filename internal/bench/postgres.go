package bench

import (
	"context"
	"crypto/rand"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5"
)

// newDatabase makes an empty database on a server, and returns its URL.
func newDatabase(ctx context.Context, server string) (location string, drop func(), err error) {
	parsed, err := url.Parse(server)
	if err == nil {
		err = requireLoopback("http://" + parsed.Host)
	}
	if err != nil {
		return "", nil, err
	}
	conn, err := pgx.Connect(ctx, server)
	if err != nil {
		return "", nil, err
	}
	name := "pombo_bench_" + strings.ToLower(rand.Text())
	drop = func() {
		_, _ = conn.Exec(context.WithoutCancel(ctx), "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)") // its name tells whoever finds it
		conn.Close(context.WithoutCancel(ctx))
	}
	if _, err := conn.Exec(ctx, "CREATE DATABASE "+name); err != nil {
		drop()
		return "", nil, err
	}
	parsed.Path = "/" + name
	return parsed.String(), drop, nil
}

// Package redisx gets pombo a Redis: it connects to the operator's and checks
// it, or runs a private one.
package redisx

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// Mode is how a Redis is deployed.
type Mode string

// The modes.
const (
	Standalone Mode = "standalone"
	Sentinel   Mode = "sentinel"
	Cluster    Mode = "cluster"
)

// Every partition's worker keeps two connections blocked, beside those that work.
const poolSize = 128

// Dialer makes clients of one Redis.
type Dialer func() redis.UniversalClient

// Parse returns the Dialer for a URL. roots are those that a rediss:// URL trusts, or nil for
// the system's. Its errors never repeat any of the URL, as the parsers' do: a password that is
// not percent-encoded spills into other parts.
func Parse(rawURL string, mode Mode, roots *x509.CertPool) (Dialer, error) {
	rawURL = valkeyScheme.ReplaceAllString(strings.TrimSpace(rawURL), "redis")
	if roots != nil && !strings.HasPrefix(strings.ToLower(rawURL), "rediss:") {
		return nil, errors.New("--redis-ca-file needs a --redis that starts with rediss://")
	}
	dial, err := parse(rawURL, mode, roots)
	if errors.Is(err, errNoMaster) {
		return nil, fmt.Errorf("--redis: %w (example: %s)", err, exampleURLs[mode])
	}
	if err != nil || spillsPassword.MatchString(rawURL) {
		return nil, fmt.Errorf("--redis: is not a URL for --redis-mode %s, or has an unknown option; "+
			"percent-encode any punctuation in the password (example: %s)", mode, exampleURLs[mode])
	}
	return dial, nil
}

var (
	errNoMaster    = errors.New("a Sentinel URL needs master_name")
	valkeyScheme   = regexp.MustCompile(`^valkey`)
	spillsPassword = regexp.MustCompile(`#|^\w+://[^/?]*/[^?]*@`)
)

var exampleURLs = map[Mode]string{
	Standalone: "redis://:password@host:6379",
	Sentinel:   "redis://host1:26379?addr=host2:26379&master_name=pombo",
	Cluster:    "redis://host1:6379?addr=host2:6379",
}

func parse(rawURL string, mode Mode, roots *x509.CertPool) (Dialer, error) {
	switch mode {
	case Sentinel:
		options, err := redis.ParseFailoverURL(rawURL)
		if err != nil {
			return nil, err
		}
		if options.MasterName == "" {
			return nil, errNoMaster
		}
		options.ContextTimeoutEnabled, options.PoolSize = true, max(options.PoolSize, poolSize)
		options.Dialer = tlsDialer(options.TLSConfig, roots, options.DialTimeout)
		return func() redis.UniversalClient { return redis.NewFailoverClient(new(*options)) }, nil
	case Cluster:
		options, err := redis.ParseClusterURL(rawURL)
		if err != nil {
			return nil, err
		}
		options.ContextTimeoutEnabled, options.PoolSize = true, max(options.PoolSize, poolSize)
		options.Dialer = tlsDialer(options.TLSConfig, roots, options.DialTimeout)
		options.ClusterStateReloadInterval = time.Second // a dead master sends no redirect
		return func() redis.UniversalClient { return redis.NewClusterClient(new(*options)) }, nil
	default:
		options, err := redis.ParseURL(rawURL)
		if err != nil {
			return nil, err
		}
		options.Dialer = tlsDialer(options.TLSConfig, roots, options.DialTimeout)
		return dialerOf(*options), nil
	}
}

func dialerOf(options redis.Options) Dialer {
	options.ContextTimeoutEnabled, options.PoolSize = true, max(options.PoolSize, poolSize)
	return func() redis.UniversalClient { return redis.NewClient(new(options)) }
}

// Await returns once Redis answers, waiting for as long as it is loading its data.
func Await(ctx context.Context, client redis.UniversalClient) error {
	for {
		err := client.Ping(ctx).Err()
		if !redis.IsLoadingError(err) {
			return err
		}
		if err := pause(ctx, 50*time.Millisecond); err != nil {
			return err
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// go-redis prints a line for every failed dial; our callers report those once.
func init() { redis.SetLogger(debugLogger{}) }

type debugLogger struct{}

func (debugLogger) Printf(ctx context.Context, format string, args ...any) {
	slog.DebugContext(ctx, fmt.Sprintf(format, args...))
}

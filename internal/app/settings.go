package app

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"
	"golang.org/x/net/http/httpguts"

	"github.com/pombo/pombo/delivery"
	"github.com/pombo/pombo/internal/datadir"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/outbound"
	"github.com/pombo/pombo/internal/redisx"
	"github.com/pombo/pombo/subscriptions"
)

// Settings are the flags of pombo serve.
type Settings struct {
	Listen    string  `group:"Serving:" default:"127.0.0.1:8080" help:"Address of the API, the console and the portal."`
	PublicURL string  `group:"Serving:" placeholder:"URL" help:"Base of links. By default, the address it listens on."`
	Role      string  `group:"Serving:" default:"all" enum:"all,api,worker" help:"all, api (accepts and answers) or worker (delivers)."`
	APIKey    string  `group:"Serving:" placeholder:"KEY" help:"The first admin key. By default, one is generated in the data directory."`
	TokenRate float64 `group:"Serving:" default:"100" help:"Requests a second that one tenant's tokens may make of a node; 0 for no limit."`

	StoreSettings
	InMemory     bool           `group:"Storage:" help:"Need no Redis and keep nothing: for trying pombo, and for applications' tests."`
	Retention    input.Duration `group:"Storage:" default:"168h" help:"How long an event is kept once none of its deliveries is pending."`
	ArchiveAfter input.Duration `group:"Storage:" default:"1h" help:"When finished events move to the archive; sooner once Redis is half full."`

	RetrySchedule    []input.Duration `group:"Delivery:" default:"10s,30s,2m,10m,1h" help:"Waits before each retry, for subscriptions that have none."`
	Timeout          input.Duration   `group:"Delivery:" default:"15s" help:"Time for one attempt, for subscriptions that have none."`
	BreakerThreshold uint32           `group:"Delivery:" default:"5" help:"Failures in a row that open a subscription's breaker."`
	BreakerCooldown  input.Duration   `group:"Delivery:" default:"30s" help:"First wait between an open breaker's probes; it doubles up to 10m."`
	DisableAfter     input.Duration   `group:"Delivery:" default:"72h" help:"Disable a subscription after 20 failures and this long with no success."`
	SignatureHeader  string           `group:"Delivery:" default:"X-Signature" help:"Name of the t=,v1= header."`
	UserAgent        string           `group:"Delivery:" placeholder:"TEXT" help:"By default, pombo/<version>."`

	AllowNetwork []outbound.Network `group:"Network:" placeholder:"[TENANT=]CIDR" help:"Networks outside the public internet that may receive, over http too."`
	DenyNetwork  []outbound.Network `group:"Network:" placeholder:"[TENANT=]CIDR" help:"Networks that may never receive."`
	AllowHTTP    bool               `group:"Network:" help:"Let public addresses receive over plain http."`
	EgressProxy  string             `group:"Network:" placeholder:"URL" help:"An http, https or socks5 proxy for every webhook."`
	CAFile       string             `group:"Network:" placeholder:"FILE" help:"PEM certificates to trust beside the system's."`

	MaxEventBytes    Bytes `group:"Limits:" default:"1MiB" help:"Largest data of one event."`
	MaxSubscriptions int   `group:"Limits:" default:"100" help:"Subscriptions in one tenant."`
	TenantBacklog    Bytes `group:"Limits:" placeholder:"SIZE" help:"One tenant's undelivered events. By default, a quarter of Redis's memory."`

	LogLevel     slog.Level `group:"Telemetry:" default:"info" help:"debug, info (a line for each attempt), warn or error."`
	LogFormat    string     `group:"Telemetry:" default:"json" enum:"json,text" help:"json or text, on standard error."`
	OTLPEndpoint string     `group:"Telemetry:" placeholder:"URL" help:"An OTLP/HTTP collector for traces, such as http://localhost:4318."`
}

// StoreSettings are the flags that find the stores and open them.
type StoreSettings struct {
	DataDir       datadir.Dir       `group:"Storage:" default:"./pombo-data" help:"With no --redis: where pombo runs a private Redis, and keeps its archive and keys."`
	MaxMemory     Bytes             `group:"Storage:" placeholder:"SIZE" help:"The private Redis's ceiling, such as 512MiB. By default, half of the machine's or container's memory."`
	Redis         string            `group:"Storage:" placeholder:"URL" help:"An external Redis, such as redis://:password@host:6379."`
	RedisMode     redisx.Mode       `group:"Storage:" default:"standalone" enum:"standalone,sentinel,cluster" help:"standalone, sentinel or cluster."`
	Durability    redisx.Durability `group:"Storage:" default:"strict" enum:"strict,relaxed" help:"strict refuses a Redis that could lose an accepted event; relaxed accepts everysec and hosts that can't be checked."`
	MinReplicas   *int              `group:"Storage:" placeholder:"N" help:"Replicas that must have an event before its 202. By default 0, and 1 with Sentinel or Cluster."`
	Partitions    int               `group:"Storage:" placeholder:"N" help:"Fixed at the first start. By default 1, and 16 with Cluster."`
	Archive       string            `group:"Storage:" placeholder:"URL|FILE" help:"Where finished history moves: a postgres:// URL, a SQLite file, or none. By default, in the data directory; none with --redis."`
	EncryptionKey []string          `group:"Storage:" placeholder:"KEY" help:"Encrypts secrets at rest. A list rotates: the first encrypts. By default, one is generated in the data directory."`
}

// ParseSettings reads flags as pombo serve does, but no variables.
func ParseSettings(flags ...string) (settings Settings, err error) {
	_, err = kong.Must(&settings).Parse(flags)
	return settings, err
}

// Bytes is a size written as 1048576, 512MiB or 2GB.
type Bytes int64

// UnmarshalText implements encoding.TextUnmarshaler.
func (b *Bytes) UnmarshalText(text []byte) error {
	size, err := humanize.ParseBytes(strings.TrimSpace(string(text)))
	if err != nil || size > 1<<50 {
		return fmt.Errorf("%q is not a size; give bytes, or a number and a unit, such as 512MiB", text)
	}
	*b = Bytes(size)
	return nil
}

func (s *StoreSettings) wantsReplicas() bool {
	return s.RedisMode != redisx.Standalone || s.MinReplicas != nil && *s.MinReplicas > 0
}

func (s *Settings) check() error {
	s.SignatureHeader = http.CanonicalHeaderKey(strings.TrimSpace(s.SignatureHeader))
	s.PublicURL, s.APIKey = strings.TrimRight(strings.TrimSpace(s.PublicURL), "/"), strings.TrimSpace(s.APIKey)
	switch {
	case s.Listen == "": // or it would be any port, of every interface
		return errors.New("--listen: is empty; give an address such as 127.0.0.1:8080")
	case s.InMemory && s.Redis != "":
		return errors.New("--in-memory keeps nothing and --redis keeps everything; give one of them")
	case s.InMemory && s.wantsReplicas():
		return errors.New("--in-memory has no replicas; leave out --redis-mode and --min-replicas")
	case s.Role != "all" && s.Redis == "":
		return fmt.Errorf("--role %s needs --redis, which its nodes share", s.Role)
	case s.Redis != "" && (s.APIKey == "" || len(s.EncryptionKey) == 0):
		return errors.New("--redis needs --api-key and --encryption-key, the same on every node; pombo keygen makes both")
	case s.MaxEventBytes < 1 || s.MaxEventBytes > delivery.MaxBatchBytes:
		return errors.New("--max-event-bytes: must be 1 to 16MiB")
	case s.MaxSubscriptions < 1 || s.MaxSubscriptions > 10_000:
		return errors.New("--max-subscriptions: must be 1 to 10000")
	case s.BreakerThreshold < 1:
		return errors.New("--breaker-threshold: must be at least 1")
	case s.BreakerCooldown == 0 || s.Retention == 0 || s.DisableAfter == 0:
		return errors.New("--breaker-cooldown, --retention and --disable-after must each be longer than 0s")
	case s.TokenRate < 0:
		return errors.New("--token-rate: must not be negative")
	case !httpguts.ValidHeaderFieldValue(s.UserAgent):
		return errors.New("--user-agent: has a line break or another control character")
	}
	if s.SignatureHeader != "X-Signature" {
		if err := subscriptions.CheckHeaderName("--signature-header", s.SignatureHeader); err != nil {
			return err
		}
	}
	public, publicErr := parseURL("--public-url", s.PublicURL, "https", "http")
	if public != nil && (public.Path != "" || public.RawQuery != "" || public.Fragment != "" || public.User != nil) {
		publicErr = errors.New("--public-url: must be a scheme and a host alone, such as https://webhooks.example.com")
	}
	return cmp.Or(publicErr, subscriptions.CheckTimeout("--timeout", s.Timeout))
}

// parseURL returns nil for no URL. Its error never quotes one, which may hold a password.
func parseURL(flag, text string, schemes ...string) (*url.URL, error) {
	if text == "" {
		return nil, nil
	}
	parsed, err := url.Parse(strings.TrimSpace(text))
	for _, scheme := range schemes {
		if err == nil && parsed.Scheme == scheme && parsed.Host != "" {
			return parsed, nil
		}
	}
	return nil, fmt.Errorf("%s: must be a URL that starts with %s:// and a host", flag, strings.Join(schemes, ":// or "))
}

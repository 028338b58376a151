package app

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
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
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/subscriptions"
)

// Settings are the flags of pombo serve.
type Settings struct {
	Listen    string  `group:"Serving:" default:"127.0.0.1:8080" help:"Address of the API, the console and the portal."`
	Role      string  `group:"Serving:" default:"all" enum:"all,api,worker" help:"all, api (accepts and answers) or worker (delivers)."`
	APIKey    string  `group:"Serving:" placeholder:"KEY" help:"The first admin key. By default, one is generated in the data directory."`
	TokenRate float64 `group:"Serving:" default:"100" help:"Requests a second that one tenant's tokens may make of a node; 0 for no limit."`

	TLSSettings
	PortalSettings
	MailSettings

	StoreSettings
	InMemory  bool           `group:"Storage:" help:"Need no Redis and keep nothing: for trying pombo, and for applications' tests."`
	Retention input.Duration `group:"Storage:" default:"168h" help:"How long an event is kept once none of its deliveries is pending."`

	Outbox string `group:"Storage:" placeholder:"URL" help:"Your application's PostgreSQL, whose table pombo_outbox is published. See pombo outbox schema."`

	RetrySchedule    []input.Duration `group:"Delivery:" default:"10s,30s,2m,10m,1h" help:"Waits before each retry, for subscriptions that have none."`
	Timeout          input.Duration   `group:"Delivery:" default:"15s" help:"Time for one attempt, for subscriptions that have none."`
	BreakerThreshold uint32           `group:"Delivery:" default:"5" help:"Failures in a row that open a subscription's breaker."`
	BreakerCooldown  input.Duration   `group:"Delivery:" default:"30s" help:"First wait between an open breaker's probes; it doubles up to 10m."`
	DisableAfter     input.Duration   `group:"Delivery:" default:"72h" help:"Disable a subscription after 20 failures and this long with no success."`
	UserAgent        string           `group:"Delivery:" placeholder:"TEXT" help:"By default, pombo/<version>."`

	SigningSettings

	AllowNetwork []outbound.Network `group:"Network:" placeholder:"[TENANT=]CIDR" help:"Networks outside the public internet that may receive, over http too."`
	DenyNetwork  []outbound.Network `group:"Network:" placeholder:"[TENANT=]CIDR" help:"Networks that may never receive."`
	AllowHTTP    bool               `group:"Network:" help:"Let public addresses receive over plain http."`
	EgressProxy  string             `group:"Network:" placeholder:"URL" help:"An http, https or socks5 proxy for every webhook."`
	CAFile       string             `group:"Network:" placeholder:"FILE" help:"PEM certificates to trust beside the system's."`

	MaxEventBytes    Bytes `group:"Limits:" default:"1MiB" help:"Largest data of one event."`
	MaxSubscriptions int   `group:"Limits:" default:"100" help:"Subscriptions in one tenant."`
	TenantBacklog    Bytes `group:"Limits:" placeholder:"SIZE" help:"One tenant's undelivered events. By default, a quarter of the database's limit, or 10GiB where it has none."`

	LogLevel     slog.Level `group:"Telemetry:" default:"info" help:"debug, info (a line for each attempt), warn or error."`
	LogFormat    string     `group:"Telemetry:" default:"json" enum:"json,text" help:"json or text, on standard error."`
	OTLPEndpoint string     `group:"Telemetry:" placeholder:"URL" help:"An OTLP/HTTP collector for traces, such as http://localhost:4318."`
}

// StoreSettings are the flags that find the database and the queue.
type StoreSettings struct {
	DataDir         datadir.Dir `group:"Storage:" default:"./pombo-data" help:"With no --redis: where pombo keeps its database and keys, and runs a private Redis."`
	Database        string      `group:"Storage:" placeholder:"URL|FILE" help:"Holds everything: a postgres:// URL, or a SQLite file for one node. By default, a file in the data directory. Required with --redis."`
	MaxDatabaseSize Bytes       `group:"Storage:" placeholder:"SIZE" help:"Near it, publishes are refused. By default, what the disk has free; no limit with PostgreSQL."`
	Redis           string      `group:"Storage:" placeholder:"URL" help:"An external Redis for the queue, such as redis://:password@host:6379. It need not be persistent."`
	RedisMode       redisx.Mode `group:"Storage:" default:"standalone" enum:"standalone,sentinel,cluster" help:"standalone, sentinel or cluster."`
	RedisCAFile     string      `group:"Storage:" name:"redis-ca-file" placeholder:"FILE" help:"PEM certificates to trust for a rediss:// URL, beside the system's."`
	MaxMemory       Bytes       `group:"Storage:" default:"256MiB" help:"The private Redis's ceiling."`
	Partitions      int         `group:"Storage:" placeholder:"N" help:"How many nodes can share the deliveries. By default 1 with SQLite and 4 with PostgreSQL. It can change while all nodes are stopped."`
	EncryptionKey   []string    `group:"Storage:" placeholder:"KEY" help:"Encrypts secrets at rest. A list rotates: the first encrypts. By default, one is generated in the data directory."`

	removedFlags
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

func (s *StoreSettings) check() error {
	s.Database, s.Redis = strings.TrimSpace(s.Database), strings.TrimSpace(s.Redis)
	switch err := s.removedFlags.check(); {
	case err != nil:
		return err
	case s.Redis != "" && s.Database == "":
		return errors.New("--redis needs --database, a postgres:// URL or a file on a lasting disk, which holds everything; " +
			"if this Redis holds the data of an earlier release, stop all of its nodes and add the flag, and pombo copies the data over")
	case s.Redis == "" && s.RedisMode != redisx.Standalone:
		return errors.New("--redis-mode needs --redis")
	case s.Redis == "" && s.RedisCAFile != "":
		return errors.New("--redis-ca-file needs --redis")
	case s.MaxMemory < 8<<20:
		return errors.New("--max-memory: must be at least 8MiB; write the unit, as in 512MiB")
	case s.MaxDatabaseSize != 0 && s.MaxDatabaseSize < 1<<20:
		return errors.New("--max-database-size: must be at least 1MiB; write the unit, as in 20GiB")
	case s.Partitions < 0 || s.Partitions > 64:
		return errors.New("--partitions: must be 1 to 64")
	}
	return nil
}

func (s *Settings) check() error {
	s.APIKey = strings.TrimSpace(s.APIKey)
	switch storeErr := s.StoreSettings.check(); {
	case s.Listen == "": // or it would be any port, of every interface
		return errors.New("--listen: is empty; give an address such as 127.0.0.1:8080")
	case s.InMemory && (s.Redis != "" || s.Database != ""):
		return errors.New("--in-memory keeps nothing; leave it out, or leave out --redis and --database")
	case storeErr != nil:
		return storeErr
	case s.Role != "all" && (s.Redis == "" || !sqldb.IsPostgres(s.Database)):
		return fmt.Errorf("--role %s needs --redis and a postgres:// --database, which its nodes share", s.Role)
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
	return cmp.Or(s.TLSSettings.check(), s.SigningSettings.check(), s.PortalSettings.check(), s.MailSettings.check(), subscriptions.CheckTimeout("--timeout", s.Timeout))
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

// Package doctor checks a service's set-up and its store, and says what to do.
// It changes nothing, so it is safe beside a running service.
package doctor

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/delivery/queue"
	"github.com/pombo/pombo/internal/redisx"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/subscriptions"
)

// Level is how bad a finding is.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Failure Level = "failure"
)

// Finding is the result of one check.
type Finding struct {
	Check  string `json:"check"`
	Level  Level  `json:"level"`
	Detail string `json:"detail"`
	Remedy string `json:"remedy,omitempty"`
}

// Patient is what the doctor examines: a service's database, its Redis and its encryption keys.
type Patient struct {
	Store *store.Store
	Redis redis.UniversalClient // nil if the private one is not running
	Keys  subscriptions.Keyring
}

const (
	lowSpace = 0.7
	longWait = 5 * time.Minute // beyond when a delivery was due
)

type examination struct {
	Patient
	survey store.Survey
}

// Examine runs every check. One that cannot run is a failure.
func Examine(ctx context.Context, patient Patient) (findings []Finding) {
	e := &examination{Patient: patient}
	for _, check := range []struct {
		name string
		run  func(context.Context) (Finding, error)
	}{
		{"database", e.database}, {"space", e.space}, {"durability", e.durability}, {"queue", e.queue},
		{"keys", e.keys}, {"deliveries", e.deliveries}, {"partitions", e.partitions}, {"invariant", e.invariant},
	} {
		finding, err := check.run(ctx)
		if err != nil {
			finding = found(Failure, "%v", err)
		}
		finding.Check = check.name
		findings = append(findings, finding)
	}
	return findings
}

func found(level Level, format string, args ...any) Finding {
	return Finding{Level: level, Detail: fmt.Sprintf(format, args...)}
}

// worse returns the finding at another level, with what to do.
func (f Finding) worse(level Level, remedy string) Finding {
	f.Level, f.Remedy = level, remedy
	return f
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

func (e *examination) database(ctx context.Context) (_ Finding, err error) {
	kind := "PostgreSQL"
	if file := e.Store.DB().File(); file != "" {
		kind = "SQLite in " + file
	}
	if restoring, _ := e.Store.Restoring(ctx); restoring { // the survey reports a database that cannot be read
		return Finding{}, store.ErrRestoring
	}
	e.survey, err = e.Store.Survey(ctx)
	return found(OK, "%s; format %d; subscriptions: %s", kind, store.Format, humanize.Comma(int64(e.survey.Subscriptions))), err
}

func (e *examination) space(ctx context.Context) (Finding, error) {
	const remedy = "raise --max-database-size or free some disk, shorten --retention, or resume or mend subscriptions that have a backlog"
	err := e.Store.MeasureSpace(ctx)
	space := e.Store.Space()
	finding := found(OK, "the database uses %s of %s (%.0f%%)", size(space.Used), size(space.Limit), 100*space.Share())
	switch {
	case space.Limit == 0:
		return found(OK, "the database holds about %s and has no limit; pombo cannot see PostgreSQL's disk", size(space.Used)), err
	case space.Full():
		return finding.worse(Failure, "new events are refused: "+remedy), err
	case space.Share() >= lowSpace:
		return finding.worse(Warning, remedy), err
	}
	return finding, err
}

func (e *examination) queue(ctx context.Context) (Finding, error) {
	if e.Redis == nil {
		return found(OK, "not checked: no --redis was given, and no private Redis is running"), nil
	}
	if err := e.Redis.Ping(ctx).Err(); err != nil {
		return found(Failure, "Redis does not answer: %v", err).worse(Failure, "start it, or correct --redis; events are accepted meanwhile, and deliveries wait"), nil
	}
	return found(OK, "Redis answers, and holds nothing that the database lacks"), cmp.Or(redisx.CheckServer(ctx, e.Redis), queue.CheckRights(ctx, e.Redis))
}

func (e *examination) keys(ctx context.Context) (Finding, error) {
	inUse, err := e.Store.EncryptionKeys(ctx)
	for _, fingerprint := range inUse {
		if !e.Keys.Has(fingerprint) {
			return found(Failure, "secrets need an encryption key that was not given (fingerprint %s); add it to --encryption-key", fingerprint), nil
		}
	}
	if len(inUse) > 1 {
		return found(Warning, "secrets are under %d encryption keys; keep them all until a service has encrypted everything with the first", len(inUse)), nil
	}
	return found(OK, "the encryption key opens every secret"), err
}

func (e *examination) deliveries(context.Context) (Finding, error) {
	s := e.survey
	finding := found(OK, "%s pending, the oldest due for %s; subscriptions paused: %d, disabled: %d, with an open breaker: %d",
		humanize.Comma(int64(s.Pending)), s.OldestDue.Round(time.Second), s.Paused, s.Disabled, s.OpenBreakers)
	if s.OldestDue > longWait {
		return finding.worse(Warning, "see that a worker is running; if one is, a slow endpoint, a rate_limit, ordering or a replay is holding a subscription back"), nil
	}
	return finding, nil
}

func (e *examination) partitions(context.Context) (Finding, error) {
	s := e.survey
	finding := found(OK, "%d, of which %d have no owner; nodes running: %d", s.Partitions, s.Unowned, s.Nodes)
	if s.Unowned > 0 && s.Nodes > 0 {
		return finding.worse(Warning, "their deliveries wait; unless a node has just started or stopped, start one with --role all or worker"), nil
	}
	return finding, nil
}

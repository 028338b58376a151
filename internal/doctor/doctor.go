// Package doctor checks a service's set-up and its store, and says what to do.
// It changes nothing, so it is safe beside a running service.
package doctor

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/archive"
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

// Patient is a service's stores, with the settings that it runs with.
type Patient struct {
	Redis        redis.UniversalClient
	RedisMode    redisx.Mode
	Store        *store.Store
	Archive      *archive.Archive // nil if there is none
	Keys         subscriptions.Keyring
	Durability   redisx.Durability
	ArchiveAfter time.Duration
}

const (
	lowMemory = 0.7
	longWait  = 5 * time.Minute // beyond when a delivery or a move was due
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
		{"store", e.store}, {"durability", e.durability}, {"memory", e.memory}, {"keys", e.keys},
		{"deliveries", e.deliveries}, {"archive", e.archive}, {"invariant", e.invariant},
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

func (e *examination) store(ctx context.Context) (_ Finding, err error) {
	if err := e.Store.MeasureMemory(ctx); err != nil {
		return Finding{}, err
	}
	if e.survey, err = e.Store.Survey(ctx); err != nil {
		return Finding{}, err
	}
	return found(OK, "format %d; partitions: %d; subscriptions: %s; finished events in Redis: %s", store.Format, len(e.Store.Partitions()),
		humanize.Comma(int64(e.survey.Subscriptions)), humanize.Comma(e.survey.Finished)), e.Store.Whole()
}

func (e *examination) durability(ctx context.Context) (Finding, error) {
	if err := redisx.CheckDurability(ctx, e.Redis, e.RedisMode, e.Durability); err != nil {
		return Finding{}, err
	}
	if err := redisx.CheckDurability(ctx, e.Redis, e.RedisMode, redisx.Strict); err != nil {
		return found(Warning, "%v", err), nil
	}
	return found(OK, "Redis syncs every write and evicts nothing"), nil
}

func (e *examination) memory(context.Context) (Finding, error) {
	const remedy = "give Redis more memory, resume or mend subscriptions that have a backlog, or keep less history in it with --archive or a shorter --retention"
	memory := e.Store.Fullest()
	finding := found(OK, "Redis uses %s of %s (%.0f%%)", size(memory.Used), size(memory.Limit), 100*memory.Share())
	switch {
	case memory.Share() >= store.FullAt:
		return finding.worse(Failure, "new events are refused: "+remedy), nil
	case memory.Share() >= lowMemory:
		return finding.worse(Warning, remedy), nil
	}
	return finding, nil
}

func (e *examination) keys(ctx context.Context) (Finding, error) {
	inUse, err := e.Store.KeysInUse(ctx)
	for _, fingerprint := range slices.Sorted(maps.Keys(inUse)) {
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

func (e *examination) archive(ctx context.Context) (Finding, error) {
	if e.Archive == nil {
		return found(OK, "none: Redis keeps all history"), nil
	}
	stats, err := e.Archive.Stats(ctx)
	lag := max(e.survey.OldestFinished-e.ArchiveAfter, 0)
	finding := found(OK, "events: %s, in %s; moves are %s behind", humanize.Comma(stats.Events), size(stats.Bytes), lag.Round(time.Second))
	if lag > longWait {
		finding = finding.worse(Warning, "see that a worker is running and that the archive's disk has room; the worker's log says why moves fail")
	}
	return finding, err
}

func (e *examination) invariant(ctx context.Context) (Finding, error) {
	breaches, err := audit(ctx, e.Store)
	if len(breaches) == 0 {
		return found(OK, "every pending delivery has its place, counters agree and nothing is orphaned"), err
	}
	return Finding{Detail: describe(breaches)}.worse(Failure,
		"keep a copy of the data, then pombo export and pombo import into an empty store, which builds every queue, index and counter again"), err
}

package format1

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

// tenant is all of a tenant but its events, in the shape that exports have.
// Positions are strings in these documents, since Lua's numbers have too few digits.
type tenant struct {
	Name  string       `json:"name"`
	Now   webhook.Time `json:"now,string"` // no position so far is later
	State string       `json:"state"`
	Lanes []lane       `json:"lanes"` // those that are not deleted
	Jobs  []job        `json:"jobs"`  // the replays
}

type tenantState struct {
	Created  webhook.Time `json:"created,string"`
	Erased   webhook.Time `json:"erased,string"` // events up to here belong to an erased tenant with the same name
	Expired  string       `json:"expired"`       // a place, as two numbers of 16 digits
	Accepted int64        `json:"accepted"`
	Lanes    int          `json:"lanes"`
}

type lane struct {
	Number          int    `json:"number,string"`
	Subscription    string `json:"subscription"`
	State           string `json:"state"`
	FilterErrors    int    `json:"filter_errors,string"`
	LastFilterError string `json:"last_filter_error"`

	pausedSince, unhealthySince millis // exports lack these
}

type laneState struct {
	ID         string                     `json:"id"`
	Status     webhook.SubscriptionStatus `json:"status"`
	Reason     string                     `json:"reason"`
	Hold       millis                     `json:"hold"`
	Failing    millis                     `json:"failing"`
	Failures   int                        `json:"failures"`
	Unreported int                        `json:"unreported"`
	Reported   millis                     `json:"reported"`

	Rate     float64 `json:"rate"`
	Tokens   float64 `json:"tokens"`
	Refilled millis  `json:"refilled"`

	Breaker *struct {
		At       millis `json:"at"`
		Cooldown int64  `json:"cooldown"`
		Free     bool   `json:"free"`
	} `json:"breaker"`
	Gate struct {
		Job string `json:"job"`
	} `json:"gate"`
}

type job struct {
	ID    string `json:"id"`
	State string `json:"state"`
	Due   millis `json:"due,string"`
}

type jobState struct {
	Status           webhook.ReplayStatus `json:"status"`
	Cursor           webhook.Position     `json:"cursor,string"`
	Before           webhook.Position     `json:"before,string"`
	Lane             int                  `json:"lane"`
	Subscription     string               `json:"subscription"`
	IncludeSucceeded bool                 `json:"include_succeeded"`
	Scanned          int                  `json:"scanned"`
	Queued           int                  `json:"queued"`
}

func parse[T any](document string) (value T, err error) {
	if json.Unmarshal([]byte(document), &value) != nil {
		err = webhook.ErrDamaged
	}
	return value, err
}

// convert returns the tenant as format 2 has it.
func (t *tenant) convert() (*store.TenantRecords, error) {
	state, err := parse[tenantState](t.State)
	if err != nil {
		return nil, err
	}
	records := &store.TenantRecords{Tenant: webhook.Tenant{Name: t.Name, Created: state.Created, Accepted: state.Accepted, LastSubscription: state.Lanes}}
	if len(state.Expired) == 32 {
		records.Tenant.Expired.Due, _ = webhook.ParseTime(state.Expired[:16])
		records.Tenant.Expired.Position, _ = webhook.ParseTime(state.Expired[16:])
	}
	gating := map[string]bool{}
	for _, l := range t.Lanes {
		state, stateErr := parse[laneState](l.State)
		document, err := parse[struct{ Sealed struct{ Key string } }](l.Subscription)
		if err := cmp.Or(stateErr, err); err != nil {
			return nil, err
		}
		gating[state.Gate.Job] = true
		records.Subscriptions = append(records.Subscriptions,
			store.SealedSubscription{Subscription: l.convert(state, t.Now), EncryptionKey: document.Sealed.Key, Document: l.Subscription})
	}
	for _, j := range t.Jobs {
		state, err := parse[jobState](j.State)
		if err != nil {
			return nil, err
		}
		records.Replays = append(records.Replays, webhook.Replay{
			Number: state.Lane, ID: j.ID, Status: state.Status, Due: j.Due.time(),
			SubscriptionID: state.Subscription, After: state.Cursor, Before: state.Before,
			IncludeSucceeded: state.IncludeSucceeded, Gated: gating[j.ID], Scanned: state.Scanned, Queued: state.Queued, Uncounted: state.Queued,
		})
	}
	return records, nil
}

const betweenReports = 30 * time.Second

func (l lane) convert(old laneState, now webhook.Time) webhook.Subscription {
	sub := webhook.Subscription{
		Number: l.Number, ID: old.ID, Status: old.Status,
		StatusSince: cmp.Or(l.pausedSince.time(), l.unhealthySince.time(), now), DisabledReason: old.Reason,
		Health:       webhook.Health{HeldUntil: old.Hold.time(), FailingSince: old.Failing.time(), Failures: old.Failures},
		FilterErrors: l.FilterErrors, LastFilterError: l.LastFilterError, FilterErrorEnds: now.Add(24 * time.Hour),
		UnreportedFailures: old.Unreported, NextReport: old.Reported.time().Add(betweenReports),
	}
	if b := old.Breaker; b != nil {
		sub.Health.Breaker = webhook.Breaker{
			OpenedAt: cmp.Or(l.unhealthySince.time(), old.Failing.time(), now), ProbeAt: b.At.time(),
			Cooldown: time.Duration(b.Cooldown) * time.Millisecond,
		}
		if !b.Free {
			sub.Health.Breaker.NewAfter = now
		}
	}
	if old.Rate > 0 && old.Rate < 1 && old.Refilled != 0 {
		sub.Health.LastPacedAt = old.Refilled.time().Add(-time.Duration(old.Tokens / old.Rate * float64(time.Second)))
	}
	return sub
}

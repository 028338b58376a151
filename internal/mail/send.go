package mail

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/tenants"
	"github.com/pombo/pombo/internal/webhook"
)

const (
	sendTimeout = time.Minute
	// A claim outlasts the send, and the saving of its result.
	claimLife = 2 * sendTimeout
	// The waits double from Timing.Gather, so the last try is about 17 hours after the first.
	mostDeferrals = 10
)

// A draft is a job's mail.
type draft struct {
	tenant  string
	address string
	letter  *letter // nil if there is nothing to say
	told    told    // once the letter is sent
}

// sendNext works on one job. An error means that the database or the mail server is at fault.
func (m *Mailer) sendNext(running context.Context) (more bool, err error) {
	// A node that stops saves the result of its last mail, or else the next node would repeat it.
	ctx := context.WithoutCancel(running)
	j, err := m.claimNext(running)
	if j == nil || err != nil {
		return false, err
	}
	d, err := m.draftFor(ctx, j)
	if err != nil {
		return false, err
	}
	now, cappedUntil := m.store.Now(), webhook.Time(0)
	err = m.write(ctx, func(tx *sqldb.Tx) {
		if d.letter == nil {
			m.finish(tx, j, d.told)
		} else if cappedUntil = j.count(tx, d.address, now); cappedUntil != 0 {
			j.postpone(tx, cappedUntil)
		}
	})
	log := m.log.With("tenant", d.tenant, "kind", j.kind)
	if cappedUntil != 0 {
		log.Info("a mail waits for its cap", "until", cappedUntil.UTC())
	}
	if err != nil || d.letter == nil || cappedUntil != 0 {
		return true, err
	}

	// The time runs from the claim, so a node that was frozen sends nothing that another has taken over.
	sending, cancel := context.WithTimeout(running, j.claim.Add(sendTimeout-claimLife).Sub(m.store.Now()))
	defer cancel()
	sendErr := m.send(sending, d.address, d.letter)
	refusal, refused := errors.AsType[refusal](sendErr)
	err = m.write(ctx, func(tx *sqldb.Tx) {
		switch {
		case sendErr == nil:
			log.Info("mail sent")
			m.finish(tx, j, d.told)
		case !refused:
			j.uncount(tx, d.address, now)
			j.postpone(tx, m.store.Now())
		case refusal.temporary && j.deferrals < mostDeferrals:
			log.Info("the mail server deferred a mail", "error", sendErr)
			wait := m.config.Gather << j.deferrals
			j.deferrals++
			j.uncount(tx, d.address, now)
			j.postpone(tx, m.store.Now().Add(wait))
		default:
			log.Warn("the mail server refused a mail, which is dropped", "error", sendErr)
			m.finish(tx, j, d.withoutNews(j.told))
		}
	})
	if refused {
		return true, err
	}
	return true, cmp.Or(err, sendErr)
}

// withoutNews returns what the address knows if the letter never arrives. It leaves out
// the endpoints that have recovered, or else the letter would be written again and again.
func (d *draft) withoutNews(before told) told {
	known := told{}
	for number, last := range before {
		if _, stillBad := d.told[number]; stillBad {
			known[number] = last
		}
	}
	return known
}

func (m *Mailer) draftFor(ctx context.Context, j *job) (d draft, err error) {
	tenant, err := m.store.TenantByID(ctx, j.tenant)
	if errors.Is(err, store.ErrNotFound) {
		return d, nil
	} else if err != nil {
		return d, err
	}
	profile, err := m.store.Profile(ctx, j.tenant)
	email := j.addressIn(profile)
	if err != nil || email.Address == "" {
		return d, err
	}
	d = draft{tenant: tenant.Name, address: email.Address, told: told{}}
	if j.kind == confirmation {
		if expires := email.Added.Add(tenants.ConfirmationLife); expires > m.store.Now() {
			d.letter = confirmationLetter(m.config, tenant.Name, email.Code, expires)
		}
		return d, nil
	}

	_, stored, err := m.store.TenantState(ctx, tenant.Name)
	if err != nil {
		return d, err
	}
	var keys []webhook.SubscriptionKey
	news := told{}
	for i := range stored {
		s := &stored[i]
		if s.TenantID != j.tenant || s.Status == webhook.Deleted { // the name may have gone to a new tenant
			continue
		}
		current, isNews := newsOf(s, j.told[s.Number], m.store.Now().Add(-m.config.FailingAfter))
		if current.Condition == failing || current.Condition == disabled {
			d.told[s.Number] = current
		}
		if isNews {
			keys, news[s.Number] = append(keys, s.SubscriptionKey), current
		}
	}
	found, err := m.subscriptions.ByKey(ctx, keys)
	var items []item
	for _, key := range keys {
		if s := found[key]; s != nil && s.Target != nil { // damaged settings have no URL
			items = append(items, item{s, news[key.Number]})
		}
	}
	if len(items) > 0 {
		d.letter = alertLetter(m.config, profile.Name, items)
	}
	return d, err
}

package store

import (
	"cmp"
	"context"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

const (
	// Notices are stored even when the database is full, so a subscription that flaps,
	// or is resumed in a loop, may raise only this many of each type in an hour.
	noticesPerHour = 120
	// Failure notices are batched, so they stay under that limit.
	gatherFailures = time.Second
	betweenReports = 30 * time.Second
)

// notify stores a notice about a subscription, to be published after the commit.
func (c *change) notify(sub *webhook.Subscription, notice webhook.Notice) {
	tenant := c.tenants[sub.TenantID].Name
	if tenant == webhook.NoticeTenant {
		return // or a broken endpoint for notices would feed itself
	}
	if c.now.Sub(sub.NoticesSince) >= time.Hour {
		sub.NoticesSince, sub.Notices = c.now, map[string]int{}
	}
	if sub.Notices[notice.Type]++; sub.Notices[notice.Type] <= noticesPerHour {
		notice.ID, notice.At, notice.Tenant, notice.Subscription = newNoticeID(), c.now, tenant, sub.ID
		if notice.TenantName = profileOf(c.Tx, sub.TenantID).Name; sub.Health.LatestFailed() {
			notice.LastStatus = sub.Health.LastFailure.StatusCode
		}
		insertNotice(c.Tx, notice)
	}
}

// AddNotice stores a notice that belongs to no change of the store's. One with the same id may be waiting already.
func (s *Store) AddNotice(ctx context.Context, notice webhook.Notice) error {
	notice.ID, notice.At = cmp.Or(notice.ID, newNoticeID()), cmp.Or(notice.At, s.Now())
	return s.db.Write(ctx, func(tx *sqldb.Tx) error {
		insertNotice(tx, notice)
		return nil
	})
}

func newNoticeID() string { return "ntc_" + ulid.Make().String() }

// warnOfCertificate raises a notice 30 days, 7 days and 1 day before a client certificate expires.
func (c *change) warnOfCertificate(sub *webhook.Subscription) {
	if sub.NextWarning == 0 || sub.NextWarning > c.now {
		return
	}
	sub.NextWarning = 0
	for _, ahead := range []time.Duration{1, 7, 30} {
		if at := sub.CertificateEnds.Add(-ahead * 24 * time.Hour); at > c.now {
			sub.NextWarning = at
		}
	}
	if sub.CertificateEnds.Sub(c.now) <= 30*24*time.Hour {
		c.notify(sub, webhook.Notice{Type: webhook.CertificateNotice, ExpiresAt: sub.CertificateEnds.UTC()})
	}
}

func insertNotice(tx *sqldb.Tx, n webhook.Notice) {
	tx.Exec("INSERT INTO pombo_notices (id, at, type, data) VALUES ($1, $2, $3, $4) ON CONFLICT (id) DO NOTHING", n.ID, n.At, n.Type, encode(tx, n))
}

func (c *change) countFailure(key webhook.SubscriptionKey) {
	if sub := c.subscription(key); sub != nil {
		if sub.UnreportedFailures++; sub.UnreportedFailures == 1 {
			sub.NextReport = max(sub.NextReport, c.now.Add(gatherFailures))
		}
	}
}

func (c *change) reportFailures(sub *webhook.Subscription) {
	if sub.UnreportedFailures > 0 && sub.NextReport <= c.now {
		notice := webhook.Notice{Type: webhook.FailedNotice, Count: sub.UnreportedFailures}
		if last := sub.Health.LastFailure; last.At >= sub.NextReport.Add(-betweenReports) { // an older one is not among these
			notice.LastStatus = last.StatusCode
		}
		c.notify(sub, notice)
		sub.UnreportedFailures, sub.NextReport = 0, c.now.Add(betweenReports)
	}
}

// Notices returns the oldest notices that have yet to be published.
func (s *Store) Notices(ctx context.Context, limit int) ([]webhook.Notice, error) {
	return read(ctx, s, func(tx *sqldb.Tx) (notices []webhook.Notice) {
		for row := range tx.Query("SELECT id, at, type, data FROM pombo_notices ORDER BY id LIMIT $1", limit) {
			var n webhook.Notice
			var data string
			if row.Scan(&n.ID, &n.At, &n.Type, &data) {
				decode(tx, data, &n)
			}
			notices = append(notices, n)
		}
		return notices
	})
}

// RemoveNotices forgets notices that have been published.
func (s *Store) RemoveNotices(ctx context.Context, notices []webhook.Notice) error {
	var ids sqldb.Inputs
	for _, n := range notices {
		ids.Add(n.ID)
	}
	return s.db.Write(ctx, func(tx *sqldb.Tx) error {
		tx.ExecEach("DELETE FROM pombo_notices WHERE id = $1", ids)
		return nil
	})
}

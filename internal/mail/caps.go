package mail

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

const capPeriod = 24 * time.Hour

// caps are the most mails in capPeriod. Each kind is counted apart, so that a stranger who asks
// for confirmations cannot use up an address's alerts.
var caps = map[kind]struct{ tenant, mailbox, both int }{
	alert:        {tenant: 100, mailbox: 50, both: 10},
	confirmation: {tenant: 10, mailbox: 3, both: 3},
}

// mailboxOf gives one digest to the spellings that commonly reach one person, such as a.b+1@ and ab@.
func mailboxOf(address string) string {
	at := strings.LastIndex(address, "@")
	local, _, _ := strings.Cut(address[:at], "+")
	return digestOf(strings.ReplaceAll(local, ".", "") + address[at:])
}

// freeAt returns when fewer than most of the mails that match will be within capPeriod.
func freeAt(tx *sqldb.Tx, most int, kind kind, match string, args ...any) webhook.Time {
	var sent webhook.Time
	if !tx.Get("SELECT at FROM pombo_mail_sent WHERE kind = $1 AND "+match+" ORDER BY at DESC LIMIT 1 OFFSET $2", append([]any{kind, most - 1}, args...)...).Scan(&sent) {
		return 0
	}
	return sent.Add(capPeriod)
}

// count adds a mail to the counts, before it is sent so that a crash cannot hide it. If a cap
// forbids that, it returns when to try again.
func (j *job) count(tx *sqldb.Tx, address string, now webhook.Time) (cappedUntil webhook.Time) {
	most, mailbox := caps[j.kind], mailboxOf(address)
	cappedUntil = max(
		freeAt(tx, most.tenant, j.kind, "tenant = $3", j.tenant),
		freeAt(tx, most.mailbox, j.kind, "mailbox = $3", mailbox),
		freeAt(tx, most.both, j.kind, "tenant = $3 AND mailbox = $4", j.tenant, mailbox))
	if cappedUntil > now {
		return cappedUntil
	}
	tx.Exec("INSERT INTO pombo_mail_sent (tenant, kind, mailbox, at) VALUES ($1, $2, $3, $4)", j.tenant, j.kind, mailbox, now)
	return 0
}

// uncount takes back a mail that the server did not take.
func (j *job) uncount(tx *sqldb.Tx, address string, at webhook.Time) {
	tx.Exec("DELETE FROM pombo_mail_sent WHERE tenant = $1 AND kind = $2 AND mailbox = $3 AND at = $4", j.tenant, j.kind, mailboxOf(address), at)
}

// checkConfirmations tells a tenant of its own cap. An address's cap only delays the mail, since
// a refusal would show that other tenants have asked for that address.
func checkConfirmations(tx *sqldb.Tx, tenant webhook.TenantID, now webhook.Time) error {
	most := caps[confirmation].tenant
	if until := freeAt(tx, most, confirmation, "tenant = $3", tenant); until > now {
		return problem.Later(http.StatusTooManyRequests, until.Sub(now), "emails: %d new addresses can be added in a day; try again after %s", most, shownTime(until.Add(time.Minute)))
	}
	return nil
}

func (m *Mailer) expireCounts(ctx context.Context) (more bool, err error) {
	return false, m.write(ctx, func(tx *sqldb.Tx) {
		tx.Exec("DELETE FROM pombo_mail_sent WHERE at < $1", m.store.Now().Add(-capPeriod))
	})
}

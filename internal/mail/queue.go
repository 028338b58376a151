package mail

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json/v2"
	"slices"
	"strings"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/webhook"
)

type kind string

const (
	alert        kind = "alert"
	confirmation kind = "confirmation"
)

// A job is a row of pombo_mail that this node has claimed.
type job struct {
	tenant    webhook.TenantID
	kind      kind
	recipient string       // the digest of an address, which itself is only in the tenant's profile
	claim     webhook.Time // the row's due time, at which another node may take it over
	deferrals int
	told      told
}

const isJob = "tenant = $1 AND kind = $2 AND recipient = $3"

func digestOf(text string) string {
	digest := sha256.Sum256([]byte(strings.ToLower(text)))
	return hex.EncodeToString(digest[:16])
}

// AskToConfirm queues the mail with an address's code, in the transaction that adds the address.
func (m *Mailer) AskToConfirm(tx *sqldb.Tx, tenant *webhook.Tenant, email webhook.UnconfirmedEmail) error {
	tx.Lock(lockName)
	enqueue(tx, tenant.ID, confirmation, email.Address, m.store.Now())
	return checkConfirmations(tx, tenant.ID, m.store.Now())
}

// EmailsChanged forgets the addresses that a profile has lost, and lets its new ones hear of what is already wrong.
func (m *Mailer) EmailsChanged(tx *sqldb.Tx, tenant webhook.TenantID, profile webhook.Profile) {
	tx.Lock(lockName)
	var lost sqldb.Inputs
	for row := range tx.Query("SELECT kind, recipient FROM pombo_mail WHERE tenant = $1", tenant) {
		var j job
		if row.Scan(&j.kind, &j.recipient) && j.addressIn(profile).Address == "" {
			lost.Add(tenant, j.kind, j.recipient)
		}
	}
	tx.ExecEach("DELETE FROM pombo_mail WHERE "+isJob, lost)
	if tx.Get("SELECT 1 FROM pombo_mail_watched WHERE tenant = $1 LIMIT 1", tenant).Scan(new(int)) {
		m.enqueueAlerts(tx, tenant, profile)
	}
}

// addressIn returns the job's address, with its code if it awaits confirmation, or nothing if the profile has lost it.
func (j *job) addressIn(profile webhook.Profile) (none webhook.UnconfirmedEmail) {
	candidates := profile.Unconfirmed
	if j.kind == alert {
		candidates = nil
		for _, address := range profile.Emails {
			candidates = append(candidates, webhook.UnconfirmedEmail{Address: address})
		}
	}
	if i := slices.IndexFunc(candidates, func(e webhook.UnconfirmedEmail) bool { return digestOf(e.Address) == j.recipient }); i >= 0 {
		return candidates[i]
	}
	return none
}

func (m *Mailer) enqueueAlerts(tx *sqldb.Tx, tenant webhook.TenantID, profile webhook.Profile) {
	for _, address := range profile.Emails {
		enqueue(tx, tenant, alert, address, m.store.Now().Add(m.config.Gather))
	}
}

// enqueue does not move the due time of a row that has one, since that time
// may be the end of a node's claim or of a wait for a cap.
func enqueue(tx *sqldb.Tx, tenant webhook.TenantID, kind kind, address string, due webhook.Time) {
	tx.Exec(`INSERT INTO pombo_mail (tenant, kind, recipient, due, again, deferrals, told) VALUES ($1, $2, $3, $4, 0, 0, '{}')
		ON CONFLICT (tenant, kind, recipient) DO UPDATE SET again = 1, due = CASE WHEN pombo_mail.due = 0 THEN excluded.due ELSE pombo_mail.due END`,
		tenant, kind, digestOf(address), due)
}

// claimNext returns the job that has been due the longest, or nil.
func (m *Mailer) claimNext(ctx context.Context) (claimed *job, err error) {
	var j job
	var told string
	find := func(tx *sqldb.Tx) bool {
		return tx.Get("SELECT tenant, kind, recipient, deferrals, told FROM pombo_mail WHERE due > 0 AND due <= $1 ORDER BY due LIMIT 1", m.store.Now()).
			Scan(&j.tenant, &j.kind, &j.recipient, &j.deferrals, &told)
	}
	// An idle node only reads.
	var found bool
	if err = m.read(ctx, func(tx *sqldb.Tx) { found = find(tx) }); !found || err != nil {
		return nil, err
	}
	err = m.write(ctx, func(tx *sqldb.Tx) {
		if find(tx) {
			claimed, j.claim = &j, m.store.Now().Add(claimLife)
			tx.Exec("UPDATE pombo_mail SET due = $4, again = 0 WHERE "+isJob, j.tenant, j.kind, j.recipient, j.claim)
		}
	})
	if claimed == nil || err != nil {
		return nil, err
	}
	return claimed, json.Unmarshal([]byte(told), &j.told)
}

func (j *job) postpone(tx *sqldb.Tx, until webhook.Time) {
	tx.Exec("UPDATE pombo_mail SET due = $5, deferrals = $6 WHERE "+isJob+" AND due = $4", j.tenant, j.kind, j.recipient, j.claim, until, j.deferrals)
}

// finish saves what the address now knows. The row is due again if there has been news since the claim.
func (m *Mailer) finish(tx *sqldb.Tx, j *job, known told) {
	document, err := json.Marshal(known)
	tx.Fail(err)
	tx.Exec("UPDATE pombo_mail SET due = again * $5, deferrals = 0, told = $6 WHERE "+isJob+" AND due = $4",
		j.tenant, j.kind, j.recipient, j.claim, m.store.Now().Add(m.config.Gather), string(document))
	tx.Exec("DELETE FROM pombo_mail WHERE "+isJob+" AND due = 0 AND told = '{}'", j.tenant, j.kind, j.recipient)
	// Watch every endpoint that the address believes to be failing or disabled. One that
	// recovered, and failed again before that was mailed, has dropped off the list.
	for number := range known {
		tx.Exec("INSERT INTO pombo_mail_watched (tenant, number, unhealthy_since) VALUES ($1, $2, 0) ON CONFLICT DO NOTHING", j.tenant, number)
	}
}

// Package mail tells tenants by e-mail that an endpoint is failing, was disabled or has recovered.
//
// The queue holds no text. A row says that an address may be owed a mail, and what it was last
// told. The mail is written as it is sent, from the subscriptions as they then are. So whatever
// delays a mail also gathers more news into it, and no mail is out of date.
package mail

import (
	"cmp"
	"context"
	"crypto/x509"
	"log/slog"
	netmail "net/mail"
	"sync"
	"time"

	"github.com/pombo/pombo/internal/console/brand"
	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/subscriptions"
)

// Config is the operator's settings for mail.
type Config struct {
	Server    Server
	Roots     *x509.CertPool // the system's when nil
	From      *netmail.Address
	Brand     brand.Brand
	PublicURL string
	Timing
}

// Timing is for tests to shorten.
type Timing struct {
	FailingAfter time.Duration // how long an endpoint fails before a mail says so; 15m when zero
	Gather       time.Duration // how long news waits for more, which also sets the pace of checks and retries; 1m when zero
}

// Mailer is safe for concurrent use, and any number of nodes can run one over the same store.
type Mailer struct {
	store         *store.Store
	subscriptions *subscriptions.Registry
	config        Config
	log           *slog.Logger
}

// New returns a Mailer, which sends nothing until it is run.
func New(store *store.Store, registry *subscriptions.Registry, config Config, log *slog.Logger) *Mailer {
	config.FailingAfter = cmp.Or(config.FailingAfter, 15*time.Minute)
	config.Gather = cmp.Or(config.Gather, time.Minute)
	return &Mailer{store: store, subscriptions: registry, config: config, log: log}
}

// Run watches subscriptions and sends mail until ctx ends.
func (m *Mailer) Run(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { m.repeat(ctx, "watch subscriptions", m.config.Gather/2, m.watch) })
	loops.Go(func() { m.repeat(ctx, "send", m.config.Gather/60, m.sendNext) })
	loops.Go(func() { m.repeat(ctx, "expire counts", 10*m.config.Gather, m.expireCounts) })
	loops.Wait()
}

// repeat logs each new error once, and waits longer after one, so that an outage costs few connections.
func (m *Mailer) repeat(ctx context.Context, name string, every time.Duration, step func(context.Context) (more bool, err error)) {
	for lastErr := error(nil); ; {
		more, err := step(ctx)
		wait := every
		switch {
		case ctx.Err() != nil:
			return
		case err != nil:
			if lastErr == nil || lastErr.Error() != err.Error() {
				m.log.Warn("mail is held up, and will be tried again", "work", name, "error", err)
			}
			wait = m.config.Gather / 2
		case more:
			wait = 0
		}
		lastErr = err
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
	}
}

// Every transaction that writes to the mail tables takes this lock, after any tenant's.
const lockName = "mail"

func (m *Mailer) write(ctx context.Context, work func(*sqldb.Tx)) error {
	return m.store.DB().Write(ctx, func(tx *sqldb.Tx) error {
		tx.Lock(lockName)
		work(tx)
		return nil
	})
}

func (m *Mailer) read(ctx context.Context, work func(*sqldb.Tx)) error {
	return m.store.DB().Read(ctx, func(tx *sqldb.Tx) error {
		work(tx)
		return nil
	})
}

package outbox

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
)

const (
	leaseTime  = 3 * time.Second
	renewEvery = time.Second
)

// A lease spares the application's database from being polled by every node. Nothing
// else depends on it. It is kept in pombo's own database, as "expiry holder".
type lease struct {
	store        *store.Store
	name, holder string
	renewed      time.Time
}

func newLease(records *store.Store, outbox string) lease {
	return lease{store: records, name: fmt.Sprintf("outbox_lease_%.8x", sha256.Sum256([]byte(outbox))), holder: rand.Text()}
}

// hold reports whether this node is to make a pass. It takes or renews the lease only if
// check succeeds, so a node that cannot reach the outbox leaves it to one that can.
func (l *lease) hold(ctx context.Context, check func() error) (held bool, err error) {
	if l.store.DB().File() != "" || time.Since(l.renewed) < renewEvery { // SQLite serves one node
		err = check()
		return err == nil, err
	}
	value, err := l.store.Meta(ctx, l.name)
	var expires webhook.Time
	var holder string
	_, _ = fmt.Sscanf(value, "%d %s", &expires, &holder) // a lease that nobody has had is empty
	if err != nil || holder != l.holder && expires > l.store.Now() {
		return false, err
	}
	if err := check(); err != nil {
		return false, err
	}
	// If two nodes take it at once, the one that wrote first gives way a second later.
	if err := l.store.SetMeta(ctx, l.name, fmt.Sprintf("%d %s", l.store.Now().Add(leaseTime), l.holder)); err != nil {
		return false, err
	}
	l.renewed = time.Now()
	return true, nil
}

func (l *lease) release(ctx context.Context) {
	if time.Since(l.renewed) > leaseTime {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, renewEvery)
	defer cancel()
	_ = l.store.DB().Write(ctx, func(tx *sqldb.Tx) error { // or else it expires
		tx.Exec("DELETE FROM pombo_meta WHERE name = $1 AND value LIKE $2", l.name, "% "+l.holder)
		return nil
	})
}

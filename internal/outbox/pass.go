package outbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/pombo/pombo/delivery"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/webhook"
)

// ParkedNotice is the type of the notice that some of a tenant's rows were parked.
const ParkedNotice = "pombo.outbox.parked"

// faults are the refusals that no wait can mend, with the reason that a notice gives for each.
var faults = map[int]string{
	http.StatusBadRequest: "invalid", http.StatusForbidden: "invalid", http.StatusUnprocessableEntity: "invalid",
	http.StatusRequestEntityTooLarge: "too_large", http.StatusConflict: "id_taken",
}

type progress int

const (
	idle progress = iota
	caughtUp
	behind
)

// pass publishes one page. Its tenants go side by side, so that they share a commit.
func (r *Relay) pass(ctx context.Context, reader *reader) (result progress, err error) {
	rows, more, err := reader.read(ctx)
	if err != nil {
		return idle, err
	}
	byTenant := map[string][]*row{}
	for _, row := range rows {
		byTenant[row.tenant] = append(byTenant[row.tenant], row)
	}
	var mutex sync.Mutex
	var running sync.WaitGroup
	for tenant, own := range byTenant {
		running.Go(func() {
			refusal := cmp.Or(r.publish(ctx, tenant, slices.DeleteFunc(slices.Clone(own), hasFault)), r.announceFaults(ctx, tenant, own))
			mutex.Lock()
			defer mutex.Unlock()
			switch {
			case refusal == nil:
			case isOutage(refusal) || input.Tenant.Check("tenant", tenant) != nil:
				err = refusal
			case reader.setAside(tenant):
				r.Log.Warn("a tenant's rows wait in the outbox", "tenant", tenant, "error", refusal)
			}
		})
	}
	running.Wait()
	err = cmp.Or(settle(ctx, reader.db, rows), err)
	reader.endHolds()
	switch {
	case more:
		return behind, err
	case len(rows) > 0:
		return caughtUp, err
	}
	return idle, err
}

func hasFault(r *row) bool { return r.fault != nil }

// isOutage tells a database that is away or busy from one that has no room for a tenant.
func isOutage(err error) bool {
	return problem.Is(err, http.StatusServiceUnavailable) && problem.From(err).RetryAfter <= time.Second
}

// publish marks each row as published or faulty, in order, until it meets a refusal that may pass.
// A batch is all or none, so one with a fault is halved until the fault stands alone.
func (r *Relay) publish(ctx context.Context, tenant string, rows []*row) (err error) {
	switch len(rows) {
	case 0:
		return nil
	case 1: // so that an error does not speak of a batch
		_, err = r.Delivery.Publish(ctx, tenant, &rows[0].draft)
	default:
		drafts := make(delivery.Batch, len(rows))
		for i, row := range rows {
			drafts[i] = row.draft
		}
		_, err = r.Delivery.PublishBatch(ctx, tenant, drafts)
	}
	switch {
	case err == nil:
		for _, row := range rows {
			row.published = true
		}
	case faults[problem.From(err).Status] == "":
		return err
	case len(rows) == 1:
		rows[0].fault = err
	default:
		if err := r.publish(ctx, tenant, rows[:len(rows)/2]); err != nil {
			return err
		}
		return r.publish(ctx, tenant, rows[len(rows)/2:])
	}
	return nil
}

// announceFaults raises a notice before rows are parked, so that a crash cannot park them in
// silence. If it fails, they are left for the next pass. The notice quotes nothing from a row.
func (r *Relay) announceFaults(ctx context.Context, tenant string, rows []*row) error {
	faulty := slices.DeleteFunc(slices.Clone(rows), func(r *row) bool { return !hasFault(r) })
	if len(faulty) == 0 {
		return nil
	}
	first := faulty[0]
	notice := webhook.Notice{
		ID:   fmt.Sprintf("ntc_outbox_%.12x", sha256.Sum256(fmt.Append(nil, first.position, first.id, first.fault, len(faulty)))),
		Type: ParkedNotice, At: r.Store.Now(), Reason: faults[problem.From(first.fault).Status], Count: len(faulty),
	}
	if input.Tenant.Check("tenant", tenant) == nil {
		notice.Tenant = tenant
	}
	if err := r.Delivery.Notify(ctx, notice); err != nil {
		for _, row := range faulty {
			row.fault = nil
		}
		return err
	}
	r.Log.Warn("rows are parked in the outbox; their error column says why", "tenant", notice.Tenant, "rows", len(faulty), "first_position", first.position)
	return nil
}

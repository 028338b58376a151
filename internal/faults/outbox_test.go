package faults

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pombo/pombo/internal/outbox"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

// openOutbox puts the table in pombo's own database, so that it meets the same faults.
func (r *run) openOutbox() {
	testservers.Exec(r.t, r.postgres.URL, outbox.Schema)
	r.outbox = testkit.Must(pgxpool.New(r.t.Context(), r.postgres.URL))(r.t)
	r.t.Cleanup(r.outbox.Close)
}

// insert adds a row for each of count numbers, and reports whether they are known to be committed.
func (r *run) insert(tenant string, first, count int) bool {
	ctx, cancel := context.WithTimeout(r.t.Context(), publisher.Timeout)
	defer cancel()
	_, err := r.outbox.Exec(ctx, `INSERT INTO pombo_outbox (tenant, type, id, ordering_key, data)
		SELECT $1, 'count', 'e' || n, n % $2, to_json(n) FROM generate_series($3::int, $4::int) AS n`, tenant, orderingKeys, first, first+count-1)
	return err == nil
}

// awaitEmptyOutbox also fails the run if a row has been parked.
func (r *run) awaitEmptyOutbox() {
	if r.outbox != nil {
		testkit.AwaitNoneLeft(r.t, "the outbox to empty", func() int { return r.count("pombo_outbox") })
	}
}

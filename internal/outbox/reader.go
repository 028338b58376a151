package outbox

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pombo/pombo/delivery"
	"github.com/pombo/pombo/internal/sqldb"
)

const (
	markEvery       = 250 * time.Millisecond
	heldPerPass     = 8
	restPerFullRead = 200 // so reads from the start of the table take half a percent of the time
	longestRest     = time.Minute
)

// A reader finds the rows that are to be published.
//
// While the application has an old snapshot open, PostgreSQL keeps every deleted row, and a
// read from the start of the table would walk them all. So most reads start at a floor, below
// which no row is waiting and none can still commit. A read from the start is made as often
// as is cheap, and finds the rows that someone has unparked.
type reader struct {
	db            *sqldb.DB
	maxEventBytes int

	floor        int64
	nextFullRead time.Time
	held         map[string]*hold // by tenant

	final    int64 // no row up to this position can still commit
	highest  int64 // of the positions that have been seen
	mark     mark
	nextMark time.Time
}

// A mark is a position, and the transactions that were writing to the table after it was
// taken. An insert locks the table before it takes a position, so once those transactions have
// ended, no row up to the mark can appear.
type mark struct {
	position int64
	writers  []string
}

// A hold sets a tenant's rows aside while pombo refuses them, so that
// they do not fill the pages and delay other tenants.
type hold struct {
	floor    int64
	until    time.Time
	refusing bool // the last try was refused, so the next reads only one row
	caughtUp bool // this pass has read its last row
}

func (r *Relay) newReader(ctx context.Context) (*reader, error) {
	db, err := r.connect(ctx)
	if err == nil {
		err = checkTable(ctx, db)
	}
	if err != nil {
		return nil, err
	}
	return &reader{db: db, maxEventBytes: r.MaxEventBytes, held: map[string]*hold{}}, nil
}

// read returns rows, each tenant's in order, and whether there may be more.
func (r *reader) read(ctx context.Context) (rows []*row, more bool, err error) {
	err = r.db.Read(ctx, func(tx *sqldb.Tx) error {
		r.moveMark(tx)
		started := time.Now()
		full := started.After(r.nextFullRead)
		if full {
			r.floor = 0
		}
		rows, more = r.page(tx, &r.floor, selectOfAllOthers, strings.Join(slices.Collect(maps.Keys(r.held)), ","), delivery.MaxBatchEvents)
		if full {
			r.nextFullRead = started.Add(min(restPerFullRead*time.Since(started), longestRest))
		}
		for _, tenant := range r.dueTenants() {
			h, limit := r.held[tenant], delivery.MaxBatchEvents
			if h.refusing {
				limit = 1
			}
			own, left := r.page(tx, &h.floor, selectOfTenant, tenant, limit)
			h.until, h.refusing, h.caughtUp = time.Now(), false, !left
			rows, more = append(rows, own...), true
		}
		return nil
	})
	return rows, more, err
}

// page reads past a floor, and moves the floor as far as is safe.
func (r *reader) page(tx *sqldb.Tx, floor *int64, query, tenants string, limit int) ([]*row, bool) {
	rows, more := readPage(tx, query, *floor, tenants, limit, r.maxEventBytes)
	if *floor = r.final; len(rows) > 0 {
		*floor, r.highest = min(r.final, rows[0].position-1), max(r.highest, rows[len(rows)-1].position)
	}
	return rows, more
}

// dueTenants returns the held tenants that have waited longest past their time.
func (r *reader) dueTenants() (due []string) {
	now := time.Now()
	for tenant, h := range r.held {
		if !h.until.After(now) {
			due = append(due, tenant)
		}
	}
	slices.SortFunc(due, func(a, b string) int { return r.held[a].until.Compare(r.held[b].until) })
	return due[:min(len(due), heldPerPass)]
}

// setAside holds a tenant whose rows in this pass were refused, and reports whether the hold is new.
func (r *reader) setAside(tenant string) (isNew bool) {
	if isNew = r.held[tenant] == nil; isNew {
		r.held[tenant] = &hold{floor: r.floor}
	}
	h := r.held[tenant]
	h.refusing, h.caughtUp = true, false
	h.until = time.Now().Add(time.Second + time.Duration(len(r.held))*10*time.Millisecond) // at most 100 tries a second in all
	return isNew
}

// endHolds ends those whose rows have all been settled.
func (r *reader) endHolds() {
	maps.DeleteFunc(r.held, func(_ string, h *hold) bool { return h.caughtUp })
}

// A prepared transaction has no process, and may not keep the name that it had.
const (
	prepared      = "prepared"
	selectWriters = `SELECT coalesce((SELECT max(position) FROM pombo_outbox WHERE position > $1), $1),
		ARRAY(SELECT CASE WHEN pid IS NULL THEN '` + prepared + `' ELSE virtualtransaction END FROM pg_locks
			WHERE relation = 'pombo_outbox'::regclass AND mode = 'RowExclusiveLock'
			AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))`
)

// moveMark makes the mark's position final if its writers have ended, and then takes a new mark.
func (r *reader) moveMark(tx *sqldb.Tx) {
	if time.Now().Before(r.nextMark) {
		return
	}
	var next mark
	if !tx.Get(selectWriters, r.highest).Scan(&next.position, &next.writers) {
		return
	}
	r.highest, r.nextMark = next.position, time.Now().Add(markEvery)
	if !slices.ContainsFunc(next.writers, func(writer string) bool { return writer == prepared || slices.Contains(r.mark.writers, writer) }) {
		r.final, r.mark = r.mark.position, next
	}
	if r.final == r.highest { // the table is quiet
		r.nextMark = time.Now().Add(10 * markEvery)
	}
}

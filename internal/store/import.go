package store

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/problem"
)

// Every step of an import does no harm if it runs again.
var (
	importTenantScript   = compose("writes lanes deliveries health import_tenant")
	importMarksScript    = compose("writes ids import_marks")
	importFinishedScript = compose("writes import_finished")
)

// ErrImporting refuses to serve a store that holds part of an export.
var ErrImporting = problem.Later(http.StatusServiceUnavailable, 5*time.Second,
	"the store holds part of an export: wait for pombo import to end or, if it was cut short, run it again with the same file")

var errNoArchive = problem.Later(http.StatusServiceUnavailable, 5*time.Second,
	"another node has given the store an archive, which this node lacks: restart it with the same --archive")

// ErrOtherArchive refuses an archive that is not the one that the store is tied to.
var ErrOtherArchive = errors.New("--archive: this store keeps its older history in another archive; give that one, or restore it from a backup")

// identity is the part of the store's description that can change under a running node.
type identity struct {
	id        string
	importing string // the id of an export that is partly in
	archive   string // the id of its archive
}

func (s *Store) readIdentity(ctx context.Context) error {
	values, err := s.hashValues(ctx, metaKey, "id", "importing", "archive")
	if err == nil && values[0] != "" {
		s.identity.Store(&identity{values[0], values[1], values[2]})
	}
	return err
}

// Whole returns an error if this node can see only part of what is kept, as of the
// last MeasureMemory: from BeginImport until EndImport, or for want of the archive.
func (s *Store) Whole() error {
	switch identity := s.identity.Load(); {
	case identity.importing != "":
		return ErrImporting
	case identity.archive != "" && !s.config.HasArchive:
		return errNoArchive
	}
	return nil
}

// PinArchive ties the store to its first archive for good, so it comes after every other check.
func (s *Store) PinArchive(ctx context.Context, id string) error {
	pinned, err := s.Pin(ctx, "archive", id)
	if err == nil && pinned != id {
		return ErrOtherArchive
	}
	return err
}

// Importing returns the id of the export that is partly in the store, or "".
func (s *Store) Importing() string { return s.identity.Load().importing }

// BeginImport marks the store as holding part of an export, unless it holds part
// of another. It takes the exported store's id, so that feed cursors stay valid.
func (s *Store) BeginImport(ctx context.Context, exportID, storeID string) error {
	if importing, err := s.Pin(ctx, "importing", exportID); err != nil {
		return err
	} else if importing != exportID {
		return ErrImporting
	}
	if err := s.redis.HSet(ctx, metaKey, "id", storeID).Err(); err != nil {
		return unavailable(err)
	}
	return s.readIdentity(ctx)
}

// ImportTenant makes a tenant and its lanes, ready for its events.
func (s *Store) ImportTenant(ctx context.Context, tenant *TenantCopy) error {
	document, err := json.Marshal(tenant)
	if err == nil {
		_, err = s.PartitionOf(tenant.Name).write(ctx, importTenantScript, newArguments(document))
	}
	return err
}

// NoteArchived tells readers that the records of a tenant are about to be in the archive.
func (s *Store) NoteArchived(ctx context.Context, tenant string, records []*Record) error {
	var last Place
	greatestID, lastLane := "", 0
	for _, r := range records {
		if r.Event.Place().Compare(last) > 0 {
			last = r.Event.Place()
		}
		greatestID = max(greatestID, r.Event.CallerID)
		for _, d := range r.Deliveries {
			lastLane = max(lastLane, d.Lane)
		}
	}
	_, err := s.PartitionOf(tenant).write(ctx, importMarksScript, newArguments(tenant, last.String(), greatestID, lastLane))
	return err
}

// ImportJobs starts a tenant's jobs, which must wait until its events are in.
func (s *Store) ImportJobs(ctx context.Context, tenant *TenantCopy) error {
	root, pipe := s.PartitionOf(tenant.Name).root, s.redis.TxPipeline()
	for _, job := range tenant.Jobs {
		pipe.HSetNX(ctx, root+tenant.Name+"/jobs", job.ID, job.State)
		pipe.ZAddNX(ctx, root+"jobs", redis.Z{Score: float64(job.Due), Member: tenant.Name + "/" + job.ID})
	}
	_, err := pipe.Exec(ctx)
	return unavailable(err)
}

// ImportNotices puts what ExportNotices returned into the outbox.
func (s *Store) ImportNotices(ctx context.Context, entries []string) error {
	key, pipe := s.partitions[0].root+"notices", s.redis.TxPipeline()
	for _, entry := range entries {
		pipe.LRem(ctx, key, 1, entry)
		pipe.RPush(ctx, key, entry)
	}
	_, err := pipe.Exec(ctx)
	return unavailable(err)
}

// EndImport hands the finished events to retention, and marks the store as whole.
func (s *Store) EndImport(ctx context.Context) (err error) {
	for _, p := range s.partitions {
		for answer := "more"; answer == "more"; {
			if answer, err = p.write(ctx, importFinishedScript, newArguments()); err != nil {
				return err
			}
		}
	}
	if err := s.redis.HDel(ctx, metaKey, "importing").Err(); err != nil {
		return unavailable(err)
	}
	return s.readIdentity(ctx)
}

package doctor

import (
	"context"

	"github.com/pombo/pombo/internal/sqldb"
)

// postgresSettings are what decides how much a commit in PostgreSQL outlives.
type postgresSettings struct {
	fsync, synchronousCommit, standbyNames string
	standbys                               int // that are connected
}

// durability goes by the settings, since only a privileged role sees which standby is synchronous.
func (e *examination) durability(ctx context.Context) (Finding, error) {
	if e.Store.DB().File() != "" {
		return found(OK, "SQLite syncs every commit: a 202 outlives a crash or a power cut, but not the loss of the disk"), nil
	}
	var s postgresSettings
	err := e.Store.DB().Read(ctx, func(tx *sqldb.Tx) error {
		tx.Get(`SELECT current_setting('fsync'), current_setting('synchronous_commit'), current_setting('synchronous_standby_names'),
			(SELECT COUNT(*) FROM pg_stat_replication)`).Scan(&s.fsync, &s.synchronousCommit, &s.standbyNames, &s.standbys)
		return nil
	})
	return s.finding(), err
}

func (s postgresSettings) finding() Finding {
	// pombo's own transactions turn a synchronous_commit of off into on.
	switch synchronous := s.standbyNames != "" && s.synchronousCommit != "local"; {
	case s.fsync != "on":
		return found(Failure, "PostgreSQL runs with fsync off: a power cut can lose accepted events").worse(Failure, "set fsync to on")
	case synchronous && s.standbys == 0:
		return found(Failure, "PostgreSQL waits for a synchronous standby, and none is connected").worse(Failure, "start a standby: until then nothing commits")
	case synchronous:
		return found(OK, "PostgreSQL syncs every commit, and waits for a synchronous standby: a 202 outlives a failover to it")
	case s.standbys > 0:
		return found(Warning, "PostgreSQL has standbys, but none is synchronous: a failover can lose the latest accepted events").
			worse(Warning, "set synchronous_standby_names, and synchronous_commit to on")
	}
	return found(OK, "PostgreSQL syncs every commit, and has no standby: a 202 outlives a crash or a power cut, but not the loss of its disk")
}

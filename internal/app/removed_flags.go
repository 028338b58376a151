package app

import "errors"

// removedFlags are those of format 1. They are still parsed, so that an old start
// command is refused with its upgrade step and never runs on an empty database.
type removedFlags struct {
	Archive      string `hidden:""`
	ArchiveAfter string `hidden:""`
	Durability   string `hidden:""`
	MinReplicas  string `hidden:""`
}

func (f removedFlags) check() error {
	switch {
	case f.Archive != "":
		return errors.New("--archive (POMBO_ARCHIVE) is now --database, which holds everything. Stop all nodes, then give its URL or file as --database " +
			"and keep the other flags; pombo copies the rest over from Redis. In place of none, give a new database, or leave the flag out if there is no --redis")
	case f.ArchiveAfter != "":
		return errors.New("--archive-after (POMBO_ARCHIVE_AFTER) is gone, since all history is in the database now; leave it out")
	case f.Durability != "":
		return errors.New("--durability (POMBO_DURABILITY) is gone, since events are committed in --database and any Redis will do; leave it out")
	case f.MinReplicas != "":
		return errors.New("--min-replicas (POMBO_MIN_REPLICAS) is gone, since events are committed in --database; leave it out, " +
			"and give PostgreSQL a synchronous standby if a 202 must outlive a failover")
	}
	return nil
}

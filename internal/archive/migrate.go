package archive

import (
	"context"
	"crypto/rand"
	"database/sql"
	_ "embed"
	"fmt"
	"strings"
)

//go:embed migrations/1.sql
var firstSchema string

// Each migration brings the schema to the next version. A released one never changes.
var migrations = []string{firstSchema}

// migrate upgrades the schema, all or nothing, and reads the archive's id.
func (a *Archive) migrate(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, a.writeTimeout)
	defer cancel()
	tx, err := a.writer.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails only after the commit
	version, err := a.lockedVersion(ctx, tx)
	if err != nil {
		return err
	}
	if version > len(migrations) {
		return fmt.Errorf("it has schema version %d and this pombo reads up to version %d: run the release that wrote it, or a later one", version, len(migrations))
	}

	var steps []string
	for i, migration := range migrations[version:] {
		steps = append(steps, strings.ReplaceAll(migration, "/* without rowid */", a.tableIsIndex),
			fmt.Sprintf("INSERT INTO pombo_migrations VALUES (%d)", version+i+1))
	}
	if version == 0 {
		steps = append(steps, "INSERT INTO pombo_archive (id, events) VALUES ('"+rand.Text()[:10]+"', 0)")
	}
	for _, step := range steps {
		if _, err := tx.ExecContext(ctx, step); err != nil {
			return err
		}
	}
	if err := tx.QueryRowContext(ctx, "SELECT id FROM pombo_archive").Scan(&a.id); err != nil {
		return err
	}
	return tx.Commit()
}

func (a *Archive) lockedVersion(ctx context.Context, tx *sql.Tx) (version int, err error) {
	if _, err := tx.ExecContext(ctx, a.lockSchema+"; CREATE TABLE IF NOT EXISTS pombo_migrations (version BIGINT PRIMARY KEY)"); err != nil {
		return 0, err
	}
	err = tx.QueryRowContext(ctx, "SELECT COALESCE(MAX(version), 0) FROM pombo_migrations").Scan(&version)
	return version, err
}

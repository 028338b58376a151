package store

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/sqldb"
)

// These describe running nodes. pombo_meta is exported as facts.
var transientTables = []string{"pombo_meta", "pombo_nodes", "pombo_leases", "pombo_flights", "pombo_sessions", "pombo_traffic", "pombo_activity", "pombo_mail_sent"}

func TestEveryTableIsExportedWholeOrIsTransient(t *testing.T) {
	db, err := sqldb.Open(t.Context(), filepath.Join(t.TempDir(), "pombo.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	columns := map[string][]string{}
	err = db.Write(t.Context(), func(tx *sqldb.Tx) error {
		err := createTables(tx)
		for row := range tx.Query("SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' ORDER BY c.name") {
			var table, column string
			row.Scan(&table, &column)
			columns[table] = append(columns[table], column)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, table := range exportedTables {
		if exported := slices.Sorted(strings.SplitSeq(table.columns, ", ")); !slices.Equal(exported, columns[table.name]) {
			t.Errorf("%s has the columns %v, but %v are exported", table.name, columns[table.name], exported)
		}
		delete(columns, table.name)
	}
	for table := range columns {
		if !slices.Contains(transientTables, table) {
			t.Errorf("%s is in neither exportedTables nor transientTables", table)
		}
	}
}

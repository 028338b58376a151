package sqldb_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/pombo/pombo/internal/sqldb"
)

func TestValuesComeBackAsTheyWent(t *testing.T) {
	type name string
	type blob []byte
	onBoth(t, func(t *testing.T, db *sqldb.DB) {
		write(t, db, func(tx *sqldb.Tx) {
			var rows sqldb.Inputs
			rows.Add(true, name("pigeon ✓"), blob("\x00\xff"))
			rows.Add(int64(1)<<60, "", []byte(nil))
			tx.Insert("birds", "id, name, song", rows)
			tx.Exec("INSERT INTO birds (id, name, song) VALUES ($1, $2, $3)", false, name("wren"), blob("\x01"))
		})
		var got []string
		read(t, db, func(tx *sqldb.Tx) {
			for row := range tx.Query("SELECT id, name, song FROM birds ORDER BY id") {
				var id int64
				var text name
				var song []byte
				row.Scan(&id, &text, &song)
				got = append(got, fmt.Sprintf("%d %s %x", id, text, song))
			}
		})
		if want := []string{"0 wren 01", "1 pigeon ✓ 00ff", "1152921504606846976  "}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestExecEachUpdatesAndDeletes(t *testing.T) {
	onBoth(t, func(t *testing.T, db *sqldb.DB) {
		add(t, db, "crow", "dove", "wren")
		write(t, db, func(tx *sqldb.Tx) {
			tx.ExecEach("UPDATE birds SET name = name || $2 WHERE id = $1", sqldb.Inputs{{int64(1), "s"}, {int64(3), "!"}, {int64(9), "?"}})
			tx.ExecEach("DELETE FROM birds WHERE name = $1", sqldb.Inputs{{"dove"}, {"dodo"}})
			tx.ExecEach("DELETE FROM birds WHERE id > $1", nil)
			tx.Insert("birds", "id, name", nil)
		})
		wantBirds(t, db, "crows", "wren!")
	})
}

func TestQueryEachKeepsTheOrderOfItsInputsAndCanBeLeft(t *testing.T) {
	onBoth(t, func(t *testing.T, db *sqldb.DB) {
		add(t, db, "crow", "dove", "wren")
		var got []string
		read(t, db, func(tx *sqldb.Tx) {
			for _, most := range []int{3, 99} {
				inputs := sqldb.Inputs{{int64(3)}, {int64(0)}, {int64(2)}, {int64(1)}}
				for i, row := range tx.QueryEach("SELECT name FROM birds WHERE id <= $1 ORDER BY id DESC LIMIT 2", inputs) {
					var name string
					row.Scan(&name)
					if got = append(got, fmt.Sprint(i, name)); len(got) == most {
						break
					}
				}
			}
		})
		if want := []string{"0wren", "0dove", "2dove", "0wren", "0dove", "2dove", "2crow", "3crow"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func TestATransactionSeesItsOwnWritesAndTables(t *testing.T) {
	onBoth(t, func(t *testing.T, db *sqldb.DB) {
		write(t, db, func(tx *sqldb.Tx) {
			before := tx.HasTable("nests")
			tx.Exec("CREATE TABLE nests (id BIGINT PRIMARY KEY) /* WITHOUT ROWID */")
			tx.Exec("INSERT INTO nests (id) VALUES (7)")
			var id int
			if found := tx.Get("SELECT id FROM nests FOR UPDATE").Scan(&id); before || !tx.HasTable("nests") || !found || id != 7 {
				t.Errorf("the table was there before: %t; the row is %d, and was found: %t", before, id, found)
			}
		})
	})
}

func TestALookupWithBytesThatAreNotTextFindsNothing(t *testing.T) {
	onBoth(t, func(t *testing.T, db *sqldb.DB) {
		add(t, db, "crow")
		read(t, db, func(tx *sqldb.Tx) {
			for name, want := range map[string]bool{"crow": true, "crow\x00": false, "\x00": false, "crow\xff": false, "cr\xed\xa0\x80ow": false} {
				const lookUp = "SELECT id FROM birds WHERE name = $1"
				one, each := tx.Get(lookUp, name).Scan(new(int)), false
				for range tx.QueryEach(lookUp, sqldb.Inputs{{name}}) {
					each = true
				}
				if one != want || each != want {
					t.Errorf("%q: Get found it: %t; QueryEach found it: %t", name, one, each)
				}
			}
		})
	})
}

func TestWritersWithOneLockTakeTurns(t *testing.T) {
	onBoth(t, func(t *testing.T, db *sqldb.DB) {
		var writers sync.WaitGroup
		for range 30 {
			writers.Go(func() {
				write(t, db, func(tx *sqldb.Tx) {
					var count int
					tx.Lock("birds")
					tx.Get("SELECT COUNT(*) FROM birds").Scan(&count)
					tx.Exec("INSERT INTO birds (id, name) VALUES ($1, 'crow')", count)
				})
			})
		}
		writers.Wait()
		wantBirds(t, db, slices.Repeat([]string{"crow"}, 30)...)
	})
}

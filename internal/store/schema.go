package store

import (
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/sqldb"
)

// Format is the version of the layout that this package reads and writes.
const Format = 2

//go:embed schema.sql
var schema string

// The names of the facts in pombo_meta.
const (
	MetaID            = "id"
	MetaInstance      = "instance" // unlike the id, it is never copied to another database
	metaFormat        = "format"
	metaPartitions    = "partitions"
	metaLastTenant    = "last_tenant"
	MetaEncryptionKey = "encryption_key" // the fingerprint of the key that every node must have
)

var sqlComment = regexp.MustCompile(`--.*`)

// Exists reports whether a database holds a store.
func Exists(ctx context.Context, db *sqldb.DB) (found bool, err error) {
	err = db.Read(ctx, func(tx *sqldb.Tx) error {
		found = tx.HasTable("pombo_meta")
		return nil
	})
	return found, err
}

// prepareSchema writes nothing once the tables exist, so that a node needs no right to create any.
func prepareSchema(ctx context.Context, db *sqldb.DB) error {
	found, err := Exists(ctx, db)
	if err == nil && !found {
		if err = db.Write(ctx, createTables); err != nil && !sqldb.IsAway(err) {
			return fmt.Errorf("cannot create pombo's tables: %w; the first start needs a database that takes writes and, "+
				"in PostgreSQL, the right to create tables in the first schema of the search_path", problem.From(err).Cause)
		}
	}
	if err != nil {
		return err
	}
	return db.Read(ctx, func(tx *sqldb.Tx) error {
		if format := getMeta(tx, metaFormat); format != strconv.Itoa(Format) {
			return fmt.Errorf("the database has format version %s and this pombo reads version %d: run the release that wrote it, or a later one", format, Format)
		}
		return nil
	})
}

func createTables(tx *sqldb.Tx) error {
	if tx.Lock("schema"); tx.HasTable("pombo_meta") {
		return nil // another node has just created them
	}
	for statement := range strings.SplitSeq(sqlComment.ReplaceAllString(schema, ""), ";") {
		if statement = strings.TrimSpace(statement); statement != "" {
			tx.Exec(statement)
		}
	}
	setMeta(tx, metaFormat, strconv.Itoa(Format))
	setMeta(tx, MetaID, rand.Text()[:10])
	setMeta(tx, MetaInstance, rand.Text()[:10])
	return nil
}

// Meta returns a fact about the store, or "" if it has none by that name.
func (s *Store) Meta(ctx context.Context, name string) (string, error) {
	return read(ctx, s, func(tx *sqldb.Tx) string { return getMeta(tx, name) })
}

// SetMeta stores a fact about the store.
func (s *Store) SetMeta(ctx context.Context, name, value string) error {
	return s.db.Write(ctx, func(tx *sqldb.Tx) error {
		setMeta(tx, name, value)
		return nil
	})
}

func getMeta(tx *sqldb.Tx, name string) (value string) {
	tx.Get("SELECT value FROM pombo_meta WHERE name = $1", name).Scan(&value)
	return value
}

func getMetaNumber(tx *sqldb.Tx, name string) int {
	number, _ := strconv.Atoi(getMeta(tx, name)) // zero if there is none
	return number
}

func setMeta(tx *sqldb.Tx, name, value string) {
	tx.Exec("INSERT INTO pombo_meta (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = excluded.value", name, value)
}

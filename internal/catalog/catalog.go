// Package catalog holds the operator's event types: what each means, the JSON
// Schema that its data must fit, and an example. A type needs no entry.
package catalog

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/pombo/pombo/internal/audit"
	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/schema"
	"github.com/pombo/pombo/internal/sqldb"
)

const (
	versionName      = "event_types" // in pombo_meta
	descriptionBytes = 4 << 10
	documentBytes    = 256 << 10
)

// Definition is what the operator says of an event type.
type Definition struct {
	Description string         `json:"description"`
	Schema      jsontext.Value `json:"schema,omitzero"`
	Example     jsontext.Value `json:"example,omitzero"`
}

// EventType is an entry of the catalogue.
type EventType struct {
	Name string `json:"name"`
	Definition
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	ETag      string    `json:"-"` // as a header has it, in quotes

	schema *schema.Schema
}

// Catalog is safe for concurrent use. A change holds on every node from the
// moment that its method returns.
type Catalog struct {
	db      *sqldb.DB
	current sqldb.Fresh[snapshot]
}

type snapshot struct {
	version string
	types   map[string]EventType
}

// New returns the catalogue that a database holds.
func New(db *sqldb.DB) *Catalog { return &Catalog{db: db} }

// Check returns an error unless data fits the schema of its type, if that has
// one. A long check takes turns with other tenants' checks and expressions.
func (c *Catalog) Check(ctx context.Context, tenant, eventType string, data []byte) error {
	types, err := c.read(ctx)
	if err != nil {
		return err
	}
	return types[eventType].schema.Check(ctx, tenant, "data", data)
}

// All returns every event type, by name.
func (c *Catalog) All(ctx context.Context) ([]EventType, error) {
	types, err := c.read(ctx)
	return slices.SortedFunc(maps.Values(types), func(a, b EventType) int { return cmp.Compare(a.Name, b.Name) }), err
}

// List returns a page of event types, newest first.
func (c *Catalog) List(ctx context.Context, paging input.Paging) (input.Page[EventType], error) {
	types, err := c.All(ctx)
	if err != nil {
		return input.Page[EventType]{}, err
	}
	return input.PageOf(types, paging, func(t EventType) string { return t.CreatedAt.Format("20060102150405.000-") + t.Name })
}

// Get returns one event type.
func (c *Catalog) Get(ctx context.Context, name string) (EventType, error) {
	types, err := c.read(ctx)
	t, found := types[name]
	if err == nil && !found {
		err = problem.NotFound("the catalogue has no event type %.200q", name)
	}
	return t, err
}

// Put adds or replaces an event type, on the condition in an If-Match header unless that is empty.
func (c *Catalog) Put(ctx context.Context, name string, d Definition, ifMatch string) (EventType, error) {
	if d.Schema.Kind() == 'n' {
		d.Schema = nil
	}
	if d.Example.Kind() == 'n' {
		d.Example = nil
	}
	if err := cmp.Or(input.EventType.Check("name", name), d.check(ctx)); err != nil {
		return EventType{}, err
	}
	var t EventType
	err := c.write(ctx, func(tx *sqldb.Tx) error {
		var stored string
		var old EventType
		if tx.Get("SELECT document FROM pombo_event_types WHERE name = $1", name).Scan(&stored) {
			var err error
			if old, err = decode(stored); err != nil {
				return err
			}
		}
		if !input.IfMatch(ifMatch).Allows(old.ETag) {
			return cmp.Or(tx.Err(), error(problem.New(http.StatusPreconditionFailed,
				"If-Match: the event type %s has changed since that ETag was read, or does not exist; read it again", name)))
		}
		now := time.Now().UTC().Truncate(time.Millisecond)
		t = EventType{Name: name, Definition: d, CreatedAt: cmp.Or(old.CreatedAt, now), UpdatedAt: now}
		document, err := json.Marshal(t, input.Payload)
		if err != nil {
			return err
		}
		t.ETag = etagOf(string(document))
		tx.Exec("INSERT INTO pombo_event_types (name, document) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET document = $2", name, string(document))
		if stored == "" {
			return audit.Record(ctx, tx, audit.Action{Name: "event_type.created", Subject: name, Changes: audit.Diff(nil, d)})
		}
		return audit.Record(ctx, tx, audit.Action{Name: "event_type.updated", Subject: name, Changes: audit.Diff(old.Definition, d)})
	})
	return t, err
}

func decode(document string) (EventType, error) {
	t := EventType{ETag: etagOf(document)}
	err := json.Unmarshal([]byte(document), &t, input.Payload)
	return t, err
}

func etagOf(document string) string { return fmt.Sprintf(`"%.12x"`, sha256.Sum256([]byte(document))) }

func (d Definition) check(ctx context.Context) error {
	switch {
	case len(d.Description) > descriptionBytes:
		return problem.Invalid("description: may have %d bytes at most", descriptionBytes)
	case len(d.Schema) > documentBytes || input.TooDeep(d.Schema, input.MaxDepth):
		return problem.Invalid("schema: may have %d bytes and %d levels at most", documentBytes, input.MaxDepth)
	case len(d.Example) > documentBytes || input.TooDeep(d.Example, input.MaxDepth):
		return problem.Invalid("example: may have %d bytes and %d levels at most", documentBytes, input.MaxDepth)
	}
	compiled, err := schema.Compile(ctx, d.Schema)
	if err != nil || d.Example == nil {
		return err
	}
	return compiled.Check(ctx, "", "example", d.Example)
}

// Delete removes an event type. Events of that type are still accepted.
func (c *Catalog) Delete(ctx context.Context, name string) error {
	if _, err := c.Get(ctx, name); err != nil {
		return err
	}
	return c.write(ctx, func(tx *sqldb.Tx) error {
		tx.Exec("DELETE FROM pombo_event_types WHERE name = $1", name)
		return audit.Record(ctx, tx, audit.Action{Name: "event_type.deleted", Subject: name})
	})
}

// write changes the catalogue, and gives it a new version so that every node loads it again.
func (c *Catalog) write(ctx context.Context, change func(*sqldb.Tx) error) error {
	defer sqldb.Spread()
	return c.db.Write(ctx, func(tx *sqldb.Tx) error {
		tx.Lock(versionName)
		tx.Exec("INSERT INTO pombo_meta (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2", versionName, rand.Text())
		return change(tx)
	})
}

func (c *Catalog) read(ctx context.Context) (map[string]EventType, error) {
	current, err := c.current.Get(ctx, c.refresh)
	return current.types, err
}

func (c *Catalog) refresh(ctx context.Context, last snapshot) (next snapshot, err error) {
	var documents []string
	err = c.db.Read(ctx, func(tx *sqldb.Tx) error {
		tx.Get("SELECT value FROM pombo_meta WHERE name = $1", versionName).Scan(&next.version)
		if last.types != nil && next.version == last.version {
			return nil
		}
		next.types = map[string]EventType{}
		for row := range tx.Query("SELECT document FROM pombo_event_types") {
			documents = append(documents, "")
			row.Scan(&documents[len(documents)-1])
		}
		return nil
	})
	if err != nil || next.types == nil {
		return last, err
	}
	for _, document := range documents {
		t, err := decode(document)
		if err != nil {
			return last, err
		}
		if t.schema = last.types[t.Name].schema; !slices.Equal(t.Schema, last.types[t.Name].Schema) {
			if t.schema, err = schema.Compile(ctx, t.Schema); err != nil {
				return last, err
			}
		}
		next.types[t.Name] = t
	}
	return next, nil
}

// Package catalog holds the operator's event types: what each means, the JSON
// Schema that its data must fit, and an example. A type needs no entry.
package catalog

import (
	"cmp"
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/problem"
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

	schema *schema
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

// Check returns an error unless data fits the schema of its type, if that has one.
func (c *Catalog) Check(ctx context.Context, eventType string, data []byte) error {
	types, err := c.read(ctx)
	if err != nil {
		return err
	}
	return types[eventType].schema.check("data", data)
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

// Put adds or replaces an event type.
func (c *Catalog) Put(ctx context.Context, name string, d Definition) (EventType, error) {
	if d.Schema.Kind() == 'n' {
		d.Schema = nil
	}
	if d.Example.Kind() == 'n' {
		d.Example = nil
	}
	if err := cmp.Or(input.EventType.Check("name", name), d.check()); err != nil {
		return EventType{}, err
	}
	types, err := c.read(ctx)
	if err != nil {
		return EventType{}, err
	}
	now := time.Now().UTC().Truncate(time.Millisecond)
	t := EventType{Name: name, Definition: d, CreatedAt: cmp.Or(types[name].CreatedAt, now), UpdatedAt: now}
	document, err := json.Marshal(t, input.Payload)
	if err != nil {
		return EventType{}, err
	}
	return t, c.write(ctx, "INSERT INTO pombo_event_types (name, document) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET document = $2", name, string(document))
}

func (d Definition) check() error {
	switch {
	case len(d.Description) > descriptionBytes:
		return problem.Invalid("description: may have %d bytes at most", descriptionBytes)
	case len(d.Schema) > documentBytes || input.TooDeep(d.Schema, input.MaxDepth):
		return problem.Invalid("schema: may have %d bytes and %d levels at most", documentBytes, input.MaxDepth)
	case len(d.Example) > documentBytes || input.TooDeep(d.Example, input.MaxDepth):
		return problem.Invalid("example: may have %d bytes and %d levels at most", documentBytes, input.MaxDepth)
	}
	compiled, err := compile(d.Schema)
	if err != nil || d.Example == nil {
		return err
	}
	return compiled.check("example", d.Example)
}

// Delete removes an event type. Events of that type are still accepted.
func (c *Catalog) Delete(ctx context.Context, name string) error {
	if _, err := c.Get(ctx, name); err != nil {
		return err
	}
	return c.write(ctx, "DELETE FROM pombo_event_types WHERE name = $1", name)
}

// write changes the catalogue, and gives it a new version so that every node loads it again.
func (c *Catalog) write(ctx context.Context, statement string, args ...any) error {
	defer sqldb.Spread()
	return c.db.Write(ctx, func(tx *sqldb.Tx) error {
		tx.Exec("INSERT INTO pombo_meta (name, value) VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET value = $2", versionName, rand.Text())
		tx.Exec(statement, args...)
		return nil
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
		var t EventType
		if err := json.Unmarshal([]byte(document), &t, input.Payload); err != nil {
			return last, err
		}
		if t.schema = last.types[t.Name].schema; !slices.Equal(t.Schema, last.types[t.Name].Schema) {
			if t.schema, err = compile(t.Schema); err != nil {
				return last, err
			}
		}
		next.types[t.Name] = t
	}
	return next, nil
}

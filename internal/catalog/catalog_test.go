package catalog_test

import (
	"testing"

	"github.com/pombo/pombo/internal/catalog"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

func TestAChangeHoldsAtOnceOnAnotherNode(t *testing.T) {
	testservers.OnBothDatabases(t, func(t *testing.T, location string) {
		db := testkit.OpenStore(t, location, store.Config{}).DB()
		// An import writes rows, and no version.
		testkit.Exec(t, db, `INSERT INTO pombo_event_types (name, document) VALUES ('note', '{"name":"note","schema":{"type":"string"}}')`)
		one, other := catalog.New(db), catalog.New(db)
		wantFit := func(data string, want bool) {
			t.Helper()
			if err := other.Check(t.Context(), "note", []byte(data)); (err == nil) != want {
				t.Errorf("%s: got %v, want it to fit: %t", data, err, want)
			}
		}
		wantFit("1", false)

		const description = "any\x00text"
		testkit.Must(one.Put(t.Context(), "note", catalog.Definition{Description: description, Schema: []byte(`{"type":"number"}`)}))(t)
		wantFit("1", true)
		wantFit("null", false)
		if got := testkit.Must(other.Get(t.Context(), "note"))(t).Description; got != description {
			t.Errorf("the description is %q", got)
		}

		if err := one.Delete(t.Context(), "note"); err != nil {
			t.Fatal(err)
		}
		wantFit("null", true)
	})
}

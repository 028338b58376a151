package catalog_test

import (
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pombo/pombo/internal/catalog"
	"github.com/pombo/pombo/internal/problem"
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
			if err := other.Check(t.Context(), "acme", "note", []byte(data)); (err == nil) != want {
				t.Errorf("%s: got %v, want it to fit: %t", data, err, want)
			}
		}
		wantFit("1", false)

		const description = "any\x00text"
		testkit.Must(one.Put(t.Context(), "note", catalog.Definition{Description: description, Schema: []byte(`{"type":"number"}`)}, ""))(t)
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

func TestOnlyOneOfTheWritersWhoReadAnETagWins(t *testing.T) {
	testservers.OnBothDatabases(t, func(t *testing.T, location string) {
		types := catalog.New(testkit.OpenStore(t, location, store.Config{}).DB())
		if _, err := types.Put(t.Context(), "note", catalog.Definition{}, "*"); !problem.Is(err, http.StatusPreconditionFailed) {
			t.Fatalf("a condition on a type that does not exist: got %v", err)
		}
		first := testkit.Must(types.Put(t.Context(), "note", catalog.Definition{}, ""))(t)
		if read := testkit.Must(types.Get(t.Context(), "note"))(t); read.ETag != first.ETag || read.ETag == "" {
			t.Fatalf("wrote the ETag %s, and read %s", first.ETag, read.ETag)
		}

		var wins atomic.Int32
		var writers sync.WaitGroup
		for i := range 8 {
			writers.Go(func() {
				_, err := types.Put(t.Context(), "note", catalog.Definition{Description: strconv.Itoa(i)}, `"other", W/`+first.ETag)
				if err == nil {
					wins.Add(1)
				} else if !problem.Is(err, http.StatusPreconditionFailed) {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		if last := testkit.Must(types.Get(t.Context(), "note"))(t); wins.Load() != 1 || last.ETag == first.ETag || !last.CreatedAt.Equal(first.CreatedAt) {
			t.Errorf("%d writers won, and left %+v", wins.Load(), last)
		}
	})
}

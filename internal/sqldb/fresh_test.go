package sqldb_test

import (
	"context"
	"testing"
	"testing/synctest"

	"github.com/pombo/pombo/internal/sqldb"
)

func TestAFreshValueLastsUntilASpreadAndAnErrorDoesNotLast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var fresh sqldb.Fresh[int]
		get := func(failure error, want int) {
			t.Helper()
			got, err := fresh.Get(t.Context(), func(_ context.Context, last int) (int, error) { return last + 1, failure })
			if got != want || (err == nil) != (failure == nil) {
				t.Fatalf("got %d, %v; want %d, %v", got, err, want, failure)
			}
		}
		get(nil, 1)
		get(nil, 1)
		sqldb.Spread()
		get(errNoBird, 1)
		get(nil, 2)
	})
}

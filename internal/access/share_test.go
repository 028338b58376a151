package access

import (
	"testing"
	"testing/synctest"
)

func TestATenantsRequestsTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a, acme := New(nil, Config{TokenRate: 100}), Caller{Role: Tenant, Tenant: "acme"}
		begun := make(chan Turn, MostOpen)
		begin := func(caller Caller, count, want int) {
			t.Helper()
			for range count {
				go func() {
					if turn, err := a.Begin(t.Context(), caller); err == nil {
						begun <- turn
					}
				}()
			}
			if synctest.Wait(); len(begun) != want {
				t.Fatalf("%d requests are at work, want %d", len(begun), want)
			}
		}
		begin(acme, mostWorking+3, mostWorking)
		(<-begun).End()
		begin(acme, 0, mostWorking)

		waiting, news := <-begun, make(chan struct{})
		go waiting.Yield(func() { <-news })
		begin(acme, 0, mostWorking)
		begin(Caller{Role: Tenant, Tenant: "globex"}, 1, mostWorking+1)
		begin(Caller{Role: Admin}, 10, mostWorking+11)

		close(news)
		for len(begun) > 0 {
			(<-begun).End()
			synctest.Wait()
		}
	})
}

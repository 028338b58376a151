package doctor_test

import (
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/doctor"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/subscriptions"
)

// wantTroubles compares the checks that are not OK, and looks for advice in what they say.
func wantTroubles(t *testing.T, patient doctor.Patient, want, advice string) {
	t.Helper()
	var troubles []string
	var said string
	for _, f := range doctor.Examine(t.Context(), patient) {
		if f.Level != doctor.OK {
			troubles, said = append(troubles, f.Check+" "+string(f.Level)), said+f.Detail+f.Remedy
		}
	}
	if got := strings.Join(troubles, ", "); got != want || !strings.Contains(said, advice) {
		t.Errorf("got %q (%s), want %q (%s)", got, said, want, advice)
	}
}

func TestExamineFindsEachTroubleAndNothingElse(t *testing.T) {
	keys := func(key string) subscriptions.Keyring {
		return testkit.Must(subscriptions.ParseKeyring([]string{key}))(t)
	}
	for name, location := range map[string]string{"sqlite": t.TempDir() + "/pombo.db", "postgres": testservers.StartPostgres(t, "-c", "fsync=on").URL} {
		t.Run(name, func(t *testing.T) {
			queue := testservers.Redis(t)
			healthy := doctor.Patient{Store: busyStore(t, location), Redis: redis.NewClient(&redis.Options{Addr: queue.Addr}), Keys: keys(testkit.EncryptionKey)}
			defer healthy.Redis.Close()
			wantTroubles(t, healthy, "", "")

			p := healthy
			p.Store = testkit.OpenStore(t, location, store.Config{MaxSize: healthy.Store.Space().Used * 100 / 75})
			wantTroubles(t, p, "space warning", "--max-database-size")
			p.Store = testkit.OpenStore(t, location, store.Config{MaxSize: healthy.Store.Space().Used})
			wantTroubles(t, p, "space failure", "refused")

			p = healthy
			p.Keys = keys(subscriptions.GenerateEncryptionKey())
			wantTroubles(t, p, "keys failure", "add it to --encryption-key")

			queue.Kill()
			wantTroubles(t, healthy, "queue failure", "deliveries wait")
			p = doctor.Patient{Store: healthy.Store, Keys: healthy.Keys}
			wantTroubles(t, p, "", "")

			db := p.Store.DB()
			testkit.Exec(t, db, "INSERT INTO pombo_nodes (id, delivers, alone, expires) VALUES ('api', 0, 0, $1)", p.Store.Now().Add(time.Hour))
			wantTroubles(t, p, "partitions warning", "--role all or worker")
			testkit.Exec(t, db, "DELETE FROM pombo_nodes")
			testkit.Exec(t, db, "UPDATE pombo_tenants SET backlog = 0")
			wantTroubles(t, p, "invariant failure", "pombo export")
			testkit.Exec(t, db, "UPDATE pombo_delivery_log SET due = 1 WHERE stage = 'retrying'")
			wantTroubles(t, p, "deliveries warning, invariant failure", "see that a worker is running")
		})
	}
}

func TestPostgreSQLsOwnSettingsAreExamined(t *testing.T) {
	examine := func(args ...string) doctor.Patient {
		server := testservers.StartPostgres(t, args...)
		return doctor.Patient{Store: testkit.OpenStore(t, server.URL, store.Config{})}
	}
	wantTroubles(t, examine(), "durability failure", "set fsync to on")
	wantTroubles(t, examine("-c", "fsync=on", "-c", "synchronous_standby_names=standby", "-c", "synchronous_commit=local"), "", "")
}

package cli_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/cli"
	"github.com/pombo/pombo/internal/testkit"
)

func TestAnImportIsWholeAndSafeToRepeat(t *testing.T) {
	t.Parallel()
	service, receiver := testkit.Start(t, "--max-subscriptions", "2"), testkit.NewReceiver(t)
	sh := shellAt(t, service.URL, testkit.AdminKey)
	rows := strings.NewReplacer("URL", receiver.URL).Replace
	good := rows("tenant,url,secret,signing\nacme,URL/a,the secret that acme has,github\nacme,URL/b,,\nglobex,URL/a,,\n")

	bad := sh.reading(good+rows("acme,URL/c,,\nglobex,URL/b,short,\nglobex,URL/c,,none\n")).start("subscriptions", "import", "-")
	if status := bad.wait(); status != 1 || sh.ok("tenants") != "" {
		t.Errorf("exited %d, with the tenants %s", status, sh.ok("tenants"))
	}
	holds(t, bad.out.String()+bad.err.String(), "line 5: tenant acme has room for 2", "line 6: secret:", "line 7: signing:", "3 of 6 rows")

	file := fileWith(t, good)
	holds(t, shellAt(t, service.URL, "wrong").fails("subscriptions", "import", file), "HTTP 401", "nothing was created")
	holds(t, sh.fails("subscriptions", "import", file, "--tenant", "acme"), "1 of 3 rows")
	holds(t, sh.ok("subscriptions", "import", file, "--dry-run"), "Would create 3 subscriptions; 0 already there.")
	holds(t, sh.reading(strings.Join(strings.SplitAfter(good, "\n")[:2], "")).ok("subscriptions", "import", "-"), "Created 1 subscription;")
	id := decode[[]client.Subscription](sh, "subscriptions", "-t", "acme")[0].ID
	holds(t, sh.ok("subscriptions", "import", file), "Created 2 subscriptions; 1 already there.")
	holds(t, sh.ok("subscriptions", "import", file), "Created 0 subscriptions; 3 already there.")
	holds(t, sh.ok("subscriptions", "secret", "-t", "acme", id), "the secret that acme has")
	holds(t, sh.fails("subscriptions", "import", fileWith(t, strings.Replace(good, "github", "stripe", 1))), "1 of 3 rows")
}

// BenchmarkImport imports 10,000 endpoints into a new service.
func BenchmarkImport(b *testing.B) {
	for _, perTenant := range []int{1, 100} {
		b.Run(fmt.Sprint(perTenant, "PerTenant"), func(b *testing.B) {
			var file strings.Builder
			file.WriteString("tenant,url,secret\n")
			for i := range 10_000 {
				fmt.Fprintf(&file, "t%d,http://127.0.0.1:9/%d,secret-%020d\n", i/perTenant, i, i)
			}
			for b.Loop() {
				b.StopTimer()
				args := []string{"subscriptions", "import", "-", "--url", testkit.Start(b).URL, "--api-key", testkit.AdminKey}
				b.StartTimer()
				if status := cli.Run(b.Context(), args, strings.NewReader(file.String()), io.Discard, b.Output()); status != 0 {
					b.Fatalf("exited %d", status)
				}
			}
		})
	}
}

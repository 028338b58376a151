package demo_test

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

func TestTheTourNeedsOnlyTheBinaryAndLeavesNoFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	command := exec.Command(testkit.Binary(t), "demo")
	command.Dir = dir
	// With no PATH there is no Redis, and a service's variables are not the demo's.
	command.Env = []string{"HOME=" + dir, "TMPDIR=" + dir, "POMBO_LISTEN=nowhere", "POMBO_DATA_DIR=" + dir}
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	rest := string(output)
	for _, want := range []string{
		"evt_1 succeeded; replies on record: [200]", "[503 200]", "Retry-After: 2", "[429 200]", "evt_4 failed; replies on record: [400]",
		"breaker open", "breaker closed", "evt_10, attempt 2: seen before", "answers 401", "All 7 scenes went as told",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing, or out of order, in\n%s", want, output)
		}
	}
	if files := testkit.Must(os.ReadDir(dir))(t); len(files) > 0 {
		t.Errorf("the demo left %v", files)
	}
}

func TestKeepShowsEveryKindOfEndpointUntilItIsStopped(t *testing.T) {
	t.Parallel()
	address := "127.0.0.1:" + testservers.FreePort(t)
	process := testservers.Start(t, exec.Command(testkit.Binary(t), "demo", "--keep", "--listen", address), address)
	invitation := regexp.MustCompile(`Console +http://` + address + `/\S+\n +Portal +\S+\n.*POMBO_API_KEY=(\S+)\n`)
	testkit.Eventually(t, "the links and the key", func() bool { return invitation.MatchString(process.Output()) })
	operator := testkit.Must(client.New("http://"+address, invitation.FindStringSubmatch(process.Output())[1]))(t)
	defer operator.Close()

	if types := testkit.Must(client.Collect(operator.EventTypes(t.Context())))(t); len(types) < 2 {
		t.Errorf("the catalogue has %d types", len(types))
	}
	has := func(tenant, subscription string, fact func(client.Delivery) bool) func() bool {
		return func() bool {
			filter := client.DeliveryFilter{SubscriptionID: subscription}
			return slices.ContainsFunc(testkit.Must(client.Collect(operator.Tenant(tenant).Deliveries(t.Context(), filter)))(t), fact)
		}
	}
	succeeded := func(d client.Delivery) bool { return d.Status == client.Succeeded }
	testkit.Eventually(t, "a healthy endpoint", has("acme", "warehouse", succeeded))
	testkit.Eventually(t, "a slow endpoint", has("bluefern-coffee", "ledger", succeeded))
	testkit.Eventually(t, "a failed delivery", has("mossgrove-labs", "refunds", func(d client.Delivery) bool { return d.Status == client.Failed }))
	testkit.Eventually(t, "an open breaker", has("quillfeather-books", "fulfilment", func(d client.Delivery) bool { return d.Reason == "breaker_open" }))

	accepted := func() int64 { return testkit.Must(operator.Tenant("acme").Summary(t.Context()))(t).EventsAccepted }
	before := accepted()
	testkit.Eventually(t, "more traffic", func() bool { return accepted() > before })
	if code := process.Stop(syscall.SIGINT); code != 0 || strings.Contains(process.Output(), "ERROR") {
		t.Errorf("exit code %d after\n%s", code, process.Output())
	}
}

package faults

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/doctor"
	"github.com/pombo/pombo/internal/testkit"
)

var soakFor = flag.Duration("soak", 0, "run the soak for this long")

const (
	soakTenants = 20
	soakBatch   = 10
	soakRate    = 250 // events a second
	soakSamples = 40
	soakGrowth  = 1.15 // of the last quarter's median over the second's
)

var soakGauges = []string{"process_resident_memory_bytes", "go_goroutines", "pombo_database_used_bytes"}

func TestSoak(t *testing.T) {
	if *soakFor == 0 {
		t.Skip("scripts/soak runs it")
	}
	dir := t.TempDir()
	node := testkit.StartBinary(t, "--data-dir", dir, "--database", "", "--log-level", "warn",
		"--retention", "60s", "--retry-schedule", "1s,2s,5s")
	endpoint := httptest.NewServer(http.HandlerFunc(answerUnreliably))
	defer endpoint.Close()
	for tenant := range soakTenants {
		node.Subscribe(fmt.Sprint("tenant", tenant), endpoint.URL, fmt.Sprintf(`"ordered":%t`, tenant%4 == 0))
	}

	series := map[string][]float64{}
	publish, sample := time.Tick(time.Second*soakBatch/soakRate), time.Tick(*soakFor/soakSamples)
	for taken := 0; taken < soakSamples; {
		select {
		case <-publish:
			node.Call("POST", fmt.Sprintf("/v1/tenants/tenant%d/events/batch", rand.N(soakTenants)), soakEvents()).Want(http.StatusAccepted)
		case <-sample:
			taken++
			samples := node.Metrics()
			line := fmt.Sprintf("%6s accepted=%.0f", *soakFor/soakSamples*time.Duration(taken), samples["pombo_events_accepted_total"])
			for _, name := range soakGauges {
				series[name] = append(series[name], samples[name])
				line += fmt.Sprintf(" %s=%.0f", name, samples[name])
			}
			t.Log(line)
		}
	}

	for _, name := range soakGauges {
		const quarter = soakSamples / 4
		early, late := median(series[name][quarter:2*quarter]), median(series[name][3*quarter:])
		t.Logf("%s: median %.0f in the second quarter, %.0f in the last", name, early, late)
		if early == 0 || late > early*soakGrowth {
			t.Errorf("%s grows, or is missing", name)
		}
	}
	if err := doctor.Invariant(t.Context(), openStores(t, "--data-dir", dir).Store); err != nil {
		t.Error(err)
	}
}

// answerUnreliably makes one attempt in twenty retry, and one in a hundred fail for good.
func answerUnreliably(w http.ResponseWriter, _ *http.Request) {
	switch draw := rand.N(100); {
	case draw < 5:
		http.Error(w, "try again", http.StatusServiceUnavailable)
	case draw < 6:
		http.Error(w, "not this one", http.StatusBadRequest)
	}
}

func soakEvents() string {
	events := make([]string, soakBatch)
	for i := range events {
		events[i] = fmt.Sprintf(`{"type":"soak","ordering_key":"%d","data":"%x"}`, rand.Int(), rand.Perm(200))
	}
	return `{"events":[` + strings.Join(events, ",") + `]}`
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

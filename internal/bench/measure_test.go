package bench

import (
	"net/http"
	"strings"
	"testing"
)

func TestRunCountsEveryDeliveryOfTheRelay(t *testing.T) {
	tests := []struct {
		flags                    string
		delivered, failedReplies int
	}{
		{"--events 50", 50, 0},
		{"--events 20 --tenants 3 --subs 4", 80, 0},
		{"--events 10 --tenants 1 --size 20480", 10, 0},
		{"--events 20 --tenants 2 --rate 100000", 20, 0},
		{"--events 20 --tenants 2 --hang 2 --flood 6", 20, 0},
		{"--events 20 --tenants 2 --fail 1", 20, 20},
	}
	for _, tt := range tests {
		t.Run(tt.flags, func(t *testing.T) {
			res, err := runAgainst(t, newRelay(nil), tt.flags)
			if err != nil {
				t.Fatal(err)
			}
			if res.Delivered != tt.delivered || res.FailedReplies != tt.failedReplies || res.Duplicates != 0 {
				t.Errorf("got %+v, want %d delivered once each, with %d failed replies", res, tt.delivered, tt.failedReplies)
			}
		})
	}
}

func TestRunReceivesOverHTTPS(t *testing.T) {
	dir := t.TempDir()
	if _, err := pomboBench(t, "certificate", dir); err != nil {
		t.Fatal(err)
	}
	trust, err := trusting(certFile(dir))
	if err != nil {
		t.Fatal(err)
	}
	sender := &recorder{next: newRelay(trust)}

	res, err := runAgainst(t, sender, "--events 10 --tenants 1 --https", dir)
	if err != nil || res.Delivered != 10 {
		t.Fatalf("got %+v, %v; want 10 delivered", res, err)
	}
	if subscribed := sender.requests[0].body; !strings.Contains(subscribed, "https://") {
		t.Errorf("subscribed with %s, want an https URL", subscribed)
	}
}

func TestRunLeavesStoredEventsOutOfItsFigures(t *testing.T) {
	res, err := runAgainst(t, newRelay(nil), "--events 10 --tenants 1 --stored 1")
	if err != nil || res.Delivered != 10 || res.Misrouted != 0 {
		t.Errorf("got %+v, %v; want only the 10 measured events", res, err)
	}
}

func TestRunFailsWhenEventsAreRefused(t *testing.T) {
	res, err := runAgainst(t, newRelay(nil), "--events 10 --tenants 1 --batch 5")
	wantError(t, err, "10 events were refused, first with POST /v1/tenants/")
	if res.Refused != 10 || res.Delivered != 0 {
		t.Errorf("got %+v, want 10 refused and none delivered", res)
	}
}

func TestRunAccountsForEveryEventWhenTimeRunsOut(t *testing.T) {
	res, err := runAgainst(t, &recorder{}, "--events 500 --tenants 1 --limit 1ns")
	wantError(t, err, "did not arrive within --limit")
	if res.Missing+res.Unpublished != 500 {
		t.Errorf("got %+v, want 500 missing or unpublished", res)
	}
}

func TestRunStopsWhenItCannotSubscribe(t *testing.T) {
	refuse := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "wrong key", http.StatusUnauthorized)
	})
	_, err := runAgainst(t, refuse, "")
	wantError(t, err, "401 Unauthorized: wrong key")
}

func TestRunNamesTheBadFlag(t *testing.T) {
	for flags, want := range map[string]string{
		"--tenants 0":                 "must be at least 1",
		"--filters=-1":                "must not be negative",
		"--fail 10":                   "--fail must be from 0 to 1",
		"--flood 5":                   "--flood needs --hang",
		"--limit 0s":                  "--limit must be more",
		"--driver outpost --batch 10": "need --driver pombo",
		"--https nowhere":             "pombo-bench certificate nowhere",
	} {
		t.Run(flags, func(t *testing.T) {
			_, err := runAgainst(t, &recorder{}, flags)
			wantError(t, err, want)
		})
	}
}

func TestOnlyLoopbackAddressesAreAllowed(t *testing.T) {
	for url, want := range map[string]bool{
		"http://127.0.0.1:8080":       true,
		"https://[::1]:8443/path":     true,
		"http://localhost:8080":       false,
		"http://192.0.2.1":            false,
		"http://127.0.0.1@192.0.2.1/": false,
		"http://:8080":                false,
		"127.0.0.1:8080":              false,
	} {
		if err := requireLoopback(url); (err == nil) != want {
			t.Errorf("requireLoopback(%q) = %v, want allowed: %t", url, err, want)
		}
	}
}

package archive

import (
	"bytes"
	"crypto/rand"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/problem"
	"github.com/pombo/pombo/internal/store"
)

func TestFilesArePrivate(t *testing.T) {
	path := sqliteFile(t)
	put(t, open(t, path), record("acme", 1, "1"))
	for _, suffix := range []string{"", "-wal", "-shm"} {
		equal(t, "mode of "+path+suffix, must(os.Stat(path+suffix)).Mode().Perm(), 0o600)
	}
}

func TestAnotherFileIsLeftAlone(t *testing.T) {
	path, text := sqliteFile(t), strings.Repeat("not a database\n", 100)
	equal(t, "error", os.WriteFile(path, []byte(text), 0o600), nil)
	if _, err := Open(t.Context(), path); err == nil || !strings.Contains(err.Error(), path+": file is not a database") {
		t.Fatalf("got %v, want the file and the cause named", err)
	}
	equal(t, "the file", string(must(os.ReadFile(path))), text)
}

func TestErasedDataLeavesTheFiles(t *testing.T) {
	path := sqliteFile(t)
	a := open(t, path)
	var records []*store.Record
	var secrets [][]byte
	for i := range 600 {
		secret := rand.Text()
		r := record([]string{"acme", "zeta", "stays"}[i%3], i, `["`+secret+`",`+strings.Repeat(orderLines()+",", i%7)+`0]`)
		records, secrets = append(records, r), append(secrets, []byte(secret))
	}
	put(t, a, records...)
	onDisk := func(tenant string) (found int) {
		files := append(must(os.ReadFile(path)), must(os.ReadFile(path+"-wal"))...)
		for i, r := range records {
			if r.Event.Tenant == tenant && bytes.Contains(files, secrets[i]) {
				found++
			}
		}
		return found
	}
	if found := onDisk("acme"); found < 150 {
		t.Fatalf("the search finds only %d of 200 events before they are erased", found)
	}

	for _, r := range records {
		if r.Event.Tenant == "acme" {
			put(t, a, &store.Record{Event: r.Event.WithoutData(), Deliveries: r.Deliveries, Finished: r.Finished})
		}
	}
	equal(t, "erased events on disk", onDisk("acme"), 0)
	for must(a.Erase(t.Context(), "zeta", start+1e6, 50)) > 0 {
	}
	equal(t, "an erased tenant's events on disk", onDisk("zeta"), 0)
}

func TestDiskSpaceIsSmallAndUsedAgain(t *testing.T) {
	const events = 4000
	a := open(t, sqliteFile(t))
	for round := range 3 {
		put(t, a, interleaved(round*events, events)...)
		if size := must(a.Stats(t.Context())).Bytes; size > 1200*events {
			t.Fatalf("round %d: %d bytes an event, want at most 1,200", round, size/events)
		}
		removed := must(a.Expire(t.Context(), start.Time().Add(time.Hour), events, func(map[string]store.Place) error { return nil }))
		equal(t, "removed", removed, events)
	}
}

func TestAFullDiskRefusesPutsOnly(t *testing.T) {
	a, first := open(t, sqliteFile(t)), record("acme", 1, "1")
	put(t, a, first)
	must(a.writer.Exec("PRAGMA max_page_count = 50"))
	if err := a.Put(t.Context(), interleaved(0, 500)); !problem.Is(err, http.StatusServiceUnavailable) {
		t.Fatalf("got %v, want a 503", err)
	}
	equal(t, "the earlier event", load(t, a, first), first)
	must(a.writer.Exec("PRAGMA max_page_count = 5000"))
	put(t, a, interleaved(0, 500)...)
	equal(t, "sizes", sizes(t, a), [3]int64{501, 501, 501})
}

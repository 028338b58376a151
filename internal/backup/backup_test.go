package backup

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/sqldb"
	"github.com/pombo/pombo/internal/store"
	"github.com/pombo/pombo/internal/webhook"
	"github.com/pombo/pombo/subscriptions"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func quietly(int64, int64) {}

func emptyStore(t *testing.T) *store.Store {
	db := must(sqldb.Open(t.Context(), filepath.Join(t.TempDir(), "pombo.db")))
	t.Cleanup(db.Close)
	s := must(store.Open(t.Context(), db, store.Config{}))
	t.Cleanup(s.Close)
	return s
}

// publish gives a tenant events whose type is its name.
func publish(t *testing.T, s *store.Store, name string, count int) webhook.TenantID {
	check(t, s.CreateTenant(t.Context(), name))
	p := &store.Publication{TenantID: must(s.Tenant(t.Context(), name)).ID, Matches: make([][]int, count)}
	for range count {
		event := &webhook.Event{Type: name}
		event.SetData([]byte(`"a line\n"`))
		p.Events = append(p.Events, event)
	}
	check(t, s.Accept(p))
	return p.TenantID
}

func exportOf(t *testing.T, s *store.Store) []byte {
	var file bytes.Buffer
	must(Export(t.Context(), s, &file, quietly))
	return file.Bytes()
}

func TestAnImportCutShortIsFinishedOnlyByTheSameExport(t *testing.T) {
	source, target := emptyStore(t), emptyStore(t)
	publish(t, source, "acme", 9000)
	file, another := exportOf(t, source), exportOf(t, source)
	for _, step := range []struct {
		file []byte
		want error
	}{
		{file[:len(file)/2], ErrTruncated},
		{another, store.ErrOtherRestore},
		{file[:len(file)-1], ErrTruncated},
		{file, nil},
		{file, store.ErrNotEmpty},
	} {
		tally, err := Import(t.Context(), target, nil, bytes.NewReader(step.file), quietly)
		if !errors.Is(err, step.want) || err == nil && tally.Events != 9000 {
			t.Fatalf("got %+v and %v, want %v", tally, err, step.want)
		}
	}
}

func TestAnErasedTenantIsNotExported(t *testing.T) {
	source := emptyStore(t)
	publish(t, source, "acme", 1)
	check(t, source.EraseTenant(t.Context(), publish(t, source, "forgotten", 1)))
	// Its name stays in the usage and the audit trail, which outlive it.
	file := exportOf(t, source)
	tally, err := Import(t.Context(), emptyStore(t), nil, bytes.NewReader(file), quietly)
	if err != nil || tally.Tenants != 1 || tally.Events != 1 || !bytes.Contains(file, []byte("acme")) {
		t.Fatalf("got %+v and %v, want acme alone", tally, err)
	}
}

func TestAFileWithGoodChecksumsIsStillNotTrusted(t *testing.T) {
	notices := func(rows ...[]any) []byte {
		return must(appendPage(nil, store.Page{Table: "pombo_notices", Columns: "id, at, type, data", Rows: rows}))
	}
	row := []any{"ntc_1", int64(1), "type", "{}"}
	for name, c := range map[string]struct {
		version int
		page    []byte
		want    string
	}{
		"a later version":     {store.Format + 1, notices(row), fmt.Sprint("has version ", store.Format+1)},
		"another table":       {store.Format, must(appendPage(nil, store.Page{Table: "pombo_meta", Columns: "name, value"})), "has no table"},
		"a short row":         {store.Format, notices(row[:3]), "a record cannot be read"},
		"mixed types":         {store.Format, notices(row, []any{"ntc_2", "1", "type", "{}"}), "a record cannot be read"},
		"half a value":        {store.Format, notices(row)[:5], "a record cannot be read"},
		"a wrong summary":     {store.Format, notices(row), "does not add up"},
		"a page in version 1": {1, notices(row), "a record cannot be read"},
	} {
		var file bytes.Buffer
		w := newFrameWriter(&file)
		w.writeJSON(headerFrame, header{Version: c.version})
		w.write(pageFrame, c.page)
		w.writeJSON(summaryFrame, store.Tally{Events: 1})
		check(t, w.flush())
		if _, err := Import(t.Context(), emptyStore(t), nil, &file, quietly); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestEveryDamageIsNamed(t *testing.T) {
	source := emptyStore(t)
	publish(t, source, "acme", 10)
	file := exportOf(t, source)
	expect := func(what string, damaged []byte, want error) {
		t.Helper()
		if err := Verify(t.Context(), bytes.NewReader(damaged), quietly); !errors.Is(err, want) {
			t.Fatalf("%s: got %v, want %v", what, err, want)
		}
	}
	for i := 0; i < len(file); i += 1 + i/100 {
		expect(fmt.Sprint("cut at ", i), file[:i], ErrTruncated)
		if flipped := bytes.Clone(file); i >= len(magicWords) {
			flipped[i] ^= 0x40
			expect(fmt.Sprint("a flipped bit at ", i), flipped, ErrDamaged)
		}
	}
	expect("whole", file, nil)
	expect("twice", slices.Concat(file, file), ErrDamaged)
	expect("CRLF", bytes.ReplaceAll(file, []byte("\n"), []byte("\r\n")), ErrDamaged)
	expect("JSON", []byte(`{"type":"order.created"}`), ErrNotAnExport)
}

func TestAnImportRepairsCounters(t *testing.T) {
	source, target := emptyStore(t), emptyStore(t)
	tenant := publish(t, source, "acme", 3)
	check(t, source.SaveSubscription(t.Context(), store.SubscriptionChange{TenantID: tenant, Status: webhook.Paused}))
	check(t, source.DB().Write(t.Context(), func(tx *sqldb.Tx) error {
		tx.Exec("UPDATE pombo_tenants SET backlog = 1, stored = 2")
		tx.Exec("UPDATE pombo_subscriptions SET pending = 3")
		tx.Exec("UPDATE pombo_subscription_settings SET encryption_key = $1", "99dbffd2653f")
		return nil
	}))
	keys := must(subscriptions.ParseKeyring([]string{"dGhpcnR5LXR3byBieXRlcyBmb3IgdGVzdHMgb25seS4="})) // which has that fingerprint
	must(Import(t.Context(), target, keys, bytes.NewReader(exportOf(t, source)), quietly))
	if before, after := must(source.Breaches(t.Context())), must(target.Breaches(t.Context())); len(before) != 3 || len(after) != 0 {
		t.Fatalf("got %v and then %v, want three wrong counters and then none", before, after)
	}
}

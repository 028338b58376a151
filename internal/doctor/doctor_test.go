package doctor_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/pombo/pombo/internal/archive"
	"github.com/pombo/pombo/internal/doctor"
	"github.com/pombo/pombo/internal/redisx"
	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/subscriptions"
)

func TestExamineFindsEachTroubleAndNothingElse(t *testing.T) {
	ctx, client := t.Context(), redis.NewClient(&redis.Options{Addr: testservers.Redis(t).Addr})
	defer client.Close()
	set := func(setting, value string) { check(t, client.ConfigSet(ctx, setting, value).Err()) }
	fillTo := func(p *doctor.Patient, percent int64) {
		check(t, client.SetRange(ctx, "ballast", 10<<20, "x").Err())
		check(t, p.Store.MeasureMemory(ctx))
		set("maxmemory", fmt.Sprint(p.Store.Fullest().Used*100/percent))
	}

	for _, c := range []struct {
		trouble func(*doctor.Patient)
		want    string // the start of the one finding that is not OK
		advice  string
	}{
		{func(*doctor.Patient) {}, "", ""},
		{func(*doctor.Patient) { set("appendfsync", "everysec") }, "durability failure", "set appendfsync to always"},
		{func(p *doctor.Patient) { set("appendfsync", "everysec"); p.Durability = redisx.Relaxed }, "durability warning", "could lose"},
		{func(p *doctor.Patient) { fillTo(p, 75) }, "memory warning", "more memory"},
		{func(p *doctor.Patient) { fillTo(p, 90) }, "memory failure", "refused"},
		{func(p *doctor.Patient) { check(t, p.Store.UseKey(ctx, "abc123")) }, "keys failure", "abc123"},
		{func(p *doctor.Patient) { check(t, p.Store.BeginImport(ctx, "export", "store")) }, "store failure", "run it again"},
		{func(p *doctor.Patient) { check(t, p.Archive.Close()) }, "archive failure", "unavailable"},
		{func(p *doctor.Patient) { p.ArchiveAfter = -time.Hour }, "archive warning", "1h0m"},
		{func(*doctor.Patient) { check(t, client.Del(ctx, root+"wakes").Err()) }, "invariant failure", "pombo export"},
	} {
		set("appendfsync", "always")
		set("maxmemory", "0")
		patient := doctor.Patient{Redis: client, RedisMode: redisx.Standalone, Durability: redisx.Strict, ArchiveAfter: time.Hour}
		patient.Store, _ = busyStore(t, client)
		var err error
		patient.Keys, err = subscriptions.ParseKeyring([]string{subscriptions.GenerateEncryptionKey()})
		check(t, err)
		patient.Archive, err = archive.Open(ctx, filepath.Join(t.TempDir(), "archive.db"))
		check(t, err)
		c.trouble(&patient)

		var troubles, advice string
		for _, f := range doctor.Examine(ctx, patient) {
			if f.Level != doctor.OK {
				troubles, advice = troubles+f.Check+" "+string(f.Level), advice+f.Detail+f.Remedy
			}
		}
		if troubles != c.want || !strings.Contains(advice, c.advice) {
			t.Errorf("got %q (%s), want %q (%s)", troubles, advice, c.want, c.advice)
		}
		patient.Archive.Close()
	}
}

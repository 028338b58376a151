package bench

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/testservers"
)

// tableOf runs the table command with this binary in pombo's place, and checks that it leaves no file.
func tableOf(t *testing.T, flags string, more ...string) (string, error) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	out, err := pomboBench(t, slices.Concat([]string{"table", "--pombo", self, "--dir", dir}, strings.Fields(flags), more)...)
	if left, _ := filepath.Glob(filepath.Join(dir, "*")); len(left) > 0 {
		t.Errorf("files left behind: %v", left)
	}
	return out, err
}

func TestTableStartsEachRunCleanAndPrintsARowForEachWorkload(t *testing.T) {
	t.Setenv("POMBO_DATABASE", "in-use.db")
	out, err := tableOf(t, "--rows hot,https --runs 2 --events 20")
	if err != nil {
		t.Fatal(err)
	}

	peakRSS := notMeasured
	if runtime.GOOS == "linux" {
		peakRSS = `\d+ MB`
	}
	figures := ` \| [\d,]+/s \| [\d,]+/s \| [\d.]+× \| \d+ µs \| ` + peakRSS + ` \|\n`
	for _, want := range []string{
		"one hot subscription . `--tenants 1 --events 20`" + figures,
		"HTTPS endpoints . `--https DIR --events 20`" + figures,
		`\(2 of each\)`,
	} {
		if !regexp.MustCompile(want).MatchString(out) {
			t.Errorf("no match for %s in:\n%s", want, out)
		}
	}
}

func TestTableAddsARowForPostgreSQL(t *testing.T) {
	out, err := tableOf(t, "--rows hot --runs 1 --events 20 --postgres", testservers.StartPostgres(t).URL)
	if err != nil || !regexp.MustCompile(`one hot subscription .*×.*\n. the same on PostgreSQL .*×`).MatchString(out) {
		t.Errorf("got %v and:\n%s", err, out)
	}
}

func TestTableListsFaultyRunsAndFails(t *testing.T) {
	out, err := tableOf(t, "--rows batch --runs 1 --events 20") // The relay, in pombo's place, has no batch call.
	wantError(t, err, "faulty")
	if want := "- pombo, row batch, run 1: 20 events were refused"; !strings.Contains(out, want) {
		t.Errorf("no %q in:\n%s", want, out)
	}
}

func TestTableShowsTheLogOfAPomboThatExits(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "pombo")
	if err := os.WriteFile(binary, []byte("#!/bin/sh\necho install Redis\nexit 1\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	_, err := tableOf(t, "--rows hot --events 1 --pombo", binary)
	wantError(t, err, "it exited; its log ends:\ninstall Redis")
}

func TestTableSaysHowToBuildAMissingPombo(t *testing.T) {
	_, err := tableOf(t, "--pombo", filepath.Join(t.TempDir(), "pombo"))
	wantError(t, err, "go build ./cmd/pombo")
}

func TestTableRefusesAnUnknownRow(t *testing.T) {
	_, err := tableOf(t, "--rows hot,cold")
	wantError(t, err, `no row "cold"`)
}

func TestEveryRowIsAValidWorkload(t *testing.T) {
	for _, r := range slices.Concat(standardRows, extraRows) {
		if err := workloadOf(t, r.flags).check(); err != nil {
			t.Errorf("row %s: %v", r.name, err)
		}
	}
}

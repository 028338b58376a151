package doctor

import (
	"strings"
	"testing"
)

func TestWhatA202OutlivesInPostgreSQL(t *testing.T) {
	for settings, want := range map[postgresSettings]string{
		{"off", "on", "*", 1}:   "failure: a power cut can lose",
		{"on", "on", "", 0}:     "ok: not the loss of its disk",
		{"on", "on", "", 2}:     "warning: none is synchronous",
		{"on", "local", "*", 1}: "warning: none is synchronous",
		{"on", "on", "*", 1}:    "ok: outlives a failover",
		{"on", "off", "*", 1}:   "ok: outlives a failover",
		{"on", "on", "*", 0}:    "failure: none is connected",
	} {
		level, detail, _ := strings.Cut(want, ": ")
		if got := settings.finding(); got.Level != Level(level) || !strings.Contains(got.Detail, detail) {
			t.Errorf("%+v: got %+v, want %q", settings, got, want)
		}
	}
}

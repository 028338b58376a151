package app

import (
	"strings"
	"testing"
)

func TestSettingsThatCannotWorkAreRefused(t *testing.T) {
	for flags, want := range map[string]string{
		"--listen=":                        "--listen: is empty",
		"--in-memory --redis-mode=cluster": "--in-memory has no replicas",
		"--in-memory --min-replicas=1":     "--in-memory has no replicas",
	} {
		settings, err := ParseSettings(strings.Fields(flags)...)
		if err == nil {
			err = settings.check()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", flags, err, want)
		}
	}
}

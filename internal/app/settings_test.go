package app

import (
	"strings"
	"testing"
)

func TestSettingsThatCannotWorkAreRefused(t *testing.T) {
	for flags, want := range map[string]string{
		"--listen=":                                            "--listen: is empty",
		"--in-memory --redis-mode=cluster":                     "--redis-mode needs --redis",
		"--in-memory --database=pombo.db":                      "--in-memory keeps nothing",
		"--redis=redis://redis":                                "--redis needs --database",
		"--redis=redis://redis --database=pombo.db":            "--redis needs --api-key",
		"--redis=redis://redis --database=pombo.db --role=api": "a postgres:// --database",
		"--database=postgres://db/pombo --role=worker":         "--role worker needs --redis",
		"--max-database-size=20":                               "write the unit",
		"--partitions=65":                                      "must be 1 to 64",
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

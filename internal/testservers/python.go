package testservers

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"
)

// Python returns the interpreter that has the libraries which scripts/sdk installs under root, the
// module's directory. A strict run installs them; any other skips the test if they are missing.
func Python(t testing.TB, root string) string {
	t.Helper()
	if os.Getenv("POMBO_TEST_STRICT") == "1" {
		lock := flock.New(filepath.Join(root, "python.lock.test")) // several packages' tests may run at once
		if err := lock.Lock(); err != nil {
			t.Fatal(err)
		}
		defer lock.Close()
		if output, err := exec.Command(filepath.Join(root, "scripts/sdk"), "install").CombinedOutput(); err != nil {
			t.Fatalf("scripts/sdk install: %v\n%s", err, output)
		}
	}
	if _, err := os.Stat(filepath.Join(root, ".tools/python/installed.txt")); err != nil {
		Missing(t, "the Python environment (scripts/sdk install)")
	}
	return filepath.Join(root, ".tools/python/bin/python")
}

package demo_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/testkit"
)

func TestTheTourNeedsOnlyTheBinaryAndWritesNoFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	command := exec.Command(testkit.Binary(t), "demo")
	command.Dir = dir
	// With no PATH there is no Redis, and a service's variables are not the demo's.
	command.Env = []string{"HOME=" + dir, "TMPDIR=" + dir, "POMBO_LISTEN=nowhere", "POMBO_DATA_DIR=" + dir}
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}

	rest := string(output)
	for _, want := range []string{
		"evt_1 succeeded; replies on record: [200]", "[503 200]", "Retry-After: 2", "[429 200]", "evt_4 failed; replies on record: [400]",
		"breaker open", "breaker closed", "evt_10, attempt 2: seen before", "answers 401", "All 7 scenes went as told",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing, or out of order, in\n%s", want, output)
		}
	}
	if files := testkit.Must(os.ReadDir(dir))(t); len(files) > 0 {
		t.Errorf("the demo wrote %v", files)
	}
}

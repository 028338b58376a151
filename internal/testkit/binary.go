package testkit

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Binary builds pombo and returns its path. The packages under test share one build.
func Binary(t testing.TB) string {
	t.Helper()
	return Must(build())(t)
}

// Root returns the module's directory.
func Root(t testing.TB) string {
	t.Helper()
	return Must(root())(t)
}

var root = sync.OnceValues(func() (string, error) {
	manifest, err := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(manifest))), err
})

var build = sync.OnceValues(func() (string, error) {
	dir, err := root()
	if err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "pombo.lock.test"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	path := filepath.Join(dir, "pombo.test")
	command := exec.Command("go", "build", "-buildvcs=false", "-o", path, "./cmd/pombo")
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build pombo: %w\n%s", err, output)
	}
	return path, nil
})

package api_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

func TestAGeneratedTypeScriptClientSubscribesPublishesAndReplays(t *testing.T) {
	t.Parallel()
	node, dir := testservers.Require(t, "node"), t.TempDir()
	modules := testkit.Must(filepath.Abs("testdata/typescript/node_modules"))(t)
	if _, err := os.Stat(modules); err != nil {
		testservers.Missing(t, "openapi-typescript (npm ci in internal/api/testdata/typescript)")
	}
	service, receiver := testkit.StartBinary(t), testkit.NewReceiver(t, 400, 200)
	if err := errors.Join(
		os.Symlink(modules, filepath.Join(dir, "node_modules")),
		os.WriteFile(filepath.Join(dir, "openapi.yaml"), []byte(service.Call("GET", "/openapi.yaml", "").Want(200).Body), 0o600),
		os.WriteFile(filepath.Join(dir, "tour.mts"), testkit.Must(os.ReadFile("testdata/typescript/tour.mts"))(t), 0o600),
	); err != nil {
		t.Fatal(err)
	}

	for _, args := range [][]string{
		{"node_modules/.bin/openapi-typescript", "openapi.yaml", "--output", "pombo.d.mts"},
		{"node_modules/.bin/tsc", "--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022", "--types", "node", "tour.mts"},
		{"tour.mjs", service.URL, testkit.AdminKey, receiver.URL},
	} {
		command := exec.CommandContext(t.Context(), node, args...)
		command.Dir = dir
		if output, err := command.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", args[0], err, output)
		}
	}
	got := receiver.Requests()
	if len(got) != 2 || got[0].Body != got[1].Body || !strings.HasSuffix(got[1].Body, `"data":{"amount":4900}}`) {
		t.Errorf("the receiver got %+v", got)
	}
}

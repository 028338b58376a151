package manual

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/testkit"
)

func TestWhatUsersImportNeedsOnlyTheStandardLibrary(t *testing.T) {
	const module = "github.com/pombo/pombo/"
	list := exec.Command("go", "list", "-deps", "-f", "{{if not .Standard}}{{.ImportPath}}{{end}}",
		"./signing", "./client", "./receiverkit", "./receiverkit/inbox", "./receiverkit/order", "./receiverkit/receivertest",
		"./receiverkit/reconcile", "./receiverkit/sqlstore", "./receiverkit/storetest")
	list.Dir, list.Stderr = testkit.Root(t), t.Output()
	for path := range strings.FieldsSeq(string(testkit.Must(list.Output())(t))) {
		if path != module+"signing" && path != module+"client" && !strings.HasPrefix(path, module+"receiverkit") {
			t.Errorf("%s is compiled in", path)
		}
	}
}

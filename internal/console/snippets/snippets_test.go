package snippets_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/console/snippets"
	"github.com/pombo/pombo/signing"
)

// receiverkit's tests run the manual's verifiers.
func TestNodeAndPythonAreTheManuals(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/receiving.md")
	if err != nil {
		t.Fatal(err)
	}
	for i, fence := range []string{"js", "python"} {
		if snippet := snippets.All[i+1]; !strings.Contains(string(manual), "```"+fence+"\n"+snippet.Code+"```") {
			t.Errorf("the %s snippet differs from the manual's", snippet.Language)
		}
	}
}

func TestGoVerifies(t *testing.T) {
	const secret, other, body = "whsec_a-secret-for-tests", "another-secret-for-tests", `{"n":1.10}`
	sign := func(age time.Duration, body string, secrets ...string) string {
		keys, err := signing.NewKeys(secrets...)
		if err != nil {
			t.Fatal(err)
		}
		return signing.Sign(keys, time.Now().Add(-age), []byte(body))
	}
	genuine := sign(0, body, secret)
	_, signature, _ := strings.Cut(genuine, ",")
	for header, want := range map[string]bool{
		genuine: true, sign(0, body, other, secret): true, sign(0, body, secret, other): true,
		sign(0, body, other): false, sign(0, body+"\n", secret): false, sign(time.Hour, body, secret): false, sign(-time.Hour, body, secret): false,
		genuine[:len(genuine)-2]: false, signature: false, "": false,
	} {
		if got := snippets.Verify(secret, header, []byte(body)); got != want {
			t.Errorf("%q: got %t", header, got)
		}
	}
}

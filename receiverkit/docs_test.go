package receiverkit_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/receiverkit/internal/testkit"
	"github.com/pombo/pombo/receiverkit/receivertest"
	"github.com/pombo/pombo/signing"
)

// eachDocumentedVerifier runs a test against a server for each verifier printed in the manual.
func eachDocumentedVerifier(t *testing.T, test func(t *testing.T, url string, server *testservers.Process)) {
	manual := testkit.Must(os.ReadFile("../docs/receiving.md"))
	for _, language := range []struct{ program, fence, extension string }{{"node", "js", ".mjs"}, {"python3", "python", ".py"}} {
		t.Run(language.program, func(t *testing.T) {
			code := regexp.MustCompile("(?s)```" + language.fence + "\n(.*?)```").FindSubmatch(manual)
			if code == nil {
				t.Fatalf("the manual has no %s block", language.fence)
			}
			dir, port := t.TempDir(), testservers.FreePort(t)
			testkit.Check(t, os.CopyFS(dir, os.DirFS("testdata/verifiers")))
			testkit.Check(t, os.WriteFile(filepath.Join(dir, "verify"+language.extension), code[1], 0o600))

			cmd := exec.Command(testservers.Require(t, language.program), filepath.Join(dir, "server"+language.extension))
			cmd.Env = append(os.Environ(), "WEBHOOK_SECRET="+secret, "PORT="+port)
			test(t, "http://127.0.0.1:"+port, testservers.Start(t, cmd, "127.0.0.1:"+port))
		})
	}
}

func TestDocumentedVerifiersRefuseWhatTheyShould(t *testing.T) {
	eachDocumentedVerifier(t, func(t *testing.T, url string, _ *testservers.Process) {
		sender, event := pombo, receivertest.Event{Body: libraryBody}
		sender.URL = url
		sign := func(at time.Time, secrets ...string) string {
			return signing.Sign(testkit.Must(signing.NewKeys(secrets...)), at, []byte(event.Body))
		}
		genuine := sign(time.Now(), secret)
		timestamp, signature, _ := strings.Cut(genuine, ",")

		for header, want := range map[string]int{
			genuine:                                  200,
			sign(time.Now(), otherSecret, secret):    200,
			sign(time.Now(), secret, otherSecret):    200,
			sign(time.Now(), otherSecret):            401,
			sign(time.Now().Add(-time.Hour), secret): 401,
			sign(time.Now().Add(time.Hour), secret):  401,
			genuine[:len(genuine)-2]:                 401,
			timestamp:                                401,
			timestamp + ",v1=é":                      401,
			signature:                                401,
			"t=NaN," + signature:                     401,
			"t=" + strings.Repeat("9", 5000):         401,
			"":                                       401,
		} {
			if got := testkit.Send(withHeader(sender.Unsigned(event), "X-Signature", header)); got != want {
				t.Errorf("%.200q: got %d, want %d", header, got, want)
			}
		}
		if tampered, unsigned := testkit.Send(sender.Tampered(event)), testkit.Send(sender.Unsigned(event)); tampered != 401 || unsigned != 401 {
			t.Errorf("tampered got %d, unsigned got %d", tampered, unsigned)
		}
	})
}

package manual

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

const svixKey = "a key of twenty-four b.."

// oldServices mocks the calls of Svix and Outpost that the page's scripts make. Each list has a second page.
func oldServices(t *testing.T, endpoint string) string {
	answers := map[string]string{
		"app?":           `{"data":[],"done":false,"iterator":"2"}`,
		"app?iterator=2": `{"data":[{"id":"app_1","uid":"globex"}],"done":true,"iterator":null}`,
		"app/app_1/endpoint?": `{"done":true,"data":[{"id":"ep_0","disabled":true},
			{"id":"ep_1","url":"` + endpoint + `","description":"","metadata":{},"filterTypes":null,"channels":["eu"]}]}`,
		"app/app_1/endpoint/ep_1/secret?":  `{"key":"whsec_` + base64.StdEncoding.EncodeToString([]byte(svixKey)) + `"}`,
		"app/app_1/endpoint/ep_1/headers?": `{"headers":{"X-From":"svix"},"sensitive":[]}`,

		"tenants?":       `{"models":[],"pagination":{"next":"2"}}`,
		"tenants?next=2": `{"models":[{"id":"initech"}],"pagination":{"next":null}}`,
		"tenants/initech/destinations?": `[{"id":"des_0","type":"aws_sqs"},{"id":"des_1","type":"webhook","disabled_at":null,"topics":["*"],
			"config":{"url":"` + endpoint + `","custom_headers":"{\"X-From\":\"outpost\"}"},"credentials":{"secret":"whsec_0123456789abcdef0123456789abcdef"}}]`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, answers[strings.TrimPrefix(r.URL.Path, "/api/v1/")+"?"+r.URL.RawQuery])
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func mac(key, content string) []byte {
	digest := hmac.New(sha256.New, []byte(key))
	digest.Write([]byte(content))
	return digest.Sum(nil)
}

func TestMigratingKeepsEachSendersSignature(t *testing.T) {
	t.Parallel()
	testservers.Require(t, "python3")
	const page, body = "docs/migrating.md", `{"n": 1}`
	user, endpoint := newSession(t, t.TempDir()), testkit.NewReceiver(t)
	old := oldServices(t, endpoint.URL)
	user.env = append(user.env, "SVIX_URL="+old, "SVIX_TOKEN=k", "OUTPOST_URL="+old, "OUTPOST_API_KEY=k")
	for _, script := range blocks(t, page, "python") {
		if err := os.WriteFile(filepath.Join(user.dir, strings.Fields(script)[1]), []byte(script), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	steps := blocks(t, page, "sh", "http://127.0.0.1:3000", endpoint.URL)
	user.serve(steps[0])
	user.run(append(steps[1:], `for tenant in acme globex initech; do
		echo '{"id": "e", "type": "a", "tags": ["eu"], "data": `+body+`}' | pombo publish --tenant $tenant -
	done`)...)

	senders := map[string]http.Header{}
	for _, request := range endpoint.Await(3) {
		if senders[request.Header.Get("X-From")] = request.Header; request.Body != body {
			t.Errorf("got the body %s", request.Body)
		}
	}
	svix := senders["svix"]
	for _, signatures := range [][2]string{
		{senders[""].Get("X-Acme-Signature"), "sha256=" + hex.EncodeToString(mac("hunter2", body))},
		{svix.Get("Svix-Signature"), "v1," + base64.StdEncoding.EncodeToString(mac(svixKey, "e."+svix.Get("Svix-Timestamp")+"."+body))},
		{senders["outpost"].Get("X-Outpost-Signature"), "v0=" + hex.EncodeToString(mac("whsec_0123456789abcdef0123456789abcdef", body))},
	} {
		if signatures[0] != signatures[1] {
			t.Errorf("got %q, want %q", signatures[0], signatures[1])
		}
	}
}

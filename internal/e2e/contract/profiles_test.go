package contract

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

const (
	profilePath = "/v1/signing-profiles/legacy"
	oldScheme   = `{"algorithm":"hmac-sha256","content":"{body}","encoding":"hex","headers":{"X-Acme-Signature":"sha256={signature}","X-Acme-Event":"{type}"}}`
)

func oldSignature(secret, body string) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(body))
	return "sha256=" + hex.EncodeToString(mac.Sum(nil))
}

func TestAnOldSchemeSignsBesideTheNewOne(t *testing.T) {
	acme := start(t)
	draft := `{"url":"` + acme.endpoint.URL + `","signing":["legacy"],"secret":"short"`
	acme.call("POST", "/subscriptions", draft+`,"weak_secret":true}`).Want(422, `there is no profile \"legacy\"`)
	acme.pombo.Call("PUT", profilePath, oldScheme).Want(201, `"open_to_replay":true`)
	acme.call("POST", "/subscriptions", draft+`}`).Want(422, "weak_secret")
	acme.as(acme.token()).call("POST", "/subscriptions", draft+`,"weak_secret":true}`).Want(403)

	acme.subscribe(`"signing":["legacy","pombo","ed25519"]`, `"secret":"short"`, `"weak_secret":true`)
	acme.publish()
	request := acme.endpoint.Await(1)[0]
	same(t, "the old headers", []string{request.Header.Get("X-Acme-Signature"), request.Header.Get("X-Acme-Event")}, []string{oldSignature("short", request.Body), "invoice.paid"})
	same(t, "verifying the new ones", verify(request, "short", acme.sub.StandardSecret), nil)
	same(t, "the signatures", len(strings.Fields(request.Header.Get("Webhook-Signature"))), 2)
	acme.manage("GET", "/secret", "").Want(200, `"public_key":"whpk_`)

	acme.manage("PATCH", "", `{"headers":{"x-acme-event":"a"}}`).Want(422, "set by the signing profile legacy")
	acme.pombo.Call("PUT", profilePath, strings.Replace(oldScheme, "X-Acme-Signature", "X-Signature", 1)).Want(409, "clash")
	acme.pombo.Call("PUT", "/v1/signing-profiles/stripe", oldScheme).Want(409, "built in")
	acme.pombo.Call("DELETE", profilePath, "").Want(409, "in use")
	acme.manage("PATCH", "", `{"signing":null}`).Want(200, `"signing":["pombo"]`)
	acme.pombo.Call("DELETE", profilePath, "").Want(204)
}

func TestOneSignatureServesBothSecretsOfARotation(t *testing.T) {
	acme := start(t, "--signing", "github")
	old := acme.subscribe().Secret
	secret := field(acme.manage("POST", "/secret/rotate", "").Want(200), "secret")
	for i, known := range []string{old, secret} {
		acme.endpoint.Handle(func(w http.ResponseWriter, r testkit.Request) {
			if r.Header.Get("X-Hub-Signature-256") != oldSignature(known, r.Body) {
				w.WriteHeader(http.StatusUnauthorized)
			}
		})
		same(t, "the attempts on record", acme.await(acme.publish(), client.Succeeded).AttemptCount, 1+i)
	}
}

func TestAPasswordInTheURLMovesToAuth(t *testing.T) {
	acme := start(t)
	acme.sub = acme.pombo.Subscribe("acme", strings.Replace(acme.endpoint.URL, "//", "//shop:ses%40me@", 1))
	acme.publish()
	user, password, _ := acme.endpoint.Await(1)[0].BasicAuth()
	same(t, "the credentials", user+":"+password, "shop:ses@me")
	acme.manage("PATCH", "", `{"url":"`+testkit.NewReceiver(t).URL+`"}`).Want(422, "auth: must be given again")
	shown := acme.manage("GET", "", "").Want(200, `"auth":{"type":"basic"}`).Body + acme.call("GET", "/audit", "").Want(200).Body
	wantNone(t, "the answers and the log", shown+acme.pombo.Log(), "ses@me", "ses%40me")
}

func TestAChangeIsRefusedIfItsETagIsStale(t *testing.T) {
	acme := start(t)
	acme.subscribe()
	acme.pombo.Call("PUT", "/v1/event-types/note", `{}`).Want(200)
	for path, method := range map[string]string{"/v1/tenants/acme/subscriptions/" + acme.sub.ID: "PATCH", "/v1/event-types/note": "PUT"} {
		etag := acme.pombo.Call("GET", path, "").Want(200).Header.Get("ETag")
		acme.pombo.Call(method, path, `{"description":"first"}`, "If-Match", etag).Want(200)
		acme.pombo.Call(method, path, `{"description":"second"}`, "If-Match", etag).Want(412)
		acme.pombo.Call("GET", path, "").Want(200, `"description":"first"`)
	}
}

package contract

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/pombo/pombo/client"
	"github.com/pombo/pombo/internal/testkit"
)

func TestAnySecretVerifiesWithBothLibraries(t *testing.T) {
	service := start(t)
	generated := service.subscribe()
	key := testkit.Must(base64.StdEncoding.DecodeString(strings.TrimPrefix(generated.Secret, "whsec_")))(t)
	same(t, "the generated secret", fmt.Sprint(generated.Secret[:6], len(key), generated.StandardSecret), "whsec_32"+generated.Secret)

	for _, secret := range []string{"sixteen bytes ok", "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "whsec_not base64 at all", strings.Repeat("é", 128)} {
		service.run(secret, func(t *testing.T, a *tenant) {
			sub := a.subscribe(`"secret":" ` + secret + `\r\n"`)
			same(t, "the secret", testkit.Must(a.api().Secret(t.Context(), sub.ID))(t), client.Secret{Secret: secret, StandardSecret: sub.StandardSecret})
			a.publish()
			a.wantSigned(a.endpoint.Await(1)[0], `{"amount":1}`)
		})
	}
}

func (a *tenant) rotate(body string) client.Secret {
	a.t.Helper()
	return testkit.Decode[client.Secret](a.manage("POST", "/secret/rotate", body).Want(200))
}

// signers returns which of secrets made each of a new delivery's signatures, or -1.
func (a *tenant) signers(secrets []client.Secret) (indexes []int) {
	a.t.Helper()
	a.await(a.publish(), client.Succeeded)
	requests := a.endpoint.Requests()
	request := requests[len(requests)-1]
	stripes, standards := strings.Split(request.Header.Get("X-Signature"), ","), strings.Fields(request.Header.Get("Webhook-Signature"))
	same(a.t, "the number of signatures", len(stripes)-1, len(standards))
	for i, standard := range standards {
		request.Header.Set("X-Signature", stripes[0]+","+stripes[i+1])
		request.Header.Set("Webhook-Signature", standard)
		indexes = append(indexes, -1)
		for j, secret := range secrets {
			if verify(request, secret.Secret, secret.StandardSecret) == nil {
				indexes[i] = j
			}
		}
	}
	return indexes
}

func TestRotationSignsWithEachLiveSecretOldestFirst(t *testing.T) {
	acme := start(t)
	sub := acme.subscribe()
	secrets := []client.Secret{{Secret: sub.Secret, StandardSecret: sub.StandardSecret}}
	for _, step := range []struct {
		body string
		want []int
	}{
		{``, []int{0, 1}}, {`{"grace":"7d"}`, []int{0, 1, 2}}, {`{"secret":"a secret of my own"}`, []int{1, 2, 3}}, {`{"grace":"0s"}`, []int{4}},
	} {
		secrets = append(secrets, acme.rotate(step.body))
		same(t, "the signers after "+step.body, acme.signers(secrets), step.want)
	}
	same(t, "the chosen secret", secrets[3].Secret, "a secret of my own")

	secrets = append(secrets, acme.rotate(`{"grace":"50ms"}`))
	testkit.Eventually(t, "the grace to end", func() bool { return len(acme.signers(secrets)) == 1 })
	secrets = append(secrets, acme.rotate(""))
	same(t, "the signers in a second grace", acme.signers(secrets), []int{5, 6})
}

func TestTheEncryptionKeyRotatesAcrossRestarts(t *testing.T) {
	t.Parallel()
	const newKey = "YW5vdGhlciB0aGlydHktdHdvIGJ5dGVzIHRvIHRlc3Q="
	dir, endpoint := t.TempDir(), testkit.NewReceiver(t)
	var sub client.Subscription
	for i, keys := range []string{testkit.EncryptionKey, newKey + "," + testkit.EncryptionKey, newKey} {
		t.Run(fmt.Sprint("start ", i), func(t *testing.T) {
			acme := &tenant{t, testkit.Start(t, "--data-dir", dir, "--database", dir+"/pombo.db", "--encryption-key", keys), "acme", endpoint, sub}
			switch i {
			case 0:
				sub = acme.subscribe()
			case 1:
				testkit.Eventually(t, "the new key", func() bool { return strings.Contains(acme.pombo.Log(), "every secret is encrypted with the first key") })
			}
			acme.publish()
			acme.wantSigned(endpoint.Await(i + 1)[i], `{"amount":1}`)
		})
	}
}

func TestSecretsReachNoLogMetricNoticeOrDisk(t *testing.T) {
	dir := t.TempDir()
	acme := start(t, "--data-dir", dir, "--database", dir+"/pombo.db", "--log-level", "debug", "--retry-schedule", "10ms", "--breaker-threshold", "100")
	operator := acme.neighbour("_pombo")
	operator.subscribe()
	token, key := acme.token(), acme.key(client.Viewer)
	acme.endpoint.Handle(func(w http.ResponseWriter, r testkit.Request) {
		if r.Header.Get("X-Attempt") == "1" {
			answerRaw(w, r.Method+" "+r.RequestURI+" "+r.Proto+"\r\n\r\n") // an echo, which is no response
		} else {
			http.Error(w, r.RequestURI+r.Body, http.StatusGone)
		}
	})
	sub := acme.pombo.Subscribe("acme", acme.endpoint.URL+"/path-token?key=query-token", `"headers":{"X-Key":"header-value"}`)
	id := acme.pombo.Publish("acme", "invoice.paid", `"the-payload"`)
	acme.await(id, client.Failed)

	signature := acme.endpoint.Requests()[1].Header.Get("X-Signature")
	encrypted := []string{sub.Secret[6:], "header-value", token, key, testkit.AdminKey}
	private := append([]string{"path-token", "query-token", "the-payload", signature[len(signature)-64:]}, encrypted...)
	for _, notice := range operator.endpoint.Await(3) {
		wantNone(t, "a notice", notice.Body, private...)
	}
	wantNone(t, "the metrics", acme.pombo.Call("GET", "/metrics", "").Want(200).Body, private...)
	log := acme.pombo.Log()
	wantNone(t, "the log", log, private...)
	line := fmt.Sprintf(`"event_id":%q,"type":"invoice.paid","subscription":%q,"attempt":2,"status":410,"outcome":"failed","duration_ms":`, id, sub.ID)
	same(t, "the attempts' lines, and the second's", []int{strings.Count(log, id), strings.Count(log, line)}, []int{2, 1})

	// Another process reads the files, since closing one here would drop this process's SQLite locks.
	files := string(testkit.Must(exec.Command("cat", dir+"/pombo.db", dir+"/pombo.db-wal").Output())(t))
	same(t, "whether the database's files hold the subscription", strings.Contains(files, sub.ID), true)
	wantNone(t, "the database's files", files, encrypted...)
}

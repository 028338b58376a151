package snippets_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pombo/pombo/internal/console/snippets"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/signing"
)

const (
	ownSecret = "a secret that the customer chose"
	envelope  = `{"id":"e1","tenant":"acme","type":"a.b","timestamp":"2027-01-02T10:00:00Z","data":{"s":"é🕊", "n":1.10}}`
)

// trial is a request for a verifier in another process, and the answer that it should give.
type trial struct {
	Secret, StandardSecret string
	Args                   []string // a snippet's arguments before the body
	Headers                map[string]string
	Body                   string

	name string
	want bool
}

func trialsOf(t *testing.T, profile string, guide snippets.Guide) (trials []trial) {
	scheme, key := signing.Builtin(profile), testkit.Must(signing.NewKey(ownSecret))(t)
	add := func(name string, want bool, age time.Duration, body string, secrets ...string) {
		header := http.Header{}
		if len(secrets) > 0 {
			message := signing.Message{ID: "e1", Tenant: "acme", Type: "a.b", Time: time.Now().Add(-age), Body: []byte(envelope)}
			scheme.Sign(header, testkit.Must(signing.NewKeys(secrets...))(t), message)
		}
		this := trial{Secret: ownSecret, StandardSecret: key.StandardSecret(), Headers: map[string]string{}, Body: body, name: name, want: want}
		this.Args = []string{map[string]string{"secret": ownSecret, "standard_secret": key.StandardSecret(), "public_key": key.PublicKey()}[guide.Key]}
		for name, values := range header {
			this.Headers[name], this.Headers[strings.ToLower(name)] = values[0], values[0]
		}
		for _, name := range guide.Headers {
			this.Args = append(this.Args, this.Headers[name])
		}
		trials = append(trials, this)
	}
	add("genuine", true, 0, envelope, ownSecret)
	add("a minute old", true, time.Minute, envelope, ownSecret)
	add("the older of two", true, 0, envelope, ownSecret, "newer")
	add("the newer of two", !scheme.OneSignature(), 0, envelope, "older", ownSecret)
	add("another secret", false, 0, envelope, "another")
	add("another body", false, 0, envelope+"\n", ownSecret)
	add("six minutes old", scheme.OpenToReplay(), 6*time.Minute, envelope, ownSecret)
	add("unsigned", false, 0, envelope)
	return trials
}

// eachGuide calls test once for each distinct guide.
func eachGuide(t *testing.T, test func(t *testing.T, profile string, guide snippets.Guide)) {
	for _, profile := range signing.BuiltinNames() {
		guide, _ := snippets.For(profile, true, "X-Signature")
		t.Run(profile, func(t *testing.T) { test(t, profile, guide) })
	}
	guide, _ := snippets.For("pombo", false, "X-Signature")
	t.Run("pombo, raw", func(t *testing.T) { test(t, "pombo", guide) })
}

// The programs print a verdict for each trial on standard input. Each takes what to put before
// the loop, and the statements that fail a trial.
var programs = map[string]string{
	"Node.js": `%s
import { json } from "node:stream/consumers";
for (const { Secret: secret, StandardSecret: standardSecret, Args: args, Headers: headers, Body } of await json(process.stdin)) {
  const body = Buffer.from(Body);
  try { %s; console.log(true); } catch { console.log(false); }
}`,
	"Python": `%s
import json, sys
for trial in json.load(sys.stdin):
    secret, args, headers, body = trial["Secret"], trial["Args"], trial["Headers"], trial["Body"].encode()
    try:
        %s
        print("true")
    except Exception:
        print("false")`,
	"Go": `package main
import ("encoding/json"; "fmt"; "net/http"; "os")
%s
func main() {
	var trials []struct { Secret, StandardSecret, Body string; Args []string; Headers map[string]string }
	json.NewDecoder(os.Stdin).Decode(&trials)
	for _, trial := range trials {
		secret, standardSecret, args, body, headers := trial.Secret, trial.StandardSecret, trial.Args, []byte(trial.Body), http.Header{}
		for name, value := range trial.Headers { headers.Set(name, value) }
		_, _, _ = secret, standardSecret, args
		%s
		fmt.Println(err == nil)
	}
}`,
}

func run(t *testing.T, language, before, statements string, trials []trial) {
	t.Helper()
	program, root := fmt.Sprintf(programs[language], before, statements), testkit.Root(t)
	var cmd *exec.Cmd
	switch language {
	case "Node.js":
		cmd = exec.Command(testservers.Require(t, "node"), "--input-type=module", "-e", program)
		cmd.Dir = filepath.Join(root, "receiverkit/testdata/libraries")
		if _, err := os.Stat(filepath.Join(cmd.Dir, "node_modules")); err != nil {
			testservers.Missing(t, "the providers' libraries (npm ci in receiverkit/testdata/libraries)")
		}
	case "Python":
		cmd = exec.Command(testservers.Python(t, root), "-c", program)
	case "Go":
		file := filepath.Join(t.TempDir(), "main.go")
		if err := os.WriteFile(file, []byte(program), 0o600); err != nil {
			t.Fatal(err)
		}
		cmd = exec.Command("go", "run", file)
	}
	cmd.Stdin, cmd.Stderr = bytes.NewReader(testkit.Must(json.Marshal(trials))(t)), t.Output()
	verdicts := strings.Fields(string(testkit.Must(cmd.Output())(t)))
	for i, trial := range trials {
		if verdicts[i] != fmt.Sprint(trial.want) {
			t.Errorf("%s, %s: got %s from %s", language, trial.name, verdicts[i], statements)
		}
	}
}

func TestEverySnippetTellsGenuineFromForged(t *testing.T) {
	t.Parallel()
	eachGuide(t, func(t *testing.T, profile string, guide snippets.Guide) {
		arguments := "args[0], args[1]"
		if len(guide.Headers) == 3 {
			arguments += ", args[2], args[3]"
		}
		calls := map[string]string{
			"Go":      "var err error; if !Verify(" + arguments + ", body) { err = os.ErrInvalid }",
			"Node.js": "if (!verify(...args, body)) throw new Error()",
			"Python":  "assert verify(*args, body)",
		}
		for _, snippet := range guide.Snippets {
			code, hasPackage := strings.CutPrefix(snippet.Code, "package webhook\n")
			if hasPackage != (snippet.Language == "Go") {
				t.Errorf("the %s snippet starts with %.20q", snippet.Language, snippet.Code)
			}
			run(t, snippet.Language, code, calls[snippet.Language], trialsOf(t, profile, guide))
		}
	})
}

func TestEveryLibraryCallTellsGenuineFromForged(t *testing.T) {
	t.Parallel()
	manual := string(testkit.Must(os.ReadFile("../../../docs/receiving.md"))(t))
	eachGuide(t, func(t *testing.T, profile string, guide snippets.Guide) {
		for _, library := range guide.Libraries {
			run(t, library.Language, library.Import, library.Call, trialsOf(t, profile, guide))
			if call := strings.Trim(strings.TrimPrefix(library.Call, "err := "), ";"); library.Name == "Stripe" && profile == "pombo" && !strings.Contains(manual, call) {
				t.Errorf("the manual lacks %s", call)
			}
		}
	})
}

// The manual and the portal warn of these.
func TestStripesUsualCallsFallShort(t *testing.T) {
	t.Parallel()
	guide, _ := snippets.For("stripe", true, "")
	genuine, old := trialsOf(t, "stripe", guide)[0], trialsOf(t, "stripe", guide)[6]
	genuine.want, old.want = false, true
	run(t, "Go", guide.Libraries[0].Import, "_, err := webhook.ConstructEvent(body, args[1], secret)", []trial{genuine})
	run(t, "Python", "import stripe", "stripe.WebhookSignature.verify_header(body.decode(), args[1], secret)", []trial{old})
}

func TestNodesCryptoVerifiesACustomProfile(t *testing.T) {
	scheme := testkit.Must(signing.NewScheme(signing.Profile{
		Algorithm: "hmac-sha512", Content: "v0:{timestamp_ms}:{type}:{body}", Encoding: "base64", Separator: " ",
		Headers: map[string]string{"x-acme-signature": "{signature}", "x-acme-time": "{timestamp_ms}"},
	}))(t)
	header := http.Header{}
	scheme.Sign(header, testkit.Must(signing.NewKeys("older", ownSecret))(t), signing.Message{Type: "a.b", Time: time.Now(), Body: []byte(envelope)})
	var args []string
	for _, name := range scheme.HeaderNames() {
		args = append(args, header[name][0])
	}
	run(t, "Node.js", `import { createHmac } from "node:crypto";`,
		"if (args[0].split(' ')[1] !== createHmac('sha512', secret).update(`v0:${args[1]}:a.b:${body}`).digest('base64')) throw new Error()",
		[]trial{{Secret: ownSecret, Args: args, Body: envelope, name: "genuine", want: true}, {Secret: ownSecret, Args: args, Body: "{}", name: "another body"}})
}

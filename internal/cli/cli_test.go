package cli_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/joho/godotenv"

	"github.com/pombo/pombo/internal/datadir"
	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
	"github.com/pombo/pombo/internal/version"
)

func TestHelpAndUsageErrors(t *testing.T) {
	sh := plainShell(t)
	holds(t, sh.ok(), "Usage: pombo <command>", "publish", "verify")
	holds(t, sh.ok("help", "publish"), "Examples:", "--tenant")
	holds(t, sh.ok("version")+sh.ok("--version"), "pombo "+version.String()+" pombo "+version.String())
	holds(t, sh.fails("pubish"), `did you mean "publish"`)
	holds(t, sh.fails("deliveries", "get", "x"), "--tenant", "see pombo deliveries get --help")
	holds(t, sh.fails("events", "-t", "acme", "--since", "2027-01-02"), "--since", "with its zone")
	if status := sh.start("events").wait(); status != 2 {
		t.Errorf("a usage error exits %d", status)
	}
}

func TestEveryFlagOfServeIsAVariable(t *testing.T) {
	sh := plainShell(t)
	help := sh.ok("serve", "--help")
	for flag := range strings.FieldsSeq(strings.Replace(flagsOf(sh, "serve"), "--help", "", 1)) {
		holds(t, help, "$POMBO"+strings.ToUpper(strings.ReplaceAll(flag[1:], "-", "_"))+")")
	}
	t.Setenv("POMBO_MAX_SUBSCRIPTIONS", "0")
	holds(t, sh.fails("serve", "--in-memory", "--listen", "127.0.0.1:0"), "--max-subscriptions: must be")
	if help := sh.ok("events", "list", "--help"); strings.Contains(help, "POMBO_JSON") {
		t.Errorf("--json is a variable:\n%s", help)
	}
}

func TestKeygenMakesKeysThatServeTakes(t *testing.T) {
	t.Parallel()
	keys := testkit.Must(godotenv.Unmarshal(plainShell(t).ok("keygen")))(t)
	service := testkit.Start(t, "--in-memory", "--api-key", keys["POMBO_API_KEY"], "--encryption-key", keys["POMBO_ENCRYPTION_KEY"])
	shellAt(t, service.URL, keys["POMBO_API_KEY"]).ok("keys")
	if strings.Contains(plainShell(t).ok("keygen"), keys["POMBO_API_KEY"]) {
		t.Error("the key came up twice")
	}
}

func TestTheLocalKeyGoesOnlyToTheLocalService(t *testing.T) {
	t.Parallel()
	dir, service, elsewhere := datadir.Dir(t.TempDir()), testkit.Start(t, "--in-memory"), testkit.NewReceiver(t)
	sh := plainShell(t).with("--data-dir", string(dir))
	holds(t, sh.fails("keys"), "no pombo is running in "+string(dir))

	testkit.Must(dir.Announce(service.URL))(t)
	holds(t, sh.fails("keys"), "give it as --api-key")
	sh.ok("keys", "--api-key", " "+testkit.AdminKey+"\n")

	if err := dir.SaveKeys(datadir.Keys{API: testkit.AdminKey}); err != nil {
		t.Fatal(err)
	}
	sh.ok("keys")
	sh.ok("keys", "--url", service.URL+"/")
	holds(t, sh.fails("keys", "--url", elsewhere.URL), "--url needs --api-key")
	if requests := elsewhere.Requests(); len(requests) > 0 {
		t.Errorf("another server got %v", requests[0].Header)
	}
}

// flagsOf returns a command's flags, one a line.
func flagsOf(sh shell, command string) string {
	offers, _, _ := strings.Cut(sh.ok(strings.Fields("__completeNoDesc "+command+" --")...), ":")
	return offers
}

func TestBashCompletes(t *testing.T) {
	t.Parallel()
	bash, binary := testservers.Require(t, "bash"), testkit.Binary(t)
	const library = "/usr/share/bash-completion/bash_completion"
	if _, err := os.Stat(library); err != nil {
		testservers.Missing(t, "bash-completion")
	}
	const ask = `. ` + library + `; compopt() { :; }; COMP_WORDS=("$0" "$@"); COMP_CWORD=$#; COMP_LINE="$0 $*"
		COMP_LINE=${COMP_LINE/ = /=}; COMP_LINE=${COMP_LINE/ =/=}; COMP_POINT=${#COMP_LINE}; __start_pombo; echo "${COMPREPLY[@]}"`
	for typed, want := range map[string]string{
		"subs":                       "subscriptions",
		"comple":                     "completion",
		"completion ":                "bash zsh fish",
		"subscriptions -t list re":   "resume",
		"deliveries --st":            "--status",
		"deliveries --status = f":    "failed",
		"deliveries --status =":      "pending succeeded failed canceled",
		"keys create name --role pu": "publisher",
		"publish --tenant acme ":     "",
	} {
		args := append([]string{"-c", plainShell(t).ok("completion", "bash") + ask, binary}, strings.Split(typed, " ")...)
		if got, err := exec.Command(bash, args...).CombinedOutput(); err != nil || strings.TrimSpace(string(got)) != want {
			t.Errorf("%q: got %q, %v, want %q", typed, got, err, want)
		}
	}
}

// zsh and fish keep --flag=value as one word.
func TestAValueCompletesInItsFlagsWord(t *testing.T) {
	t.Parallel()
	for word, want := range map[string]string{"--status=": "pending\nsucceeded\nfailed\ncanceled\n", "--event=": "", "--json=": "", "a=": ""} {
		if got, _, _ := strings.Cut(plainShell(t).ok("__completeNoDesc", "deliveries", word), ":"); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}

func TestTheManualNamesOnlyFlagsThatExist(t *testing.T) {
	sh := plainShell(t)
	manual := testkit.Must(os.ReadFile(filepath.Join(testkit.Root(t), "docs", "cli.md")))(t)
	for _, example := range regexp.MustCompile(`(?m)^(?:\$ |.*\| )?pombo ([a-z]+(?: [a-z]+\b)?)(.*)$`).FindAllStringSubmatch(string(manual), -1) {
		known := flagsOf(sh, example[1])
		for _, flag := range regexp.MustCompile(` (--[a-z-]+)`).FindAllStringSubmatch(example[2], -1) {
			if !strings.Contains(known, flag[1]+"\n") {
				t.Errorf("pombo %s has no %s", example[1], flag[1])
			}
		}
	}
}

func TestAnEndpointGivenAsURLByMistakeGetsNoKey(t *testing.T) {
	for _, status := range []int{http.StatusOK, http.StatusUnauthorized, http.StatusNotFound} {
		endpoint := testkit.NewReceiver(t, status)
		holds(t, shellAt(t, endpoint.URL, testkit.AdminKey).fails("subscriptions", "update", "--tenant", "acme", "billing", "--ordered"), "--endpoint")
		for _, request := range endpoint.Requests() {
			if got := request.Header.Get("Authorization"); strings.Contains(got, testkit.AdminKey) {
				t.Errorf("an endpoint that answers %d got %q", status, got)
			}
		}
	}
}

func TestARemovedSettingIsRefusedWithItsUpgradeStep(t *testing.T) {
	for flag, step := range map[string]string{
		"archive": "as --database", "archive-after": "leave it out", "durability": "leave it out", "min-replicas": "synchronous standby",
	} {
		t.Run(flag, func(t *testing.T) {
			sh, variable := plainShell(t).with("--data-dir", t.TempDir()), "POMBO_"+strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
			holds(t, sh.fails("serve", "--listen", "127.0.0.1:0", "--"+flag, "1"), "--"+flag+" ", step)
			t.Setenv(variable, "1")
			holds(t, sh.fails("serve", "--listen", "127.0.0.1:0"), variable, step)
			holds(t, sh.fails("doctor"), variable, step)
		})
	}
}

package datadir

import (
	"errors"
	"os"
	"strings"
	"testing"
)

func TestOneProcessHoldsADirectory(t *testing.T) {
	dir := Dir(t.TempDir() + "/new/data")
	for range 2 {
		unlock, err := dir.Lock()
		if err != nil {
			t.Fatal(err)
		}
		if _, err := dir.Lock(); !errors.Is(err, ErrInUse) {
			t.Fatalf("got %v, want %v", err, ErrInUse)
		}
		unlock()
	}
}

func TestKeysAreKeptForTheOwnerAlone(t *testing.T) {
	dir, want := Dir(t.TempDir()), Keys{API: "pombo_abc", Encryption: "a+b/c="}
	if err := dir.SaveKeys(want); err != nil {
		t.Fatal(err)
	}
	if got, err := dir.Keys(); got != want {
		t.Errorf("got %+v, %v", got, err)
	}
	if info, err := os.Stat(dir.KeysFile()); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v, %v, want the mode 0600", info, err)
	}
}

func TestAKeysFileThatWasEditedByHand(t *testing.T) {
	dir := Dir(t.TempDir())
	for text, want := range map[string]string{
		"\uFEFFPOMBO_API_KEY=sesame\r\n":                "sesame",
		"# mine\n\nexport POMBO_API_KEY = \"sesame\"\n": "sesame",
		"POMBO_API_KEY=\"sesame\n":                      "",
	} {
		if err := os.WriteFile(dir.KeysFile(), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := dir.Keys(); got.API != want || (err != nil) != (want == "") || err != nil && strings.Contains(err.Error(), "sesame") {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

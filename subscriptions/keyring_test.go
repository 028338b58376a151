package subscriptions

import (
	"bytes"
	"testing"
)

func TestASealOpensOnlyWithItsKeyAndForItsOwner(t *testing.T) {
	ring, err := ParseKeyring([]string{GenerateEncryptionKey(), " " + GenerateEncryptionKey() + "\r\n"})
	if err != nil {
		t.Fatal(err)
	}
	seal, err := ring[1:].seal(private{Headers: map[string]string{"A": "sesame"}}, "acme/books")
	if err != nil || bytes.Contains(seal.Data, []byte("sesame")) {
		t.Fatalf("got %q, %v", seal.Data, err)
	}
	if opened, err := ring.open(seal, "acme/books"); err != nil || opened.Headers["A"] != "sesame" {
		t.Errorf("with its key second: got %+v, %v", opened, err)
	}
	if _, err := ring.open(seal, "other/books"); err == nil {
		t.Error("it opens for another owner")
	}
	if _, err := ring[:1].open(seal, "acme/books"); err == nil {
		t.Error("it opens without its key")
	}
}

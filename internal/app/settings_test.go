package app

import (
	"strings"
	"testing"
)

func TestAnEmptyAddressIsNotEveryInterface(t *testing.T) {
	settings, err := ParseSettings("--listen", "")
	if err == nil {
		err = settings.check()
	}
	if err == nil || !strings.Contains(err.Error(), "--listen: is empty") {
		t.Errorf("got %v, want a refusal", err)
	}
}

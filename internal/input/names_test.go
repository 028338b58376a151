package input

import (
	"strings"
	"testing"
)

func TestTenantIDsAsIdentityProvidersMakeThem(t *testing.T) {
	for id, allowed := range map[string]bool{
		"idp|abc123": true, "ana+test@example.com": true, "YWNtZQ==": true, "org~7": true, "a/b": false, "a b": false, "a,b": false, "a%7C": false,
	} {
		if err := Tenant.Check("tenant", id); (err == nil) != allowed {
			t.Errorf("%s: got %v", id, err)
		}
	}
}

func TestAnEventIDIsAStringOrAnInteger(t *testing.T) {
	for given, want := range map[string]string{
		`"a1"`: "a1", "1042": "1042", "-7": "-7", "123456789012345678901234567890": "123456789012345678901234567890",
		"1042.0": "id: 1042.0 is not a whole number", "1e21": "id: 1e21 is not a whole number", "true": "id: must be a string", "[1]": "id: must be a string",
	} {
		var event struct {
			ID *EventID `json:"id"`
		}
		err := Decode([]byte(`{"id":`+given+`}`), &event)
		if err == nil && string(*event.ID) != want || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %v, %v, want %s", given, event.ID, err, want)
		}
	}
}

package console

import (
	"fmt"
	"testing"
)

func TestMessagesAreRewordedForCustomers(t *testing.T) {
	for message, want := range map[string]string{
		"it is not on the public internet; the operator can allow its network with --allow-network": "it is not on the public internet",
		"tenant a has 1 subscriptions, the limit; delete one, or raise --max-subscriptions":         "this account has 1 subscriptions, the limit; delete one",
		`tenant a has no event "tenant pombo --x"; it may have expired`:                             `this account has no event "tenant pombo --x"; it may have expired`,
		"must be given again, or as {}, when url moves to another origin":                           "must be given again, or removed, when the URL moves to another origin",
		`"a"; see "b" --flag "c"`: `"a"`,
	} {
		if got := reword(message, true); got != want {
			t.Errorf("%q became %q, want %q", message, got, want)
		}
	}
}

func TestOnlyANearMissIsAMisspelling(t *testing.T) {
	known := []string{"invoice.paid", "invoice.sent", "a.b"}
	for typed, want := range map[string]string{
		"invoice.payed": "[{invoice.payed invoice.paid}]", "Invoice.Paid": "[{Invoice.Paid invoice.paid}]", "invoce.*": "[{invoce.* invoice.paid}]",
		"invoice.sent": "[]", "invoice.*": "[]", "*": "[]", "*.paid": "[]", "order.placed": "[]", "x.y": "[]",
	} {
		if got := fmt.Sprint(misspelt([]string{typed}, known)); got != want {
			t.Errorf("%s: got %s, want %s", typed, got, want)
		}
	}
}

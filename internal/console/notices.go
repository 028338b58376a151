package console

import (
	"slices"
	"strings"
)

// A notice names what was just done. Only its name is in the address, so that a
// link cannot put words on a page.
type notice string

// A notice that has states is shown only while its page's subject is in one of them.
var notices = map[notice]struct{ tone, text, states string }{
	"subscribed":   {"good", "The subscription is ready. Give your endpoint its signing secret, then send a test.", "new"},
	"saved":        {"good", "Saved.", ""},
	"paused":       {"good", "Paused.", "paused"},
	"resumed":      {"good", "Resumed. New events are sent as they come.", "new healthy"},
	"rotated":      {"good", "The secret is rotated. Give your endpoint the new one, below.", ""},
	"test-failed":  {"bad", "The test failed, though the last delivery before it succeeded.", "healthy"},
	"unsubscribed": {"good", "The subscription is deleted. Its past deliveries stay.", ""},
	"replayed":     {"good", "The delivery is queued to be sent again.", "pending"},
	"canceled":     {"good", "Canceled. A request that was already under way may still arrive.", "canceled"},
	"deleted":      {"good", "The event type is deleted.", ""},
	"revoked":      {"good", "Revoked. Whoever was signed in with it is signed out.", ""},
	"published":    {"good", "The event is published.", ""},
	"repeated":     {"good", "This event had been published before, so nothing more is sent.", ""},
	"signed-out":   {"good", "You are signed out.", ""},
}

// Notice returns what to say of the change that led here, if it still holds.
func (v *visit) Notice() *verdict {
	n, known := notices[notice(v.Field("done"))]
	if !known || n.states != "" && !slices.Contains(strings.Fields(n.states), v.state) {
		return nil
	}
	return &verdict{Tone: n.tone, Advice: n.text}
}

// RefreshAddress returns where an open page gets its updates. It keeps the notice
// for as long as that holds, so one that has gone never comes back.
func (v *visit) RefreshAddress() string {
	if v.Notice() == nil {
		return v.Address()
	}
	return withParameter(v.Address(), "done", v.Field("done"))
}

package receiverkit

import (
	"fmt"
	"strings"

	"github.com/pombo/pombo/signing"
)

// Pombo verifies pombo's X-Signature header, and reads the id and tenant from the signed envelope.
func Pombo(secrets ...string) (*Verifier, error) {
	return newHMACVerifier(scheme{
		source:       "pombo",
		header:       "X-Signature",
		authenticate: authenticateTimestamped,
		read:         readPombo,
		mayBeBatch:   isPomboBatch,
		feed:         wholeEnvelope,
	}, secrets)
}

// Stripe verifies the Stripe-Signature header. An event's Data is its data.object, and its
// Tenant is the connected account, if there is one.
func Stripe(secrets ...string) (*Verifier, error) {
	return newHMACVerifier(scheme{
		source:       "stripe",
		header:       "Stripe-Signature",
		authenticate: authenticateTimestamped,
		read:         readStripe,
	}, secrets)
}

func authenticateTimestamped(v *Verifier, r request) (signing.Message, error) {
	return signing.Message{}, signing.Verify(v.keys, r.header.Get(v.header), r.body, r.now, v.tolerance)
}

func readPombo(v *Verifier, r request, body payload) (Event, error) {
	event := body.envelope()
	// The "id" of a raw body names an invoice or a user, and would make distinct events look alike.
	if standardHeaders(r.header).ID != event.ID && signsID(v, r) {
		return Event{}, fmt.Errorf("%w: the subscription sends raw bodies, so verify them with receiverkit.PomboRaw", ErrMalformed)
	}
	return event, nil
}

func isPomboBatch(v *Verifier, r request) bool {
	return strings.HasPrefix(standardHeaders(r.header).ID, batchPrefix) || !signsID(v, r)
}

func signsID(v *Verifier, r request) bool {
	_, err := authenticateStandard(v, r)
	return err == nil
}

func readStripe(_ *Verifier, _ request, body payload) (Event, error) {
	return Event{
		Tenant: body.text("account"),
		ID:     body.text("id"),
		Type:   body.text("type"),
		Data:   body.unwrap("data").unwrap("object").json,
	}.at(body, "created"), nil
}

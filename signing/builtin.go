package signing

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// DefaultSignatureHeader is where the pombo scheme puts "t=…,v1=…" unless it is told otherwise.
const DefaultSignatureHeader = "X-Signature"

var builtins = map[string]*Scheme{
	"pombo":   pomboScheme(DefaultSignatureHeader),
	"svix":    svixScheme(),
	"stripe":  stripeScheme(),
	"github":  githubScheme(),
	"ed25519": ed25519Scheme(),
}

// Builtin returns the built-in scheme of that name, or nil if there is none.
func Builtin(name string) *Scheme {
	return builtins[name]
}

// BuiltinNames returns the names that Builtin knows, with the default first.
func BuiltinNames() []string {
	return []string{"pombo", "svix", "stripe", "github", "ed25519"}
}

// Pombo returns the pombo scheme with its "t=…,v1=…" signature in the named header. It refuses a
// name under which a receiver's library would expect another kind of signature.
func Pombo(header string) (*Scheme, error) {
	if err := checkHeaderName(header); err != nil {
		return nil, err
	}
	for _, name := range BuiltinNames() {
		taken := slices.ContainsFunc(builtins[name].HeaderNames(), func(other string) bool {
			sameFormat := other == DefaultSignatureHeader || name == "stripe"
			return strings.EqualFold(header, other) && !sameFormat
		})
		if taken {
			return nil, fmt.Errorf("%s has another format in the %s signing profile; use that profile, or another name", header, name)
		}
	}
	return pomboScheme(header), nil
}

// standardNames are the headers of Standard Webhooks, which Svix has under other names.
type standardNames struct{ id, timestamp, signature string }

var (
	webhookNames = standardNames{idHeader, timestampHeader, signatureHeader}
	svixNames    = standardNames{"svix-id", "svix-timestamp", "svix-signature"}
)

func (n standardNames) templates() map[string]string {
	return map[string]string{n.id: "{id}", n.timestamp: "{timestamp}", n.signature: "{signature}"}
}

func (n standardNames) set(header http.Header, id, timestamp, signature string) {
	values := []string{id, timestamp, signature}
	header[n.id], header[n.timestamp], header[n.signature] = values[0:1:1], values[1:2:2], values[2:]
}

func (n standardNames) verify(keys []*Key, r request) (Message, error) {
	headers := StandardHeaders{r.get(n.id), r.get(n.timestamp), r.get(n.signature)}
	return Message{ID: headers.ID, Time: unixTime(headers.Timestamp)}, VerifyStandard(keys, headers, r.body, r.now, r.tolerance)
}

func pomboScheme(name string) *Scheme {
	headers := webhookNames.templates()
	headers[name], headers["X-Timestamp"] = "t={timestamp},v1={signature}", "{timestamp}"
	return &Scheme{
		headers: headers,
		sign: func(header http.Header, keys []*Key, m Message) {
			values := []string{Sign(keys, m.Time, m.Body), unixText(m.Time)}
			header[name], header["X-Timestamp"] = values[0:1:1], values[1:]
			webhookNames.set(header, m.ID, values[1], SignStandard(keys, m.ID, m.Time, m.Body))
		},
		// Either signature is proof enough. The standard one also covers the id, so it goes first.
		verify: func(keys []*Key, r request) (Message, error) {
			m, err := webhookNames.verify(keys, r)
			if err == nil || r.get(name) == "" {
				return m, err
			}
			return verifyTimestamped(name, keys, r)
		},
	}
}

func svixScheme() *Scheme {
	return &Scheme{
		headers: svixNames.templates(),
		sign: func(header http.Header, keys []*Key, m Message) {
			svixNames.set(header, m.ID, unixText(m.Time), SignStandard(withUnpadded(keys), m.ID, m.Time, m.Body))
		},
		verify: svixNames.verify,
	}
}

// withUnpadded adds a second key for a "whsec_" secret that lacks its padding. A receiver that has
// come from Svix holds that secret, and one that has asked pombo holds its StandardSecret, which differs.
func withUnpadded(keys []*Key) []*Key {
	all := make([]*Key, 0, len(keys))
	for _, key := range keys {
		all = append(all, key)
		if key.unpadded != nil {
			all = append(all, &Key{standard: key.unpadded})
		}
	}
	return all
}

func ed25519Scheme() *Scheme {
	return &Scheme{
		headers:    webhookNames.templates(),
		asymmetric: true,
		sign: func(header http.Header, keys []*Key, m Message) {
			timestamp := unixText(m.Time)
			webhookNames.set(header, m.ID, timestamp, signEd25519(keys, m.ID, timestamp, m.Body))
		},
		verify: func(keys []*Key, r request) (Message, error) {
			public := make([]*Key, len(keys))
			for i, key := range keys {
				public[i] = &Key{public: key.publicKey()}
			}
			return webhookNames.verify(public, r)
		},
	}
}

func stripeScheme() *Scheme {
	const name = "Stripe-Signature"
	scheme := compile(Profile{
		Algorithm: "hmac-sha256", Content: "{timestamp}.{body}", Encoding: "hex", Separator: ",v1=",
		Headers: map[string]string{name: "t={timestamp},v1={signature}"},
	})
	// Stripe's own header has further fields, such as v0, which the template does not allow for.
	scheme.verify = func(keys []*Key, r request) (Message, error) { return verifyTimestamped(name, keys, r) }
	return scheme
}

func githubScheme() *Scheme {
	return compile(Profile{
		Algorithm: "hmac-sha256", Content: "{body}", Encoding: "hex",
		Headers: map[string]string{"X-Hub-Signature-256": "sha256={signature}", "X-GitHub-Delivery": "{id}", "X-GitHub-Event": "{type}"},
	})
}

func verifyTimestamped(name string, keys []*Key, r request) (Message, error) {
	timestamp, _, _ := parseTimestamped(r.get(name), nil) // Verify reports what is wrong with it
	return Message{Time: unixTime(timestamp)}, Verify(keys, r.get(name), r.body, r.now, r.tolerance)
}

func unixText(at time.Time) string {
	return strconv.FormatInt(at.Unix(), 10)
}

func unixTime(timestamp string) time.Time {
	seconds, _ := unixSeconds(timestamp)
	return time.Unix(seconds, 0)
}

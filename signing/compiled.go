package signing

import (
	"cmp"
	"crypto/hmac"
	"encoding/json"
	"fmt"
	"hash"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// compiled is a Profile made ready to sign and verify.
type compiled struct {
	hash      func() hash.Hash
	encoding  encoding
	separator string
	width     int // of one signature, as text
	content   template
	headers   []compiledHeader
}

type compiledHeader struct {
	name     string
	template template
	pattern  *regexp.Regexp
}

// compile takes a profile that has passed NewScheme's checks.
func compile(profile Profile) *Scheme {
	profile.Headers = maps.Clone(profile.Headers)
	c := &compiled{hash: algorithms[profile.Algorithm], encoding: encodings[profile.Encoding], separator: profile.Separator, content: parseTemplate(profile.Content)}
	c.width = len(c.encoding.encode(c.hash().Sum(nil)))
	signatures := fmt.Sprintf("%s{%d}", c.encoding.alphabet, c.width)
	if c.separator != "" {
		signatures += "(?:" + regexp.QuoteMeta(c.separator) + signatures + ")*"
	}

	scheme := &Scheme{
		headers: map[string]string{}, profile: &profile, sign: c.sign, verify: c.verify,
		openToReplay: !c.timed(), oneSignature: c.separator == "",
	}
	for _, name := range slices.Sorted(maps.Keys(profile.Headers)) {
		text := profile.Headers[name]
		// Schemes share these headers, so all of them must spell the names alike.
		if canonical := http.CanonicalHeaderKey(name); webhookNames.templates()[canonical] != "" {
			name = canonical
		}
		parsed := parseTemplate(text)
		scheme.headers[name] = text
		c.headers = append(c.headers, compiledHeader{name, parsed, parsed.pattern(signatures)})
	}
	return scheme
}

func (c *compiled) timed() bool {
	return c.content.has(fieldSeconds) || c.content.has(fieldMillis)
}

func (c *compiled) sum(key *Key, v *values, body []byte) []byte {
	mac := hmac.New(c.hash, key.whole.key)
	for _, p := range c.content {
		mac.Write([]byte(p.text + v[p.field]))
		if p.field == fieldBody {
			mac.Write(body)
		}
	}
	return mac.Sum(nil)
}

func (c *compiled) sign(header http.Header, keys []*Key, m Message) {
	v := values{
		fieldID: m.ID, fieldTenant: m.Tenant, fieldType: m.Type,
		fieldSeconds: unixText(m.Time), fieldMillis: strconv.FormatInt(m.Time.UnixMilli(), 10),
	}
	if c.separator == "" {
		keys = keys[:1]
	}
	signatures := make([]string, len(keys))
	for i, key := range keys {
		signatures[i] = c.encoding.encode(c.sum(key, &v, m.Body))
	}
	v[fieldSignature] = strings.Join(signatures, c.separator)
	for _, h := range c.headers {
		header[h.name] = []string{h.template.fill(&v)}
	}
}

func (c *compiled) verify(keys []*Key, r request) (Message, error) {
	v, err := c.read(r)
	if err != nil {
		return Message{}, err
	}
	genuine := slices.ContainsFunc(keys, func(key *Key) bool {
		return key.isShared() && c.isAmong(c.sum(key, &v, r.body), v[fieldSignature])
	})

	m := Message{ID: v[fieldID], Tenant: v[fieldTenant], Type: v[fieldType]}
	switch {
	case c.timed():
		m.Time = unixTime(v[fieldSeconds])
		return m, judge(genuine, v[fieldSeconds], r.now, r.tolerance)
	case !genuine:
		return m, ErrMismatch
	default:
		return m, nil
	}
}

func (c *compiled) isAmong(sum []byte, signatures string) bool {
	for at := 0; at < len(signatures); at += c.width + len(c.separator) {
		if claimed, err := c.encoding.decode(signatures[at : at+c.width]); err == nil && hmac.Equal(sum, claimed) {
			return true
		}
	}
	return false
}

// read finds a request's signatures, and the fields that they cover. It leaves the other fields
// empty, since anyone could have changed them.
func (c *compiled) read(r request) (values, error) {
	var sent values
	var malformed error
	for _, h := range c.headers {
		value := r.get(h.name)
		groups := h.match(value)
		if groups == nil && value != "" && h.template.has(fieldSignature) {
			malformed = fmt.Errorf("%w: %s does not have the profile's form", ErrMalformedHeader, h.name)
		}
		for i, group := range groups {
			sent[h.template[i].field] = group
		}
	}
	if sent[fieldSignature] == "" {
		return sent, cmp.Or(malformed, ErrNoSignature)
	}
	// The age must be judged by a time that is signed, not by another that the headers also hold.
	if millis, ok := unixSeconds(sent[fieldMillis]); c.content.has(fieldMillis) || sent[fieldSeconds] == "" {
		sent[fieldSeconds] = ""
		if ok {
			sent[fieldSeconds] = unixText(time.UnixMilli(millis))
		}
	}

	signed := values{fieldSignature: sent[fieldSignature], fieldSeconds: sent[fieldSeconds]}
	for _, p := range c.content {
		signed[p.field] = sent[p.field]
		if sent[p.field] == "" && p.field >= fieldID && p.field <= fieldType {
			signed[p.field] = fromEnvelope(r.body, p.field)
		}
	}
	return signed, nil
}

// match returns the value of each field in a header, or nil if the header has another form.
func (h compiledHeader) match(value string) []string {
	candidates := []string{value}
	if h.name == signatureHeader {
		candidates = slices.Concat(candidates, strings.Fields(value)) // other schemes' signatures may stand beside this one's
	}
	for _, candidate := range candidates {
		if groups := h.pattern.FindStringSubmatch(candidate); groups != nil {
			return groups[1:]
		}
	}
	return nil
}

// fromEnvelope finds a field that is signed but is in no header.
func fromEnvelope(body []byte, f field) string {
	var envelope struct{ ID, Tenant, Type string }
	_ = json.Unmarshal(body, &envelope) // without the field, the signature does not match
	return escape(values{fieldID: envelope.ID, fieldTenant: envelope.Tenant, fieldType: envelope.Type}[f])
}

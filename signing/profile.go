package signing

import (
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
)

const (
	maxProfileHeaders = 16
	maxTemplateBytes  = 512
)

// Profile describes an HMAC signature as data. Its key is the whole secret.
//
// Content and the values of Headers are templates, which may hold {id}, {tenant}, {type},
// {timestamp} and {timestamp_ms}. Content must hold {body}, and a header must hold {signature}.
type Profile struct {
	Algorithm string            `json:"algorithm"`           // hmac-sha256, hmac-sha512 or hmac-sha1
	Content   string            `json:"content"`             // what is signed
	Encoding  string            `json:"encoding"`            // hex or base64
	Separator string            `json:"separator,omitempty"` // joins a rotation's signatures; without it, the oldest key alone signs
	Headers   map[string]string `json:"headers"`
}

var algorithms = map[string]func() hash.Hash{"hmac-sha256": sha256.New, "hmac-sha512": sha512.New, "hmac-sha1": sha1.New}

type encoding struct {
	encode   func([]byte) string
	decode   func(string) ([]byte, error)
	alphabet string // as a regular expression
}

var encodings = map[string]encoding{
	"hex":    {hex.EncodeToString, hex.DecodeString, `[0-9A-Fa-f]`},
	"base64": {base64.StdEncoding.EncodeToString, strictBase64.DecodeString, `[0-9A-Za-z+/=]`},
}

var headerName = regexp.MustCompile("^[0-9A-Za-z!#$%&'*+.^_`|~-]{1,128}$")

// reservedHeaders describe the request itself, so a signature has no business setting them.
var reservedHeaders = []string{
	"Connection", "Content-Encoding", "Content-Length", "Content-Type", "Expect", "Host", "Keep-Alive",
	"Proxy-Authorization", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade", "User-Agent",
	"Webhook-Batch", "X-Attempt",
}

// NewScheme checks a profile and compiles it. An error starts with the name of the field at fault.
func NewScheme(profile Profile) (*Scheme, error) {
	switch {
	case algorithms[profile.Algorithm] == nil:
		return nil, errors.New("algorithm: must be hmac-sha256, hmac-sha512 or hmac-sha1")
	case encodings[profile.Encoding].encode == nil:
		return nil, errors.New("encoding: must be hex or base64")
	case len(profile.Separator) > maxTemplateBytes || !fitsHeader(profile.Separator):
		return nil, fmt.Errorf("separator: must be printable ASCII, %d bytes at most", maxTemplateBytes)
	}
	if err := checkTemplate(profile.Content, fieldBody); err != nil {
		return nil, fmt.Errorf("content: %w", err)
	}
	if !parseTemplate(profile.Content).has(fieldBody) {
		return nil, errors.New("content: must hold {body}")
	}
	if err := checkHeaders(profile); err != nil {
		return nil, fmt.Errorf("headers: %w", err)
	}
	return compile(profile), nil
}

func checkHeaders(profile Profile) error {
	if len(profile.Headers) > maxProfileHeaders {
		return fmt.Errorf("may have %d headers at most", maxProfileHeaders)
	}
	var sent template
	seen := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(profile.Headers)) {
		value := profile.Headers[name]
		if err := checkHeaderName(name); err != nil {
			return err
		}
		if err := checkTemplate(value, fieldSignature); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		switch {
		case seen[strings.ToLower(name)]:
			return fmt.Errorf("%s is given twice; give it once", name)
		case value == "" || value != strings.TrimSpace(value) || !fitsHeader(value):
			return fmt.Errorf("%s: must be printable ASCII, with no line break and no space at either end", name)
		}
		seen[strings.ToLower(name)] = true
		sent = append(sent, parseTemplate(value)...)
	}

	content := parseTemplate(profile.Content)
	switch {
	case !sent.has(fieldSignature):
		return errors.New("one must hold {signature}")
	case content.has(fieldMillis) && !sent.has(fieldMillis):
		return errors.New("one must hold {timestamp_ms}, since a receiver needs it to rebuild the content")
	case content.has(fieldSeconds) && !sent.has(fieldSeconds) && !sent.has(fieldMillis):
		return errors.New("one must hold {timestamp}, since a receiver needs it to rebuild the content")
	}
	return nil
}

func checkHeaderName(name string) error {
	if !headerName.MatchString(name) {
		return fmt.Errorf("%.60q is not a header name", name)
	}
	if slices.Contains(reservedHeaders, http.CanonicalHeaderKey(name)) {
		return fmt.Errorf("%s is pombo's to set", name)
	}
	return nil
}

func fitsHeader(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}

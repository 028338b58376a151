package subscriptions

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/idna"

	"github.com/pombo/pombo/internal/problem"
)

const urlBytes = 2048

var errLongURL = fmt.Errorf("may have %d bytes at most, once it is percent-encoded", urlBytes)

// An international name can map to anything: a full-width slash becomes a real one.
var hostName = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*\.?$`)

// Some resolvers read 2130706433, 0x7f.1 or 127.1 as an address, and some don't.
var numericHost = regexp.MustCompile(`(^|\.)(0x[0-9a-f]*|[0-9]+)\.?$`)

// Underscores are common in the names of containers.
var hostProfile = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false), idna.BidiRule())

// normalURL puts the scheme and host in their plain form, takes out a user name and password,
// and leaves the path and query as given. Its errors never quote those: people put tokens there.
func normalURL(field, given string) (string, *url.Userinfo, error) {
	parsed, rest, err := splitURL(given)
	var normal string
	if err == nil {
		normal, err = normalHost(parsed)
		normal = parsed.Scheme + "://" + normal + escapeNonASCII(rest)
	}
	if err == nil && len(normal) > urlBytes {
		err = errLongURL
	}
	if err != nil {
		return "", nil, problem.Invalid("%s: %v", field, err)
	}
	return normal, parsed.User, nil
}

// splitURL also returns what follows the host, as it was written.
func splitURL(given string) (parsed *url.URL, rest string, err error) {
	given = strings.TrimFunc(given, func(r rune) bool { return unicode.In(r, unicode.White_Space, unicode.Cf) }) // a paste can bring invisible ones
	switch {
	case given == "":
		return nil, "", errors.New("is required; give one such as https://example.com/webhooks")
	case len(given) > urlBytes:
		return nil, "", errLongURL
	case strings.ContainsFunc(given, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }):
		return nil, "", errors.New("has a space or a control character; write a space as %20")
	}
	parsed, err = url.Parse(given)
	switch {
	case err != nil:
		return nil, "", errors.New("is not a URL; check its host, its port and any % sign")
	case parsed.Scheme != "https" && parsed.Scheme != "http" || parsed.Hostname() == "":
		return nil, "", errors.New("must start with https:// and a host")
	}
	rest = given[len(parsed.Scheme+"://"):]
	if end := strings.IndexAny(rest, "/?#"); end >= 0 {
		return parsed, rest[end:], nil
	}
	return parsed, "", nil
}

func normalHost(parsed *url.URL) (string, error) {
	host, err := hostProfile.ToASCII(parsed.Hostname())
	address, notAddress := netip.ParseAddr(host)
	switch {
	case err != nil, !utf8.ValidString(parsed.Host), address.Zone() != "", notAddress != nil && !hostName.MatchString(host):
		return "", fmt.Errorf("%.60q is not a host name", parsed.Hostname())
	case notAddress != nil && numericHost.MatchString(host):
		return "", fmt.Errorf("%.60q is an ambiguous address; write it as four decimal numbers", host)
	}
	if parsed.Port() == "" {
		return strings.TrimSuffix(net.JoinHostPort(host, ""), ":"), nil
	}
	if port, err := strconv.ParseUint(parsed.Port(), 10, 16); err != nil || port == 0 {
		return "", errors.New("the port must be 1 to 65535")
	}
	return net.JoinHostPort(host, parsed.Port()), nil
}

// escapeNonASCII does what a browser does with a pasted path.
func escapeNonASCII(text string) string {
	var escaped []byte
	for _, b := range []byte(text) {
		if b < utf8.RuneSelf {
			escaped = append(escaped, b)
		} else {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		}
	}
	return string(escaped)
}

func sameOrigin(a, b *url.URL) bool {
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return a.Scheme == b.Scheme && a.Hostname() == b.Hostname() && port(a) == port(b)
}

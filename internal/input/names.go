package input

import (
	"strings"

	"github.com/pombo/pombo/internal/problem"
)

// Name is the rule for one kind of identifier. Names that pass are safe in a
// header and a log line.
type Name struct {
	longest     int
	punctuation string
}

// The kinds of name.
var (
	Tenant    = Name{128, "_.:@|+=~-"}
	ID        = Name{128, "_:@-"} // a dot separates the parts of a Standard Webhooks signature
	EventType = Name{200, "_.:/-"}
)

// Check returns an error that names field unless value follows the rule.
func (n Name) Check(field, value string) error {
	if value == "" {
		return problem.Invalid("%s: is required; give 1 to %d of A-Za-z0-9%s", field, n.longest, n.punctuation)
	}
	if len(value) > n.longest || strings.ContainsFunc(value, n.refuses) {
		return problem.Invalid("%s: %.60q is not allowed; give 1 to %d of A-Za-z0-9%s", field, value, n.longest, n.punctuation)
	}
	return nil
}

func (n Name) refuses(r rune) bool {
	alphanumeric := 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
	return !alphanumeric && !strings.ContainsRune(n.punctuation, r)
}

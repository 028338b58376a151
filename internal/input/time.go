package input

import (
	"regexp"
	"strings"
	"time"

	"github.com/pombo/pombo/internal/problem"
)

const (
	timeExample = "2027-01-02T10:00:00Z"
	longestTime = 200
)

// Time is a moment, held in UTC. It is read as RFC 3339, or as the common languages
// print it, provided that the text gives its offset from UTC.
type Time struct{ Time time.Time }

// clockLayouts are the ways to write a date and a time of day, without the zone.
var clockLayouts = []string{
	"2006-01-02T15:04:05",
	"2006-01-02 15:04:05",
	"2006-01-02T15:04", // Java leaves out seconds that are zero
	"2006-01-02 15:04",
	"20060102T150405",
	"Mon, 2 Jan 2006 15:04:05", // HTTP and mail
	"Mon Jan 2 2006 15:04:05",  // JavaScript
	"Mon Jan 2 15:04:05 2006",  // Java's Date, and date(1), once the zone has moved to the end
}

var (
	// Java adds [Europe/Paris], JavaScript (Central European Time), and Go m=+0.5.
	remark         = regexp.MustCompile(`(\[.*\]| \(.*\)| M=[+-][\d.]+)$`)
	zoneBeforeYear = regexp.MustCompile(`^(\w{3} \w{3} \d+ \S+) (\D\S*) (\d{4})$`)

	// A zone's name may come before its offset, as in Rails and JavaScript, or after it, as in Go.
	offsetZone = regexp.MustCompile(`^(.*?:\d.*?|\d{8}T.*?)(?: [A-Z]{3,5} | GMT| UTC| )?([+-]\d\d(?::?\d\d){0,2})(?: [A-Z]{3,5}| [+-]\d+)?$`)
	namedZone  = regexp.MustCompile(`^(.*\d) ?([A-Z][A-Z_/]*)$`)
	// A plus sign that goes unescaped in a URL's query arrives as a space.
	unsignedZone = regexp.MustCompile(`^(.*:.*) (\d\d(?::?\d\d)?)$`)
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (t *Time) UnmarshalText(text []byte) error {
	parsed, err := time.Parse(time.RFC3339, string(text))
	if err != nil {
		if parsed, err = parsePrinted(string(text)); err != nil {
			return err
		}
	}
	if year := parsed.UTC().Year(); year < 0 || year > 9999 {
		return notATime(string(text))
	}
	t.Time = parsed.UTC()
	return nil
}

func parsePrinted(given string) (time.Time, error) {
	if len(given) > longestTime {
		return time.Time{}, notATime(given)
	}
	text := remark.ReplaceAllString(strings.ToUpper(strings.Join(strings.Fields(given), " ")), "")
	text = zoneBeforeYear.ReplaceAllString(text, "$1 $3 $2")
	if _, ok := parseClock(text); ok {
		return time.Time{}, problem.Invalid("%.60q has no zone; add Z for UTC, or an offset such as +01:00", given)
	}
	clock, zone := splitZone(text)
	parsed, ok := parseClock(clock)
	switch {
	case !ok:
		return parsed, notATime(given)
	case zone == "Z" || zone == "UTC" || zone == "GMT":
		return parsed, nil
	case zone[0] != '+' && zone[0] != '-': // CST is in America, China and Cuba
		return parsed, problem.Invalid("%.60q gives its zone only by name, which can be ambiguous; give an offset, such as +01:00, or Z for UTC", given)
	}
	const offsetLayout = "-070000"
	offset, err := time.Parse(offsetLayout, (strings.ReplaceAll(zone, ":", "") + "0000")[:len(offsetLayout)])
	if err != nil {
		return parsed, notATime(given)
	}
	_, seconds := offset.Zone()
	return parsed.Add(-time.Duration(seconds) * time.Second), nil
}

// splitZone returns two empty strings if the text does not end in a zone.
func splitZone(text string) (clock, zone string) {
	if parts := offsetZone.FindStringSubmatch(text); parts != nil {
		return parts[1], parts[2]
	}
	if parts := namedZone.FindStringSubmatch(text); parts != nil {
		return parts[1], parts[2]
	}
	if parts := unsignedZone.FindStringSubmatch(text); parts != nil {
		return parts[1], "+" + parts[2]
	}
	return "", ""
}

func parseClock(text string) (time.Time, bool) {
	for _, layout := range clockLayouts {
		if parsed, err := time.Parse(layout, text); err == nil {
			return parsed, true
		}
	}
	return time.Time{}, false
}

func notATime(text string) error {
	return problem.Invalid("%.60q is not an RFC 3339 time; give a date, a time and a zone, such as %s", text, timeExample)
}

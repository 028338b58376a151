package receiverkit

import (
	"math/big"
	"regexp"
	"strings"
	"time"
)

// at sets the event's time from a field of the body, and notes a time that cannot be read.
func (e Event) at(body payload, field string) Event {
	given := string(body.fields[field])
	if given == "" || given == "null" || given == `""` {
		return e
	}
	text := strings.TrimSpace(body.text(field))
	at, ok := parseTime(text)
	switch {
	case ok:
		e.Time = at.UTC()
	case text != "":
		e.UnreadTime = text
	default:
		e.UnreadTime = given
	}
	return e
}

var (
	unixTime = regexp.MustCompile(`^\d{1,20}(\.\d{1,20})?([eE]\+?\d{1,2})?$`)

	// zoneName is what Java, JavaScript and Go print after an offset, which says the same.
	zoneName = regexp.MustCompile(`([+-]\d\d:?\d\d|Z)(\[.*\]| \(.*\)| [A-Z+-][A-Z\d]+( M=[+-][\d.]+)?)$`)

	// Other abbreviations, such as CST, each name several zones.
	universalZone = regexp.MustCompile(` ?(UTC|GMT)$`)

	timeLayouts = layouts(
		[]string{
			"2006-01-02T15:04:05", "2006-01-02 15:04:05", "2006-01-02T15:04", "2006-01-02 15:04", "20060102T150405",
			"Mon, 2 Jan 2006 15:04:05", "Mon Jan 02 2006 15:04:05",
		},
		[]string{"Z07:00", "Z0700", "Z07", " Z07:00", " Z0700"},
	)
)

func layouts(clocks, zones []string) (all []string) {
	for _, clock := range clocks {
		for _, zone := range zones {
			all = append(all, clock+zone)
		}
	}
	return all
}

// parseTime reads a Unix time, or a time with a zone as the common languages print it.
func parseTime(text string) (time.Time, bool) {
	if at, err := time.Parse(time.RFC3339, text); err == nil {
		return at, true
	}
	if unixTime.MatchString(text) {
		return parseUnix(text)
	}
	text = zoneName.ReplaceAllString(strings.ToUpper(text), "$1")
	text = strings.Replace(universalZone.ReplaceAllString(text, "Z"), " GMT", "", 1)
	for _, layout := range timeLayouts {
		if at, err := time.Parse(layout, text); err == nil {
			return at, true
		}
	}
	return time.Time{}, false
}

// parseUnix tells the unit by the size: no event is from the year 5138, so a number of seconds
// that large counts milliseconds, microseconds or nanoseconds. A float64 would lose digits.
func parseUnix(text string) (time.Time, bool) {
	seconds, _ := new(big.Rat).SetString(text)
	for range 4 {
		if seconds.Cmp(big.NewRat(1e11, 1)) <= 0 {
			whole, rest := new(big.Int).QuoRem(seconds.Num(), seconds.Denom(), new(big.Int))
			nanoseconds := rest.Quo(rest.Mul(rest, big.NewInt(1e9)), seconds.Denom())
			return time.Unix(whole.Int64(), nanoseconds.Int64()), true
		}
		seconds.Quo(seconds, big.NewRat(1000, 1))
	}
	return time.Time{}, false
}

package outbound

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Wait returns how long the reply's Retry-After asks to be left alone, with no cap. A value that
// cannot be read, or a time that has passed, asks for no wait.
func (r Reply) Wait(now time.Time) time.Duration {
	value := strings.TrimSpace(r.RetryAfter)
	if value == "" {
		return 0
	}
	if number.MatchString(value) {
		seconds, _ := strconv.ParseFloat(value, 64) // infinity, if it is out of range
		// Nobody asks for decades: a number within a day of the clock is a Unix time.
		for _, unit := range []time.Duration{time.Second, time.Millisecond} {
			if ahead := seconds*float64(unit) - float64(now.UnixNano()); math.Abs(ahead) < float64(24*time.Hour) {
				return max(time.Duration(ahead).Round(time.Millisecond), 0)
			}
		}
		return time.Duration(min(seconds, math.MaxInt32) * float64(time.Second))
	}
	if wait, err := time.ParseDuration(value); err == nil {
		return max(wait, 0)
	}
	if date, ok := parseDate(value); ok {
		return max(date.Sub(now), 0)
	}
	return 0
}

var (
	number = regexp.MustCompile(`^\+?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$`)
	// What follows the offset: Java's [Europe/Paris], JavaScript's (zone name) and Go's monotonic clock.
	dateRemark = regexp.MustCompile(`\[.*\]$| \(.*\)$| m=[-+][\d.]+$`)
	// Rails puts a zone's name before its offset.
	nameBeforeOffset = regexp.MustCompile(` [A-Z]+( [-+]\d\d:\d\d)$`)
	// PostgreSQL's own style puts the year between the time and its zone.
	yearBeforeZone = regexp.MustCompile(` (\d{4}) ([A-Z]+|[-+][\d:]+)$`)
	weekday        = regexp.MustCompile(`(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*,? `)
	// The time of day, an offset and a zone's name. Go prints an offset as the name of a zone that has none.
	timeOfDay = regexp.MustCompile(`[T ](\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?(?:(?:GMT|UTC)?([-+]\d\d):?(\d\d)?(?: [-+]\d+)?)? ?([A-Za-z]+)?`)

	dayLayouts = []string{"2 Jan 2006", "2006-01-02", "Jan 2 2006", "2-Jan-06", "2-Jan-2006"}
	// Hours east of UTC. HTTP's dates are in UTC, so one without a zone is too. Names that several
	// zones share, such as IST, are left out, except for those that RFC 5322 defines.
	zoneHours = map[string]int{
		"": 0, "Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9,
		"EDT": -4, "EST": -5, "CDT": -5, "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8,
	}
)

// parseDate reads HTTP's dates, and those that the common languages print. They differ mostly in
// where the time of day stands, so it is cut out and read apart from the day.
func parseDate(text string) (time.Time, bool) {
	text = strings.Join(strings.Fields(text), " ")
	text = weekday.ReplaceAllString(dateRemark.ReplaceAllString(text, ""), "")
	text = nameBeforeOffset.ReplaceAllString(text, "$1")
	text = yearBeforeZone.ReplaceAllString(text, " $2 $1")
	parts := timeOfDay.FindStringSubmatch(text)
	if parts == nil {
		return time.Time{}, false
	}
	clock, err := time.ParseDuration(parts[1] + "h" + parts[2] + "m0" + parts[3] + "s")
	hours, known := zoneHours[strings.ToUpper(parts[6])]
	offset := time.Duration(hours) * time.Hour
	if parts[4] != "" {
		offset, _ = time.ParseDuration(parts[4] + "h0" + parts[5] + "m") // the pattern admits only digits
	} else if !known {
		return time.Time{}, false
	}
	rest := strings.Join(strings.Fields(strings.Replace(text, parts[0], " ", 1)), " ")
	for _, layout := range dayLayouts {
		if midnight, wrong := time.Parse(layout, rest); wrong == nil {
			return midnight.Add(clock - offset), err == nil
		}
	}
	return time.Time{}, false
}

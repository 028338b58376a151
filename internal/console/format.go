package console

import (
	"fmt"
	"html/template"
	"math"
	"net/http"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/pombo/pombo/internal/input"
	"github.com/pombo/pombo/internal/webhook"
)

var templateFuncs = template.FuncMap{
	"text":       visible,
	"json":       formatJSON,
	"indented":   indented,
	"words":      func(reason webhook.Reason) string { return strings.ReplaceAll(string(reason), "_", " ") },
	"size":       func(data []byte) string { return humanize.IBytes(uint64(len(data))) },
	"isCut":      isCut,
	"isReserved": func(tenant string) bool { return tenant == webhook.NoticeTenant },
	"statusText": http.StatusText,
	"count":      func(n int) string { return humanize.Comma(int64(n)) },
	"count64":    humanize.Comma,
	"bytes":      func(n int64) string { return humanize.IBytes(uint64(n)) },
	"percent":    percent,
	"seconds":    seconds,
	"duration":   func(d time.Duration) string { return input.Duration(d).String() },
	"relative":   humanize.Time,
	"rfc3339":    func(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) },
	"condition":  conditionOf,
	"outcome":    outcomeOf,
	"profile":    profileLabel,
	"asBytes":    func(text string) []byte { return []byte(text) },
	"reply":      replyOf,
}

const noValue = "–"

func percent(share float64) string {
	if math.IsNaN(share) {
		return noValue
	}
	return humanize.FtoaWithDigits(100*share, 1) + "%" // rounds down, so that one failure is never 100%
}

func seconds(s float64) string {
	switch {
	case math.IsNaN(s):
		return noValue
	case s < 1:
		return rounded(1000*s) + " ms"
	case s <= 120:
		return rounded(s) + " s"
	case s <= 2*3600:
		return rounded(s/60) + " min"
	}
	return rounded(s/3600) + " h"
}

// ratePer returns how to write rates a second, in a unit in which the given one is no tiny fraction.
func ratePer(usual float64) (seconds float64, format func(float64) string) {
	unit := "/s"
	switch seconds = 1; {
	case usual < 1.0/60:
		seconds, unit = 3600, "/h"
	case usual < 1:
		seconds, unit = 60, "/min"
	}
	return seconds, func(rate float64) string { return rounded(rate) + unit }
}

// rounded keeps the digits that a glance needs.
func rounded(n float64) string {
	switch {
	case n < 1:
		return humanize.FtoaWithDigits(n, 2)
	case n < 10:
		return humanize.FtoaWithDigits(n, 1)
	}
	return humanize.Comma(int64(math.Round(n)))
}

// keptAnswer is how much of an endpoint's answer an attempt keeps.
const keptAnswer = 4 << 10

// isCut allows for a character that the cut went through.
func isCut(answer string) bool { return len(answer) > keptAnswer-utf8.UTFMax }

// visible spells out, as JSON would, the characters that a browser hides or that reorder text.
func visible(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r) {
			fmt.Fprintf(&shown, `\u%04x`, r)
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

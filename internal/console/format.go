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
	"asset":      assetPath,
	"tenantPath": func(tenant string) string { return tenantPath(tenantsRoot, tenant) },
	"text":       visible,
	"json":       formatJSON,
	"indented":   indented,
	"words":      func(reason webhook.Reason) string { return strings.ReplaceAll(string(reason), "_", " ") },
	"size":       func(data []byte) string { return humanize.IBytes(uint64(len(data))) },
	"sentence":   sentence,
	"statusText": http.StatusText,
	"count":      func(n int) string { return humanize.Comma(int64(n)) },
	"count64":    humanize.Comma,
	"bytes":      func(n int64) string { return humanize.IBytes(uint64(n)) },
	"percent":    percent,
	"seconds":    seconds,
	"duration":   func(d time.Duration) string { return input.Duration(d).String() },
	"relative":   humanize.Time,
	"exact":      func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04:05 UTC") },
	"rfc3339":    func(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) },
	"condition":  conditionOf,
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
		return short(1000*s) + " ms"
	}
	return short(s) + " s"
}

func perSecond(rate float64) string { return short(rate) + "/s" }

// short keeps the digits that a glance needs.
func short(n float64) string {
	switch {
	case n < 1:
		return humanize.FtoaWithDigits(n, 2)
	case n < 10:
		return humanize.FtoaWithDigits(n, 1)
	}
	return humanize.Comma(int64(math.Round(n)))
}

// sentence makes one of a problem's detail. A field's name at its start stays as it is.
func sentence(detail string) string {
	if word, _, _ := strings.Cut(detail, " "); word != "pombo" && !strings.HasSuffix(word, ":") {
		first, size := utf8.DecodeRuneInString(detail)
		detail = string(unicode.ToUpper(first)) + detail[size:]
	}
	return visible(detail) + "."
}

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

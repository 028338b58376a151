package regex

import (
	"math"
	"regexp"
	"testing"

	"github.com/pombo/pombo/internal/work"
)

func FuzzAMatchAgreesWithPackageRegexp(f *testing.F) {
	for _, pattern := range []string{``, `^$`, `a|^b`, `(?i)^É[a-z]{1,3}$`, `\bb\B`, `(?m)^b.$`, `(a*)*c`, `(?s)a.b`, `[^\x00-\x{10FFFF}]`, `(`} {
		for _, text := range []string{"", "éab", "a\nbc", "cb", "\xff"} {
			f.Add(pattern, text)
		}
	}
	var matcher Matcher
	f.Fuzz(func(t *testing.T, source, text string) {
		pattern, err := Parse(source)
		standard, invalid := regexp.Compile(source)
		if (err == nil) != (invalid == nil) {
			t.Fatalf("got %v, want %v", err, invalid)
		}
		if err != nil {
			return
		}
		var meter work.Meter
		var got bool
		err = meter.Run(t.Context(), "acme", work.Budget{Work: math.MaxInt64}, func() { got = matcher.Match(&meter, pattern, text) })
		if err != nil || got != standard.MatchString(text) {
			t.Fatalf("got %t, %v", got, err)
		}
	})
}

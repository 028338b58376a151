package console

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

var ourMarkup = regexp.MustCompile(`<span class="(name|string|literal)">|</span>`)

func TestFormattingChangesOnlyTheSpaceBetweenTokens(t *testing.T) {
	text := rapid.StringMatching(`"([<>&':,{}\[\]a-zé1]|\\["\\n]|\\u00e9|\\ud800){0,8}"`)
	scalar := rapid.OneOf(text, rapid.StringMatching(`-?[1-9][0-9]{0,25}(\.[0-9]{1,4}0)?([eE][+-]?[0-9]{1,3})?|true|null|-0`))
	rapid.Check(t, func(t *rapid.T) {
		document := scalar.Draw(t, "value")
		for range rapid.IntRange(0, 4).Draw(t, "depth") {
			document = "{" + text.Draw(t, "name") + ":[" + document + "," + scalar.Draw(t, "value") + "]}"
		}
		escaped := ourMarkup.ReplaceAllString(string(formatJSON([]byte(document))), "")
		if shown := strings.Join(strings.Fields(html.UnescapeString(escaped)), ""); shown != document || strings.ContainsAny(escaped, `<>"'`) {
			t.Fatalf("%s is shown as %s", document, escaped)
		}
	})
}

func TestALargePayloadMakesABoundedPage(t *testing.T) {
	for _, items := range []int{1 << 10, 30 << 10, 100 << 10, 1 << 20} {
		document := strings.Repeat("[", 127) + strings.Repeat("1,", items) + `"<"` + strings.Repeat("]", 127)
		if page := formatJSON([]byte(document)); len(page) > 2<<20 || strings.Contains(string(page), "<&") {
			t.Errorf("%d bytes are shown in %d, or are not escaped", len(document), len(page))
		}
	}
}

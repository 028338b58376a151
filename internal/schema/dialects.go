package schema

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
)

// token splits a pattern finely enough to find what is particular to one language.
var token = regexp.MustCompile(`(?s)` + strings.Join([]string{
	`\\u[dD][89abAB][[:xdigit:]]{2}\\u[dD][c-fC-F][[:xdigit:]]{2}`, // a surrogate pair
	`\\u[[:xdigit:]]{4}`, `\\u\{[[:xdigit:]]+\}`, `\\U[[:xdigit:]]{8}`,
	`\\[pP]\{[^}]*\}`, `\\Q.*?(?:\\E|$)`, `\\.`,
	`\[:\^?[a-z]+:\]`, `\[\^?\]?`,
	`\(\?P=\w+\)`, `\(\?(?:[mix]{3}|-[mix]{3}|[mix]-[mix]{2}|[mix]{2}-[mix]):`, `\(\?[aiLmsux]+\)`, `\{,\d+\}`, `.`,
}, "|"))

// posixClasses has the classes that Java and Ruby write as \p{Alpha}.
var posixClasses = map[string]string{
	"Alpha": `a-zA-Z`, "Alnum": `a-zA-Z0-9`, "Digit": `0-9`, "XDigit": `0-9a-fA-F`, "Lower": `a-z`, "Upper": `A-Z`,
	"Punct": `!-/:-@\[-\x60{-~`, "Graph": `!-~`, "Print": ` -~`, "Blank": ` \t`, "Space": ` \t-\r`, "Cntrl": `\x00-\x1f\x7f`, "Word": `\w`,
	"javaLowerCase": `\p{Ll}`, "javaUpperCase": `\p{Lu}`, "javaLetter": `\p{L}`, "javaDigit": `\p{Nd}`, "javaLetterOrDigit": `\p{L}\p{Nd}`,
}

// translate respells what JavaScript, Python, Java and Ruby print, so that RE2 or regexp2 reads it the same way.
func translate(source string) (string, error) {
	var out strings.Builder
	inClass := false
	for _, t := range token.FindAllString(source, -1) {
		switch {
		case t == `\h` || t == `\H`:
			return "", errors.New(`\h is a hex digit in Ruby and a space in Java; write [0-9a-fA-F] or [ \t]`)
		case t[0] == '\\':
			t = translateEscape(t, inClass)
		case inClass:
			inClass = !strings.HasSuffix(t, "]") || strings.HasPrefix(t, "[:")
			if t[0] == '[' && !strings.HasPrefix(t, "[:") {
				t = `\` + t
			}
		case t == "[^]": // JavaScript's any character
			t = `[\s\S]`
		case t[0] == '[':
			inClass = !strings.HasPrefix(t, "[:")
		case strings.HasPrefix(t, "(?P="):
			t = `\k<` + t[4:len(t)-1] + ">"
		case strings.HasPrefix(t, "(?") && strings.HasSuffix(t, ")"): // Python's flags for ASCII and Unicode have no match here
			t = strings.Replace(strings.NewReplacer("a", "", "u", "", "L", "").Replace(t), "(?)", "", 1)
		case strings.HasPrefix(t, "(?"): // Ruby prints (?-mix:…), where m lets a dot match a newline
			t = strings.ReplaceAll(t, "m", "s")
		case strings.HasPrefix(t, "{,"):
			t = "{0" + t[1:]
		}
		out.WriteString(t)
	}
	return out.String(), nil
}

func translateEscape(t string, inClass bool) string {
	switch {
	case t == `\Z`: // Python's end of the text
		return `\z`
	case t == `\R` && !inClass:
		return `(?:\r\n|[\n-\r\x85\x{2028}\x{2029}])`
	case len(t) <= 2:
		return t
	case t[1] == 'Q':
		return regexp.QuoteMeta(strings.TrimSuffix(t[2:], `\E`))
	case t[1] == 'u' || t[1] == 'U':
		first, second, isPair := strings.Cut(t[2:], `\u`)
		code, _ := strconv.ParseInt(strings.Trim(first, "{}"), 16, 32)
		if isPair {
			low, _ := strconv.ParseInt(second, 16, 32)
			code = int64(utf16.DecodeRune(rune(code), rune(low)))
		}
		return fmt.Sprintf(`\x{%x}`, code)
	}
	name := t[3 : len(t)-1]
	class, isPosix := posixClasses[name]
	switch {
	case isPosix && t[1] == 'p' && inClass:
		return class
	case isPosix && t[1] == 'p':
		return "[" + class + "]"
	case isPosix && !inClass:
		return "[^" + class + "]"
	}
	for _, prefix := range []string{"Script=", "script=", "sc=", "General_Category=", "gc=", "Is"} {
		name = strings.TrimPrefix(name, prefix)
	}
	return t[:3] + name + "}"
}

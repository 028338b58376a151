package console

import (
	"html/template"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The services word their messages for callers of the API, and for operators. The
// rewrites here make them fit a form, and a customer who knows nothing of pombo.
type rewrite struct {
	pattern     *regexp.Regexp
	replacement string
}

func rewrites(pairs ...string) (all []rewrite) {
	for ; len(pairs) > 0; pairs = pairs[2:] {
		all = append(all, rewrite{regexp.MustCompile(pairs[0]), pairs[1]})
	}
	return all
}

func settingNames() (all []rewrite) {
	for _, s := range settings {
		if s.called != "" {
			all = append(all, rewrites(`\b`+regexp.QuoteMeta(s.Name)+`\b`, s.called)...)
		}
	}
	return all
}

var (
	forForms = append(rewrites(
		`, or as (\{\}|null),`, ", or removed,",
		`\bnull for\b`, "empty for",
		`\bleave it out\b`, "leave it empty",
		`\bwhen url\b`, "when the URL",
		`\bneeds a url\b`, "needs a URL",
		`, or set weak_secret with an admin key`, "",
		`, and give a repeated event the same id`, "",
		`\b(?:auth\.)?token_url\b`, "the token URL",
	), settingNames()...)
	forCustomers = rewrites(
		`(, or|;) [^;,]* --[a-z][^;]*`, "", // advice that names a flag
		`\btoken is for tenant \S+ only`, "link is for another account",
		`\ba tenant token\b`, "this link",
		`\ba tenant's tokens\b`, "one account",
		`; that takes a key`, "",
		`^tenant \S+`, "this account",
		`\bthe tenant and id\b`, "the id",
		`\btenant\b`, "account",
		`\bprofile pombo\b`, "profile "+profileLabel("pombo"),
		`^pombo failed; its log has the cause`, "something went wrong on our side; try again shortly",
		`\bpombo('s|\s)`, "the sender$1",
	)
	quotation = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)
)

// reword leaves quotations, which are the reader's own words, as they are.
func reword(text string, portal bool) string {
	quotations := quotation.FindAllString(text, -1)
	text = quotation.ReplaceAllLiteralString(text, `""`)
	rules := forForms
	if portal {
		rules = append(slices.Clip(rules), forCustomers...)
	}
	for _, rule := range rules {
		text = rule.pattern.ReplaceAllString(text, rule.replacement)
	}
	return quotation.ReplaceAllStringFunc(text, func(string) (next string) {
		next, quotations = quotations[0], quotations[1:]
		return next
	})
}

func wordingFuncs(portal bool) template.FuncMap {
	return template.FuncMap{
		"reword":   func(text string) string { return visible(reword(text, portal)) },
		"sentence": func(detail string) string { return sentence(reword(detail, portal)) },
	}
}

// sentence makes one of a problem's detail. A name at its start stays as it is.
func sentence(detail string) string {
	if word, _, _ := strings.Cut(detail, " "); word != "pombo" && !strings.HasSuffix(word, ":") {
		first, size := utf8.DecodeRuneInString(detail)
		detail = string(unicode.ToUpper(first)) + detail[size:]
	}
	return visible(strings.TrimSuffix(detail, ".")) + "."
}

package subscriptions

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/pombo/pombo/internal/problem"
)

var normalURLs = map[string]string{
	"  HTTPS://Example.COM/Hook?A=b \r\n": "https://example.com/Hook?A=b",
	"https://Bücher.example/ü?ü":          "https://xn--bcher-kva.example/%C3%BC?%C3%BC",
	"https://me:sesame@example.com/a":     "https://example.com/a",
	"https://faß.example":                 "https://xn--fa-hia.example",
	"https://例え。example:8443":             "https://xn--r8jz45g.example:8443",
	"https://１２７.０.０.１":                   "https://127.0.0.1",
	"http://my_app:/a/../b//":             "http://my_app/a/../b//",
	"https://[2001:DB8::1]:443?a":         "https://[2001:db8::1]:443?a",
	"https://example.com./a@b":            "https://example.com./a@b",
	"\u200bhttps://example.com/a\ufeff":   "https://example.com/a",
}

var refusedURLs = map[string]string{
	"example.com/sesame":           "https://",
	"ftp://example.com":            "https://",
	"https:example.com":            "https://",
	"https:///sesame":              "https://",
	"https://example.com/a sesame": "%20",
	"https://example.com/%sesame":  "% sign",
	"https://example.com:0":        "port",
	"https://example.com:65536":    "port",
	"https://[fe80::1%25eth0]":     "not a host name",
	"https://example.com／sesame":   "not a host name",
	"https://a..example":           "not a host name",
	"https://%D70":                 "not a host name",
	"https://*.example":            "not a host name",
	"https://\u00ad/":              "not a host name",
	"https://2130706433":           "ambiguous",
	"https://0x7f.1":               "ambiguous",
	"https://127.0.0.01":           "ambiguous",
}

func TestURLsAsPeoplePasteThem(t *testing.T) {
	for given, want := range normalURLs {
		if got, _, err := normalURL("url", given); got != want {
			t.Errorf("%q: got %q, %v, want %q", given, got, err, want)
		}
	}
	for given, want := range refusedURLs {
		got, _, err := normalURL("url", given)
		if err == nil || !strings.Contains(err.Error(), want) || want != "not a host name" && strings.Contains(err.Error(), "sesame") {
			t.Errorf("%q: got %q, %v, want an error with %q and no token", given, got, err, want)
		}
	}
}

// Each edit reads the stored URL again, so one that passes must pass unchanged.
func FuzzNormalURL(f *testing.F) {
	for _, seeds := range []map[string]string{normalURLs, refusedURLs} {
		for given := range seeds {
			f.Add(given)
		}
	}
	f.Add("https://example.com/" + strings.Repeat("ü", 1000))
	f.Fuzz(func(t *testing.T, given string) {
		normal, _, err := normalURL("url", given)
		if problem.Is(err, http.StatusUnprocessableEntity) {
			return
		}
		parsed, parseErr := url.Parse(normal)
		if again, _, err := normalURL("url", normal); again != normal || parseErr != nil || parsed.User != nil {
			t.Fatalf("%q became %.100q, and then %.100q, %v", given, normal, again, err)
		}
	})
}

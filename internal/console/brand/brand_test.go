package brand

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"
)

func TestEveryColourIsReadable(t *testing.T) {
	if got := contrast("#767676", white); math.Abs(got-4.54) > 0.01 {
		t.Fatalf("the lightest grey that passes on white has a contrast of %.2f, want 4.54", got)
	}
	for n := range 1 << 12 {
		var c Color
		if err := c.UnmarshalText(fmt.Appendf(nil, "%03X", n)); err != nil {
			t.Fatal(err)
		}
		for background, text := range map[Color]Color{c: c.Ink(), lightBackground: c.readableOn(lightBackground), darkBackground: c.readableOn(darkBackground)} {
			if got := contrast(text, background); got < leastContrast {
				t.Fatalf("with the colour %s, %s on %s has a contrast of %.2f", c, text, background, got)
			}
		}
	}
}

func TestOnlyHexIsAColour(t *testing.T) {
	for _, text := range []string{"red", "#", "#12", "#12345678", "#000;}a{"} {
		if new(Color).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q is taken for a colour", text)
		}
	}
}

func TestALogoIsKnownByItsContent(t *testing.T) {
	for content, want := range map[string]string{
		"\x89PNG\r\n\x1a\n": "image/png", "\ufeff<?xml version=\"1.0\"?>\r\n<svg/>": "image/svg+xml", "\xff\xfe<\x00s\x00v\x00g\x00": "image/svg+xml", "a note": "",
	} {
		file := filepath.Join(t.TempDir(), "logo")
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if logo, err := ReadLogo(file); logo.ContentType != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q and %v, want %q", content, logo.ContentType, err, want)
		}
	}
}

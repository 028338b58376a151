package brand

import (
	"encoding/hex"
	"fmt"
	"math"
	"strings"
)

// Color is a colour as #rrggbb, or empty for none.
type Color string

// UnmarshalText takes three or six hex digits. The # is optional, since it starts a comment in a shell.
func (c *Color) UnmarshalText(text []byte) error {
	digits := strings.ToLower(strings.TrimPrefix(strings.TrimSpace(string(text)), "#"))
	if len(digits) == 3 {
		digits = string([]byte{digits[0], digits[0], digits[1], digits[1], digits[2], digits[2]})
	}
	switch channels, err := hex.DecodeString(digits); {
	case len(text) == 0:
		*c = ""
	case err != nil || len(channels) != 3:
		return fmt.Errorf("%.40q is not a colour; give it in hex, such as #0a7d55", text)
	default:
		*c = Color("#" + digits)
	}
	return nil
}

const (
	black Color = "#000000"
	white Color = "#ffffff"

	// The backgrounds in base.css against which text has the least contrast.
	lightBackground Color = "#f3f4f7"
	darkBackground  Color = "#181b24"

	leastContrast = 4.5 // WCAG 2, level AA
)

// CSS returns the style sheet that gives the pages this colour. Buttons have
// it exactly. Links have the nearest shade of it that can be read.
func (c Color) CSS() string {
	if c == "" {
		return ""
	}
	return fmt.Sprintf(":root { --accent: light-dark(%s, %s); --primary: %s; --on-primary: %s; --second-series: var(--muted); }\n",
		c.readableOn(lightBackground), c.readableOn(darkBackground), c, c.Ink())
}

// Ink returns black or white, whichever reads better on the colour.
func (c Color) Ink() Color {
	if contrast(c, white) >= leastContrast {
		return white
	}
	return black
}

func (c Color) readableOn(background Color) Color {
	shade := c
	for percent := 1; contrast(shade, background) < leastContrast; percent++ {
		shade = c.mix(background.Ink(), percent)
	}
	return shade
}

func (c Color) channels() []byte {
	channels, _ := hex.DecodeString(string(c[1:])) // UnmarshalText has checked it
	return channels
}

func (c Color) mix(other Color, percent int) Color {
	mixed := c.channels()
	for i, target := range other.channels() {
		mixed[i] = byte((int(mixed[i])*(100-percent) + int(target)*percent) / 100)
	}
	return Color("#" + hex.EncodeToString(mixed))
}

// contrast and luminance are as WCAG 2 defines them.
func contrast(a, b Color) float64 {
	first, second := a.luminance()+0.05, b.luminance()+0.05
	return max(first, second) / min(first, second)
}

func (c Color) luminance() (sum float64) {
	for i, channel := range c.channels() {
		value := float64(channel) / 255
		linear := value / 12.92
		if value > 0.04045 {
			linear = math.Pow((value+0.055)/1.055, 2.4)
		}
		sum += []float64{0.2126, 0.7152, 0.0722}[i] * linear
	}
	return sum
}

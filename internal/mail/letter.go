package mail

import (
	"cmp"
	_ "embed"
	htmltemplate "html/template"
	"strings"
	"text/template"

	"github.com/pombo/pombo/internal/console/brand"
)

// A letter is a mail's words, which go out both as text and as HTML.
type letter struct {
	Subject  string
	Opening  string
	Sections []section
	Link     string
	Closing  string
}

// A section is about one endpoint.
type section struct {
	Heading string
	Facts   []fact
	Advice  string
}

type fact struct{ Name, Value string }

var (
	//go:embed letter.txt
	textSource string
	//go:embed letter.html
	htmlSource string

	textTemplate = template.Must(template.New("").Parse(textSource))
	htmlTemplate = htmltemplate.Must(htmltemplate.New("").Parse(htmlSource))
)

const logoID = "logo"

// isEmbedded leaves out SVG, which most mail programs do not show.
func isEmbedded(logo brand.Logo) bool {
	return logo.Image != nil && logo.ContentType != "image/svg+xml"
}

func (l *letter) render(look brand.Brand) (text, html string, err error) {
	page := struct {
		*letter
		Brand string
		Color brand.Color
		Logo  htmltemplate.URL
	}{letter: l, Brand: look.Name, Color: cmp.Or(look.Color, "#333333")}
	if look.Logo.URL != nil {
		page.Logo = htmltemplate.URL(look.Logo.URL.String())
	} else if isEmbedded(look.Logo) {
		page.Logo = "cid:" + logoID
	}
	var plain, rich strings.Builder
	err = cmp.Or(textTemplate.Execute(&plain, page), htmlTemplate.Execute(&rich, page))
	return plain.String(), rich.String(), err
}

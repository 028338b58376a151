package console

import (
	"bytes"
	"embed"
	"html/template"
	"io"
)

//go:embed pages assets
var files embed.FS

// A template's functions are fixed when it is parsed, and some depend on the reader.
type templateKey struct {
	page, zone string
	portal     bool
}

const cachedTemplates = 256

func (v *visit) template(name string) (*template.Template, error) {
	key := templateKey{name, v.Zone.String(), v.InPortal()}
	if cached, ok := v.console.templates.Get(key); ok {
		return cached, nil
	}
	c := v.console // the functions outlive this visit, and must not hold on to it
	parsed, err := template.New("").Funcs(templateFuncs).Funcs(timeFuncs(v.Zone)).Funcs(wordingFuncs(key.portal)).Funcs(template.FuncMap{
		"root": func() string { return c.Root }, "asset": c.assetPath, "tenantPath": c.tenantPath,
	}).ParseFS(files, "pages/shared/*.html", "pages/"+name+".html")
	if err == nil {
		v.console.templates.Add(key, parsed)
	}
	return parsed, err
}

// page is what a template gets.
type page[T any] struct {
	*visit
	Data T
}

// show sends a whole page, or nothing.
func show[T any](v *visit, name string, data T) error {
	parsed, err := v.template(name)
	if err == nil && v.Refused() { // the layout lists the mistakes that no field shows, so the fields go first
		err = parsed.ExecuteTemplate(io.Discard, "main", page[T]{v, data})
	}
	var body bytes.Buffer
	if err == nil {
		err = parsed.ExecuteTemplate(&body, "layout", page[T]{v, data})
	}
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(v.status)
	_, _ = body.WriteTo(v.w) // fails only if the visitor has gone
	return nil
}

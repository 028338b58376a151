package console

import (
	"bytes"
	"embed"
	"fmt"
	"hash/crc32"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"

	"github.com/pombo/pombo/internal/problem"
)

//go:embed pages assets
var files embed.FS

// pages are parsed at the first visit, which spares every other command the time.
var pages = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(templateFuncs).ParseFS(files, "pages/shared/*.html"))
	names, _ := fs.Glob(files, "pages/*.html") // fails only on a bad pattern
	parsed := map[string]*template.Template{}
	for _, name := range names {
		parsed[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return parsed
})

// page is what a template gets.
type page[T any] struct {
	*visit
	Data T
}

// show sends a whole page, or nothing.
func show[T any](v *visit, name string, data T) error {
	var body bytes.Buffer
	if err := pages()[name].ExecuteTemplate(&body, "layout", page[T]{v, data}); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(v.status)
	_, _ = body.WriteTo(v.w) // fails only if the visitor has gone
	return nil
}

// assetPath changes with the file, so that browsers may keep what they get.
func assetPath(name string) (string, error) {
	content, err := files.ReadFile("assets/" + name)
	return fmt.Sprintf("/assets/%s?v=%x", name, crc32.ChecksumIEEE(content)), err
}

func serveAsset(v *visit) error {
	if _, err := fs.Stat(files, "assets/"+v.id); err != nil {
		return problem.NotFound("there is no such file")
	}
	v.w.Header().Set("Cache-Control", "public, max-age=86400")
	http.ServeFileFS(v.w, v.Request, files, "assets/"+v.id)
	return nil
}

package console

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"net/http"
	"time"

	"github.com/pombo/pombo/internal/console/brand"
	"github.com/pombo/pombo/internal/problem"
)

func (c *console) asset(name string) ([]byte, error) {
	switch name {
	case "brand.css":
		return []byte(c.Brand.Color.CSS()), nil
	case "logo":
		return c.Brand.Logo.Image, nil
	}
	return files.ReadFile("assets/" + name)
}

// assetPath changes with the file, so that browsers may keep what they get.
func (c *console) assetPath(name string) (string, error) {
	content, err := c.asset(name)
	return fmt.Sprintf("%s/assets/%s?v=%x", c.Root, name, crc32.ChecksumIEEE(content)), err
}

func (c *console) serveAsset(v *visit) error {
	content, err := c.asset(v.id)
	if err != nil || len(content) == 0 {
		return problem.NotFound("there is no such file")
	}
	if v.id == "logo" {
		v.w.Header().Set("Content-Type", c.Brand.Logo.ContentType)
		v.w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox") // an SVG may style itself
	}
	v.w.Header().Set("Cache-Control", "public, max-age=86400")
	http.ServeContent(v.w, v.Request, v.id, time.Time{}, bytes.NewReader(content))
	return nil
}

// Brand returns the operator's look.
func (v *visit) Brand() brand.Brand { return v.console.Brand }

// Logo returns the address of the operator's logo, or nothing.
func (v *visit) Logo() (string, error) {
	switch logo := v.Brand().Logo; {
	case logo.URL != nil:
		return logo.URL.String(), nil
	case logo.Image != nil:
		return v.console.assetPath("logo")
	}
	return "", nil
}

// Package brand is how the operator's name, logo and colour appear in the portal.
package brand

import (
	"bytes"
	"errors"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/pombo/pombo/internal/input"
)

// Brand is the operator's look. Any part of it may be missing.
type Brand struct {
	Name  string
	Logo  Logo
	Color Color
}

// Logo is an image that pombo serves itself, or the URL of one.
type Logo struct {
	URL         *url.URL
	Image       []byte
	ContentType string
}

const logoBytes = 1 << 20

// ReadLogo takes a file's name, or an https URL.
func ReadLogo(source string) (Logo, error) {
	if source == "" {
		return Logo{}, nil
	}
	if strings.Contains(source, "://") {
		address, err := url.Parse(source)
		if err != nil || address.Scheme != "https" || address.Host == "" || address.User != nil {
			return Logo{}, errors.New("must be a file, or a URL that starts with https:// and a host")
		}
		return Logo{URL: address}, nil
	}
	image, err := os.ReadFile(source)
	switch sniffed := http.DetectContentType(image); {
	case err != nil:
		return Logo{}, err
	case len(image) > logoBytes:
		return Logo{}, errors.New("the file may have 1 MiB at most")
	case strings.HasPrefix(sniffed, "image/"):
		return Logo{Image: image, ContentType: sniffed}, nil
	case bytes.Contains(input.Text(image), []byte("<svg")):
		return Logo{Image: image, ContentType: "image/svg+xml"}, nil
	}
	return Logo{}, errors.New("the file is not an SVG, PNG, JPEG, GIF or WebP image")
}

package app

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/net/idna"

	"github.com/pombo/pombo/internal/console/brand"
)

// PortalSettings are the flags that say how tenants reach the portal, and how it looks.
type PortalSettings struct {
	PublicURL    string      `group:"Serving:" placeholder:"URL" help:"Base of links. It may end in a path, which a proxy passes on unchanged. By default, the address it listens on."`
	PortalOrigin []string    `group:"Portal:" placeholder:"ORIGIN" help:"Origins that may frame the portal, and call the API from a browser with a tenant token."`
	BrandName    string      `group:"Portal:" placeholder:"TEXT" help:"Your product's name, in the portal and in mail."`
	BrandLogo    string      `group:"Portal:" placeholder:"FILE|URL" help:"Your logo: an image file, or an https URL."`
	BrandColor   brand.Color `group:"Portal:" placeholder:"#RRGGBB" help:"The colour of buttons and links."`

	pathPrefix string // the path of PublicURL
	logo       brand.Logo
}

var (
	plainPath = regexp.MustCompile(`^(/[\w~-][\w.~-]*)*$`)
	plainHost = regexp.MustCompile(`^([\w.-]+|\[[0-9a-f:]+\])(:\d+)?$`)
)

func (s *PortalSettings) check() (err error) {
	if s.BrandName = strings.TrimSpace(s.BrandName); len(s.BrandName) > 100 || strings.ContainsFunc(s.BrandName, unicode.IsControl) {
		return errors.New("--brand-name: must be one line of 100 bytes at most")
	}
	if s.logo, err = brand.ReadLogo(strings.TrimSpace(s.BrandLogo)); err != nil {
		return fmt.Errorf("--brand-logo: %w", err)
	}
	for i, origin := range s.PortalOrigin {
		if s.PortalOrigin[i], err = normalOrigin(origin); err != nil {
			return err
		}
	}
	return s.checkPublicURL()
}

func (s *PortalSettings) checkPublicURL() error {
	s.PublicURL = strings.TrimRight(strings.TrimSpace(s.PublicURL), "/")
	public, err := parseURL("--public-url", s.PublicURL, "https", "http")
	if public == nil {
		return err
	}
	switch s.pathPrefix = public.EscapedPath(); {
	case strings.ContainsAny(s.PublicURL, "?#") || public.User != nil || !plainPath.MatchString(s.pathPrefix):
		return errors.New("--public-url: must be a scheme, a host and at most a plain path, such as https://example.com/hooks")
	case s.pathPrefix == "/v1":
		return errors.New("--public-url: leave out /v1, which pombo adds to the paths of the API")
	}
	return nil
}

// normalOrigin spells an origin as a browser does, so that the two compare equal.
func normalOrigin(text string) (string, error) {
	origin, err := url.Parse(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), "/"))
	if err == nil && (origin.Scheme == "https" || origin.Scheme == "http") && *origin == (url.URL{Scheme: origin.Scheme, Host: origin.Host}) {
		defaultPort := map[string]string{"https": ":443", "http": ":80"}[origin.Scheme]
		if host, err := idna.ToASCII(strings.TrimSuffix(origin.Host, defaultPort)); err == nil && plainHost.MatchString(host) {
			return origin.Scheme + "://" + host, nil
		}
	}
	return "", errors.New("--portal-origin: must be a scheme and a host alone, with no *, such as https://app.example.com")
}

// Brand returns the operator's look, once the settings have been checked.
func (s *PortalSettings) Brand() brand.Brand {
	return brand.Brand{Name: s.BrandName, Logo: s.logo, Color: s.BrandColor}
}

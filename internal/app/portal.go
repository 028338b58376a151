package app

import (
	"errors"
	"strings"
)

// PortalSettings are the flags that say how tenants reach the portal.
type PortalSettings struct {
	PublicURL string `group:"Serving:" placeholder:"URL" help:"Base of links. By default, the address it listens on."`
}

func (s *PortalSettings) check() error {
	s.PublicURL = strings.TrimRight(strings.TrimSpace(s.PublicURL), "/")
	public, err := parseURL("--public-url", s.PublicURL, "https", "http")
	if public != nil && (public.Path != "" || public.RawQuery != "" || public.Fragment != "" || public.User != nil) {
		return errors.New("--public-url: must be a scheme and a host alone, such as https://webhooks.example.com")
	}
	return err
}

package app

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	netmail "net/mail"
	"strings"

	"github.com/pombo/pombo/internal/mail"
)

// MailSettings are the flags for mail to tenants.
type MailSettings struct {
	SMTPURL  string `group:"Mail:" name:"smtp-url" placeholder:"URL" help:"A server for mail to tenants: smtp://user:password@host:587 with STARTTLS, or smtps://. Without it none is sent."`
	MailFrom string `group:"Mail:" placeholder:"ADDRESS" help:"The sender of that mail, such as 'Acme <webhooks@example.com>'."`

	MailTiming mail.Timing `kong:"-"`

	mailServer mail.Server
	sender     *netmail.Address // nil without mail
}

func (s *MailSettings) check() error {
	s.SMTPURL, s.MailFrom = strings.TrimSpace(s.SMTPURL), strings.TrimSpace(s.MailFrom)
	if (s.SMTPURL == "") != (s.MailFrom == "") {
		return errors.New("--smtp-url and --mail-from go together; give both, or neither")
	}
	address, err := parseURL("--smtp-url", s.SMTPURL, "smtp", "smtps")
	if err != nil {
		return fmt.Errorf("%w, with any punctuation in its password percent-encoded", err)
	} else if address == nil {
		return nil
	}
	if s.mailServer, err = mail.ServerAt(address); err != nil {
		return fmt.Errorf("--smtp-url: %w", err)
	}
	if s.sender, err = netmail.ParseAddress(s.MailFrom); err != nil {
		return errors.New("--mail-from: must be one address, such as webhooks@example.com or 'Acme <webhooks@example.com>'")
	}
	return nil
}

// startMail does nothing without --smtp-url.
func (a *App) startMail(log *slog.Logger) error {
	s := &a.Settings
	if s.sender == nil {
		return nil
	}
	if s.PublicURL == "" {
		log.Warn("links in mail lead to the address that this node listens on; set --public-url")
	}
	roots, err := rootsWith(s.CAFile)
	if err != nil {
		return fmt.Errorf("--ca-file: %w", err)
	}
	mailer := mail.New(a.Stores.Store, a.Services.Subscriptions, mail.Config{
		Server: s.mailServer, Roots: roots, From: s.sender, Brand: s.Brand(), PublicURL: cmp.Or(s.PublicURL, a.URL), Timing: s.MailTiming,
	}, log)
	a.Services.Tenants.AskToConfirm, a.Services.Tenants.EmailsChanged = mailer.AskToConfirm, mailer.EmailsChanged
	a.inBackground(mailer.Run)
	return nil
}

package mail

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/textproto"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	gomail "github.com/wneessen/go-mail"
)

// stopGrace is how long a node that stops lets a mail in flight go on.
const stopGrace = 3 * time.Second

// Server is an SMTP server, and the login to it.
type Server struct {
	host        string
	port        int
	implicitTLS bool
	login       *url.Userinfo
}

// ServerAt takes an smtp:// or smtps:// URL. Its error never quotes that.
func ServerAt(address *url.URL) (Server, error) {
	s := Server{host: strings.ToLower(address.Hostname()), implicitTLS: address.Scheme == "smtps", login: address.User}
	s.port, _ = strconv.Atoi(cmp.Or(address.Port(), map[string]string{"smtp": "587", "smtps": "465"}[address.Scheme]))
	password, _ := s.login.Password()
	switch {
	case s.host == "" || strings.Trim(address.Path, "/") != "" || address.RawQuery != "" || address.Fragment != "":
		return s, errors.New("must have a host, and no path or query; write a / ? or # in the password as %2F, %3F or %23")
	case s.port < 1 || s.port > 65535:
		return s, errors.New("the port must be 1 to 65535")
	case s.login != nil && (s.login.Username() == "" || password == ""):
		return s, errors.New("a login needs both a user and a password, as in smtp://user:password@host")
	}
	return s, nil
}

// A refusal is the server's answer to one mail. Other mail may still go.
type refusal struct {
	error
	temporary bool
}

func (m *Mailer) send(ctx context.Context, address string, l *letter) error {
	message, err := m.message(address, l)
	if err != nil {
		return refusal{error: errors.New("the mail could not be written for this address")}
	}
	// The library neither heeds ctx once it has dialed, nor closes a connection that fails.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	server := m.config.Server
	secure := &tls.Config{ServerName: server.host, RootCAs: m.config.Roots}
	dial := func(_ context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		context.AfterFunc(ctx, func() { time.AfterFunc(stopGrace, func() { _ = conn.Close() }) })
		if server.implicitTLS {
			return tls.Client(conn, secure), nil
		}
		return conn, nil
	}
	client, err := gomail.NewClient(server.host, append(server.options(), gomail.WithDialContextFunc(dial),
		gomail.WithTLSConfig(secure), gomail.WithHELO(m.domain()), gomail.WithTimeout(sendTimeout))...)
	if err == nil {
		err = client.DialAndSendWithContext(ctx, message)
	}
	if message.IsDelivered() { // even if the server then hung up without a goodbye
		return nil
	}
	return explain(err)
}

func (s Server) options() []gomail.Option {
	policy := gomail.TLSOpportunistic
	if s.login != nil && !slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, s.host) {
		policy = gomail.TLSMandatory
	}
	options := []gomail.Option{gomail.WithPort(s.port), gomail.WithTLSPolicy(policy)}
	if s.implicitTLS {
		options = append(options, gomail.WithSSL())
	}
	if password, given := s.login.Password(); given {
		options = append(options, gomail.WithUsername(s.login.Username()), gomail.WithPassword(password),
			gomail.WithOpportunisticSMTPAuth(gomail.SMTPAuthPlain, gomail.SMTPAuthLogin))
	}
	return options
}

// explain keeps a reply's code and leaves out its text, which may repeat the login or an address.
func explain(err error) error {
	if failed, ok := errors.AsType[*gomail.SendError](err); ok {
		code := failed.ErrorCode()
		if code == 0 {
			return fmt.Errorf("the connection to the mail server failed while %s", failed.Reason)
		}
		err = errors.New(strings.TrimSpace(fmt.Sprintf("%s: the mail server answered %d %s", failed.Reason, code, failed.EnhancedStatusCode())))
		const closing, needsLogin = 421, 530
		if (failed.Reason == gomail.ErrSMTPRcptTo || failed.Reason == gomail.ErrSMTPDataClose) && code != closing && code != needsLogin {
			return refusal{err, failed.IsTemp()}
		}
		return err
	}
	if reply, ok := errors.AsType[*textproto.Error](err); ok {
		return errors.New(strings.Replace(err.Error(), reply.Error(), fmt.Sprint("the mail server answered ", reply.Code), 1))
	}
	if _, ok := errors.AsType[textproto.ProtocolError](err); ok {
		return errors.New("the mail server's answer is not SMTP; check the port in --smtp-url")
	}
	return err
}

// domain stands in for this machine's name, which customers should not see.
func (m *Mailer) domain() string {
	return m.config.From.Address[strings.LastIndex(m.config.From.Address, "@")+1:]
}

func (m *Mailer) message(address string, l *letter) (*gomail.Msg, error) {
	message := gomail.NewMsg(gomail.WithNoDefaultUserAgent())
	from := *m.config.From
	from.Name = cmp.Or(from.Name, m.config.Brand.Name)
	message.FromMailAddress(&from)
	message.Subject(l.Subject)
	// These keep out-of-office replies away.
	message.SetGenHeader("Auto-Submitted", "auto-generated")
	message.SetGenHeader("X-Auto-Response-Suppress", "All")

	text, html, err := l.render(m.config.Brand)
	message.SetBodyString(gomail.TypeTextPlain, text)
	message.AddAlternativeString(gomail.TypeTextHTML, html)
	// A mail that a crash repeats has the same id, so that a mailbox can drop it.
	message.SetMessageIDWithValue(digestOf(m.store.ID()+address+text) + "@" + m.domain())
	if logo := m.config.Brand.Logo; isEmbedded(logo) {
		err = cmp.Or(err, message.EmbedReader(logoID, bytes.NewReader(logo.Image), gomail.WithFileContentType(gomail.ContentType(logo.ContentType))))
	}
	return message, cmp.Or(err, message.To(address))
}

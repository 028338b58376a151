package app

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/pombo/pombo/internal/input"
)

// TLSSettings are the flags that make the node serve https.
type TLSSettings struct {
	TLSCert string `group:"Serving:" placeholder:"FILE" help:"Serve https with this PEM certificate chain. A renewed file is picked up."`
	TLSKey  string `group:"Serving:" placeholder:"FILE" help:"The certificate's PEM key."`
}

func (s *TLSSettings) check() error {
	if (s.TLSCert == "") != (s.TLSKey == "") {
		return errors.New("--tls-cert and --tls-key must be given together")
	}
	return nil
}

// certificate is the last good pair that its two files have held.
type certificate struct {
	files            TLSSettings
	log              *slog.Logger
	current          atomic.Pointer[tls.Certificate]
	reread, complain rate.Sometimes
}

func loadCertificate(files TLSSettings, log *slog.Logger) (*certificate, error) {
	c := &certificate{files: files, log: log, reread: rate.Sometimes{Interval: time.Second}, complain: rate.Sometimes{Interval: time.Minute}}
	return c, c.read()
}

func (c *certificate) read() error {
	chain, chainErr := os.ReadFile(c.files.TLSCert)
	key, keyErr := os.ReadFile(c.files.TLSKey)
	pair, err := tls.X509KeyPair(input.Text(chain), input.Text(key))
	if err := cmp.Or(chainErr, keyErr, err); err != nil {
		return fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	c.current.Store(&pair)
	return nil
}

func (c *certificate) config() *tls.Config {
	return &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		c.reread.Do(func() {
			if err := c.read(); err != nil { // as when only one of the files has been renewed so far
				c.complain.Do(func() { c.log.Warn("still serving the last certificate", "error", err) })
			}
		})
		return c.current.Load(), nil
	}}
}

// nameFor returns a name by which clients can verify the node: address if the certificate covers it.
func (c *certificate) nameFor(address string) string {
	leaf := c.current.Load().Leaf
	for _, name := range leaf.DNSNames {
		if leaf.VerifyHostname(address) != nil && !strings.HasPrefix(name, "*") {
			return name
		}
	}
	return address
}

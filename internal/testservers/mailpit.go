package testservers

import (
	"encoding/json/v2"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// Mailpit is an SMTP server that keeps what it gets, also across a Stop and a Start.
type Mailpit struct {
	Addr string // of SMTP

	t       testing.TB
	api     string
	args    []string
	process *Process
}

// Mail is one that Mailpit got.
type Mail struct {
	ID, Subject, Text, HTML string
	From                    struct{ Name, Address string }
	To                      []struct{ Address string }
	Inline                  []struct{ ContentID, ContentType string }
}

// NewMailpit prepares a server at a loopback address, with more of mailpit's flags. Start runs it.
func NewMailpit(t testing.TB, host string, flags ...string) *Mailpit {
	t.Helper()
	m := &Mailpit{t: t, Addr: net.JoinHostPort(host, FreePort(t)), api: net.JoinHostPort("127.0.0.1", FreePort(t))}
	m.args = append([]string{
		Require(t, "mailpit"), "--smtp", m.Addr, "--listen", m.api, "--database", filepath.Join(t.TempDir(), "mail.db"),
		"--disable-version-check", "--smtp-disable-rdns",
	}, flags...)
	return m
}

// Start runs the server until Stop, or the end of the test. flags are for this run alone.
func (m *Mailpit) Start(flags ...string) *Mailpit {
	m.t.Helper()
	m.process = Start(m.t, exec.Command(m.args[0], slices.Concat(m.args[1:], flags)...), m.api)
	if !m.process.await(func() bool { return accepts(m.Addr) }) {
		m.t.Fatalf("mailpit did not start:\n%s", m.process.Output())
	}
	return m
}

// Stop kills the server.
func (m *Mailpit) Stop() { m.process.Kill() }

// Mails returns those so far, oldest first.
func (m *Mailpit) Mails() []Mail {
	m.t.Helper()
	var list struct {
		Messages []Mail `json:"messages"`
	}
	m.get("messages?limit=500", &list)
	for i := range list.Messages {
		m.get("message/"+list.Messages[i].ID, &list.Messages[i])
	}
	slices.Reverse(list.Messages)
	return list.Messages
}

// Headers returns those of a mail, as they were sent.
func (m *Mailpit) Headers(mail Mail) (headers http.Header) {
	m.t.Helper()
	m.get("message/"+mail.ID+"/headers", &headers)
	return headers
}

func (m *Mailpit) get(path string, into any) {
	m.t.Helper()
	response, err := http.Get("http://" + m.api + "/api/v1/" + path)
	if err != nil {
		m.t.Fatal(err)
	}
	defer response.Body.Close()
	if err := json.UnmarshalRead(response.Body, into); err != nil {
		m.t.Fatal(err)
	}
}

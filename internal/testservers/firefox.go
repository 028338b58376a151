package testservers

import (
	"bufio"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

// Firefox is a headless Firefox with no cookies for third parties. It takes WebDriver's
// commands over its own protocol, Marionette, since Debian has no geckodriver.
type Firefox struct {
	conn    net.Conn
	replies *bufio.Reader
}

// Whatever is not for loopback goes to a proxy that refuses it, and no name is looked up.
const firefoxPreferences = `
user_pref("marionette.port", %s);
user_pref("network.cookie.cookieBehavior", 1);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 1);
user_pref("network.proxy.http", "127.0.0.1");
user_pref("network.proxy.http_port", %[2]d);
user_pref("network.proxy.ssl", "127.0.0.1");
user_pref("network.proxy.ssl_port", %[2]d);
user_pref("network.proxy.no_proxies_on", "127.0.0.0/8");
user_pref("network.proxy.allow_bypass", false);
user_pref("network.proxy.failover_direct", false);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);
user_pref("network.trr.mode", 5);
`

// StartFirefox runs one until the test ends, and calls Missing if it is not installed.
func StartFirefox(t testing.TB) *Firefox {
	t.Helper()
	program := firstInstalled(t, "Firefox", "firefox-esr", "firefox", "/Applications/Firefox.app/Contents/MacOS/firefox")
	proxy := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(proxy.Close)
	profile, port := t.TempDir(), FreePort(t)
	preferences := fmt.Appendf(nil, firefoxPreferences, port, proxy.Listener.Addr().(*net.TCPAddr).Port)
	if err := os.WriteFile(filepath.Join(profile, "user.js"), preferences, 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(program, "--headless", "--marionette", "--no-remote", "--profile", profile)
	cmd.Env = append(os.Environ(), "HOME="+profile)
	process := Start(t, cmd, "127.0.0.1:"+port)

	conn, err := net.Dial("tcp", "127.0.0.1:"+port)
	if err != nil {
		t.Fatal(err)
	}
	f := &Firefox{conn, bufio.NewReader(conn)}
	t.Cleanup(func() {
		// Its child processes write to the profile until it has quit in good order.
		if _, err := f.Call("Marionette:Quit", map[string]any{}); err == nil {
			process.await(func() bool { return false })
		}
		conn.Close()
	})
	if _, err = f.read(); err == nil { // its greeting
		_, err = f.Call("WebDriver:NewSession", map[string]any{"acceptInsecureCerts": true})
	}
	if err != nil {
		t.Fatalf("Firefox did not start: %v\n%s", err, process.Output())
	}
	return f
}

// Call runs a command, such as WebDriver:Navigate, and returns its value.
func (f *Firefox) Call(command string, parameters map[string]any) (any, error) {
	message, err := json.Marshal([]any{0, 1, command, parameters})
	if err != nil {
		return nil, err
	}
	if _, err := fmt.Fprintf(f.conn, "%d:%s", len(message), message); err != nil {
		return nil, err
	}
	var reply [4]jsontext.Value // its kind, the command's number, an error and a result
	if message, err = f.read(); err == nil {
		err = json.Unmarshal(message, &reply)
	}
	if err != nil {
		return nil, err
	}
	if reply[2].Kind() != 'n' {
		return nil, fmt.Errorf("%s: %.300s", command, reply[2])
	}
	var result struct {
		Value any `json:"value"`
	}
	err = json.Unmarshal(reply[3], &result)
	return result.Value, err
}

func (f *Firefox) read() ([]byte, error) {
	_ = f.conn.SetDeadline(time.Now().Add(startTimeout)) // a closed connection fails below
	var length int
	if _, err := fmt.Fscanf(f.replies, "%d:", &length); err != nil {
		return nil, err
	}
	message := make([]byte, length)
	_, err := io.ReadFull(f.replies, message)
	return message, err
}

package testservers

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// One process, so that killing it leaves no worker behind.
const nginxConfig = `
daemon off; master_process off; pid nginx.pid; error_log stderr;
events { worker_connections 1024; }
http {
	access_log off;
	client_body_temp_path body; proxy_temp_path proxy; fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
	server {
		listen %s ssl http2;
		ssl_certificate "%s"; ssl_certificate_key "%s"; ssl_protocols TLSv1.2 TLSv1.3;
		%s
	}
}`

// Nginx serves https, with HTTP/2, by the directives of one server block. It returns the URL.
func Nginx(t testing.TB, certificate *Certificate, directives string) string {
	t.Helper()
	program, dir, addr := Require(t, "nginx"), t.TempDir(), net.JoinHostPort("127.0.0.1", FreePort(t))
	config := filepath.Join(dir, "nginx.conf")
	if err := os.WriteFile(config, fmt.Appendf(nil, nginxConfig, addr, certificate.File, certificate.KeyFile, directives), 0o600); err != nil {
		t.Fatal(err)
	}
	Start(t, exec.Command(program, "-p", dir, "-c", config, "-e", "stderr"), addr)
	return "https://" + addr
}

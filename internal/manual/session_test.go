package manual

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

// session is a user's terminals: a directory, pombo on the PATH, and a free port for its service.
type session struct {
	t       *testing.T
	dir     string
	address string
	env     []string
}

func newSession(t *testing.T, dir string) *session {
	testservers.Require(t, "redis-server")
	bin, address := t.TempDir(), freeAddress(t)
	if err := os.Symlink(testkit.Binary(t), filepath.Join(bin, "pombo")); err != nil {
		t.Fatal(err)
	}
	return &session{t, dir, address, append(os.Environ(), "PATH="+bin+":"+os.Getenv("PATH"), "POMBO_LISTEN="+address)}
}

func freeAddress(t *testing.T) string { return "127.0.0.1:" + testservers.FreePort(t) }

// blocks returns a page's code in one language. replacements are old and new texts in turn.
func blocks(t *testing.T, page, language string, replacements ...string) (code []string) {
	text := string(testkit.Must(os.ReadFile(filepath.Join(testkit.Root(t), page)))(t))
	text = strings.NewReplacer(replacements...).Replace(text)
	for _, block := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(text, -1) {
		code = append(code, block[1])
	}
	if len(code) == 0 {
		t.Fatalf("%s has no %s block", page, language)
	}
	return code
}

// shell has a process group of its own, so that whatever it starts can be ended with it.
func (s *session) shell(ctx context.Context, script string) *exec.Cmd {
	shell := exec.CommandContext(ctx, "sh", "-exc", script)
	shell.Dir, shell.Env, shell.SysProcAttr = s.dir, s.env, &syscall.SysProcAttr{Setpgid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }
	return shell
}

// start runs a server until the test ends.
func (s *session) start(command, address string) *testservers.Process {
	s.t.Helper()
	return testservers.Start(s.t, s.shell(s.t.Context(), "exec "+command), address)
}

// serve runs the service, and waits until it has told other commands where it is.
func (s *session) serve(command string) {
	s.t.Helper()
	service := s.start(command, s.address)
	testkit.Eventually(s.t, "the service's greeting", func() bool { return strings.Contains(service.Output(), "is serving at") })
}

// run runs blocks in one shell, and returns what they print. Every command must succeed.
func (s *session) run(blocks ...string) string {
	s.t.Helper()
	var trace strings.Builder
	shell := s.shell(s.t.Context(), strings.Join(blocks, "\n"))
	shell.Stderr = &trace
	output, err := shell.Output()
	if err != nil {
		s.t.Fatalf("%v\n%s\n%s", err, output, &trace)
	}
	return string(output)
}

// runGo runs a program against this checkout's packages.
func (s *session) runGo(setUp, source string) string {
	s.t.Helper()
	file := filepath.Join(s.t.TempDir(), "main.go")
	if err := os.WriteFile(file, []byte(source), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return s.run(setUp, "go run -C '"+testkit.Root(s.t)+"' '"+file+"'")
}

func holds(t *testing.T, output string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(output, text) {
			t.Errorf("%q is missing from\n%s", text, output)
		}
	}
}

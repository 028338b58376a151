package redisx

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"
)

// ErrNoRedis says how to get a Redis.
var ErrNoRedis = errors.New(`no redis-server or valkey-server is on the PATH. Install one:
  Debian, Ubuntu   sudo apt-get install redis-server
  Fedora           sudo dnf install valkey
  Alpine           sudo apk add redis
  macOS            brew install redis
or use a running Redis with --redis, or keep nothing with --in-memory`)

const (
	socketName   = "redis.sock"
	logName      = "redis.log"
	longestPath  = 100 // of a Unix socket
	restartDelay = 200 * time.Millisecond
)

// Private is a redis-server that pombo runs in a directory and keeps running.
type Private struct {
	Dial Dialer

	program, dir string
	settings     []string
	log          *slog.Logger
	shortcut     string // a temporary directory, if dir is too deep for a socket
	stop         context.CancelFunc
	stopped      chan struct{}
}

// StartPrivate starts the server and returns once it answers. It saves nothing, unless
// settings, which are its arguments, say so. The caller must be the only pombo that uses dir.
func StartPrivate(ctx context.Context, dir string, log *slog.Logger, settings ...string) (*Private, error) {
	p := &Private{dir: dir, settings: settings, log: log, stopped: make(chan struct{})}
	var err error
	if p.program, err = exec.LookPath("redis-server"); err != nil {
		if p.program, err = exec.LookPath("valkey-server"); err != nil {
			return nil, ErrNoRedis
		}
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	if p.Dial, p.shortcut, err = dialPrivate(dir); err != nil {
		return nil, err
	}
	server, err := p.start(ctx)
	if err != nil {
		os.RemoveAll(p.shortcut)
		return nil, err
	}
	ctx, p.stop = context.WithCancel(context.WithoutCancel(ctx))
	go p.supervise(ctx, server)
	return p, nil
}

// DialRunning reaches the private server that another pombo runs in dir.
func DialRunning(dir string) (dial Dialer, release func(), err error) {
	dial, shortcut, err := dialPrivate(dir)
	return dial, func() { os.RemoveAll(shortcut) }, err
}

func dialPrivate(dir string) (dial Dialer, shortcut string, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, "", err
	}
	if len(dir)+1+len(socketName) > longestPath {
		if shortcut, err = os.MkdirTemp("", "pombo"); err != nil {
			return nil, "", err
		}
		err = os.Symlink(dir, filepath.Join(shortcut, "d"))
		dir = filepath.Join(shortcut, "d")
	}
	return dialerOf(redis.Options{Network: "unix", Addr: filepath.Join(dir, socketName), Protocol: 2}), shortcut, err
}

// Stop shuts the server down and waits for it.
func (p *Private) Stop() {
	p.stop()
	<-p.stopped
	os.RemoveAll(p.shortcut)
}

type process struct {
	*os.Process
	exited chan struct{}
}

func (p *Private) arguments() []string {
	return append([]string{"--port", "0", "--unixsocket", socketName, "--unixsocketperm", "600", "--save", ""}, p.settings...)
}

func (p *Private) start(ctx context.Context) (*process, error) {
	lock, err := takeServerLock(ctx, p.dir)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	output, err := os.OpenFile(filepath.Join(p.dir, logName), os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	defer output.Close()

	command := exec.Command(p.program, p.arguments()...)
	command.Dir, command.Stdout, command.Stderr = p.dir, output, output
	server := &process{exited: make(chan struct{})}
	if err := launch(command, lock, server.exited); err != nil {
		return nil, fmt.Errorf("start %s: %w", p.program, err)
	}
	server.Process = command.Process
	if err := p.awaitReady(ctx, server); err != nil {
		server.terminate()
		return nil, err
	}
	return server, nil
}

func (p *Private) awaitReady(ctx context.Context, server *process) error {
	client := p.Dial()
	defer client.Close()
	for {
		ping, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
		err := client.Ping(ping).Err()
		<-ping.Done()
		cancel()
		select {
		case <-server.exited:
			return fmt.Errorf("the private Redis stopped: %s (see %s)", p.lastWords(), filepath.Join(p.dir, logName))
		default:
			if err == nil || ctx.Err() != nil {
				return ctx.Err()
			}
		}
	}
}

func (p *Private) lastWords() string {
	text, _ := os.ReadFile(filepath.Join(p.dir, logName))
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	return lines[len(lines)-1]
}

func (p *Private) supervise(ctx context.Context, server *process) {
	defer close(p.stopped)
	for {
		select {
		case <-ctx.Done():
			server.terminate()
			return
		case <-server.exited:
			p.log.Error("the private Redis died; starting it again", "last_words", p.lastWords())
		}
		for wait := restartDelay; ; wait = min(2*wait, 5*time.Second) {
			var err error
			if server, err = p.start(ctx); err == nil {
				break
			}
			p.log.Error("the private Redis did not start", "error", err)
			if pause(ctx, wait) != nil {
				return
			}
		}
	}
}

// terminate may kill the server, since it holds nothing that the database lacks.
func (server *process) terminate() {
	_ = server.Signal(os.Interrupt)
	select {
	case <-server.exited:
	case <-time.After(5 * time.Second):
		_ = server.Kill()
		<-server.exited
	}
}

package telemetry

import (
	"bufio"
	"io"
	"log/slog"
	"sync"
	"time"
)

const logDelay = 20 * time.Millisecond

// NewLog returns a logger of JSON or text lines, and a function that writes out
// what it still holds.
func NewLog(out io.Writer, format string, level slog.Level) (log *slog.Logger, flush func()) {
	buffer, options := &logBuffer{out: out, lines: bufio.NewWriterSize(out, 64<<10)}, &slog.HandlerOptions{Level: level}
	if format == "text" {
		return slog.New(slog.NewTextHandler(buffer, options)), buffer.flush
	}
	return slog.New(slog.NewJSONHandler(buffer, options)), buffer.flush
}

// logBuffer gathers lines, so that each attempt's line does not cost a system call.
type logBuffer struct {
	mutex   sync.Mutex
	out     io.Writer
	lines   *bufio.Writer
	waiting bool
}

func (b *logBuffer) Write(line []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if !b.waiting {
		b.waiting = true
		time.AfterFunc(logDelay, b.flush)
	}
	return b.lines.Write(line)
}

func (b *logBuffer) flush() {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.waiting = false
	if b.lines.Flush() != nil {
		b.lines.Reset(b.out) // or one full disk would end the log for good
	}
}

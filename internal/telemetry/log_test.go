package telemetry

import (
	"log/slog"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// disk is full for its first write.
type disk struct {
	sync.Mutex
	wasFull bool
	text    string
}

func (d *disk) Write(p []byte) (int, error) {
	d.Lock()
	defer d.Unlock()
	if !d.wasFull {
		d.wasFull = true
		return 0, syscall.ENOSPC
	}
	d.text += string(p)
	return len(p), nil
}

func TestTheLogGoesOnAfterAFullDisk(t *testing.T) {
	out := &disk{}
	log, flush := NewLog(out, "json", slog.LevelInfo)
	log.Info("dropped")
	flush()
	log.Info("written")
	flush()
	if !strings.Contains(out.text, `"msg":"written"`) {
		t.Errorf("the log holds %q", out.text)
	}
}

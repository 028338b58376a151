package cli

import (
	"fmt"
	"io"
	"strings"
	"time"
)

const (
	barCells    = 24
	redrawEvery = 100 * time.Millisecond
	clearLine   = "\r\x1b[K"
)

// progress is a bar on standard error. It draws nothing unless that is a terminal, nor for work
// that is over at once. It is for one goroutine.
type progress struct {
	screen io.Writer
	total  int64
	drawn  time.Time
}

// progress starts a bar that is full at total. If that is unknown, give 0, and only the text is shown.
func (t terminal) progress(total int64) *progress {
	if !isTerminal(t.err) {
		return &progress{screen: io.Discard}
	}
	return &progress{screen: t.err, total: total, drawn: time.Now()}
}

// show moves the bar to done, with a text beside it. It is cheap enough to call for every item.
func (p *progress) show(done int64, format string, args ...any) {
	if time.Since(p.drawn) < redrawEvery {
		return
	}
	p.drawn = time.Now()
	bar := ""
	if p.total > 0 {
		done = min(max(done, 0), p.total)
		full := int(done * barCells / p.total)
		bar = fmt.Sprintf("%s%s %3d%%  ", strings.Repeat("█", full), strings.Repeat("░", barCells-full), done*100/p.total)
	}
	fmt.Fprint(p.screen, clearLine, bar, visible(fmt.Sprintf(format, args...)))
}

// clear takes the bar off the screen. Call it before printing anything else.
func (p *progress) clear() { fmt.Fprint(p.screen, clearLine) }

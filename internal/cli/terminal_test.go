package cli

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestVisibleSpellsOutWhatATerminalWouldObey(t *testing.T) {
	const want = `\x1b[2J\r\n\u009b\u202e\x7f é🕊"\ ` + "\ufffd"
	if got := visible("\x1b[2J\r\n\u009b\u202e\x7f é🕊\"\\ \x9b"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestProgressIsDrawnAtItsOwnPace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var screen strings.Builder
		bar := progress{screen: &screen, total: 8, drawn: time.Now()}
		for done := range int64(5) {
			bar.show(done*3, "%d\x1b", done)
			<-time.After(redrawEvery / 2)
		}
		want := clearLine + "██████████████████░░░░░░  75%  2\\x1b" + clearLine + "████████████████████████ 100%  4\\x1b"
		if screen.String() != want {
			t.Errorf("got %q, want %q", &screen, want)
		}
	})
}

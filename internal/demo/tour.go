package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"
)

// scenePatience is generous, since only a scene that fails waits this long.
const scenePatience = time.Minute

// Tour plays every scene and writes its timeline to out. It fails if one does not go as expected.
func Tour(ctx context.Context, out io.Writer) error {
	return play(ctx, out, scenes)
}

func play(ctx context.Context, out io.Writer, scenes []scene) error {
	stage, err := newStage(ctx, silent, "--listen", anyLoopbackPort, "--retry-schedule", "1s,1s,5s,5s,30s", "--breaker-cooldown", "1s")
	if err != nil {
		return err
	}
	defer stage.close()

	lines := &timeline{out: out, began: time.Now()}
	lines.print("pombo runs here in memory and sends real, signed webhooks to receivers on this machine.")
	lines.print("A first retry comes after about 1s; by default it is 10s.")
	for i, scene := range scenes {
		lines.print(fmt.Sprintf("\n%d. %s", i+1, scene.title))
		if err := scene.perform(ctx, stage, lines); ctx.Err() != nil {
			return errors.New("the demo was interrupted")
		} else if err != nil {
			return fmt.Errorf("scene %d of the demo did not go as told: %w", i+1, err)
		}
	}
	lines.print(fmt.Sprintf("\nAll %d scenes went as told. Next:\n", len(scenes)))
	lines.print("  pombo demo --keep   the console, with live traffic\n  pombo serve         the service")
	return nil
}

// scene is one story, with a subscription and an endpoint of its own.
type scene struct {
	name, title string
	script      func(context.Context, *actors) error
}

func (s scene) perform(ctx context.Context, stage *stage, lines *timeline) error {
	ctx, cancel := context.WithTimeout(ctx, scenePatience)
	defer cancel()
	cast, err := newActors(ctx, stage, lines, s.name)
	if err != nil {
		return err
	}
	return s.script(ctx, cast)
}

// timeline is written to by the scenes and by their endpoints.
type timeline struct {
	mutex sync.Mutex
	out   io.Writer
	began time.Time
}

func (t *timeline) print(line string) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	fmt.Fprintln(t.out, line)
}

func (t *timeline) say(who, format string, args ...any) {
	t.print(fmt.Sprintf("  %5.2fs  %-9s %s", time.Since(t.began).Seconds(), who, fmt.Sprintf(format, args...)))
}

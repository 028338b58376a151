package console_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

// A browser is headless Chromium, worked by keyboard alone. Any warning or
// error, such as an exception or a breach of the content security policy, fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) *browser {
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(testservers.Chromium(t)), chromedp.DisableGPU, chromedp.WindowSize(1280, 900),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	})
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err != nil {
				return
			}
			// A form that is refused comes back with the status that says so.
			if message.Type != "debug" && message.Type != "info" && !strings.Contains(message.Text, "status of 422") {
				t.Errorf("the browser logged, at %s: %s", message.URL, message)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		stop()
		<-done
	})
	return &browser{t, ctx}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testkit.Patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) open(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate(url))
}

// followLink opens a link that signs in, and so does not stay on its first page.
func (b *browser) followLink(url string) {
	b.t.Helper()
	b.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`void setTimeout(() => location.assign(%q))`, url)))
	b.await(`document.body.dataset.address`)
}

func (b *browser) value(expression string) string {
	b.t.Helper()
	return testkit.Must(chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")")))(b.t)
}

// await waits, across any number of pages, until a loaded one makes the expression true.
func (b *browser) await(expression string) {
	b.t.Helper()
	met := false
	defer func() {
		if !met {
			b.t.Log(b.value(`location.href + "\n" + document.body.innerText`))
		}
	}()
	testkit.Eventually(b.t, expression, func() bool {
		// It fails while a page is being replaced.
		met, _ = chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && !window.leaving && !!(`+expression+`)`))
		return met
	})
}

func (b *browser) see(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`[...document.querySelectorAll(%q)].some((e) => e.innerText.includes(%q))`, selector, text))
}

// focus moves to the last visible control whose text, or label, starts so.
func (b *browser) focus(text string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`[...document.querySelectorAll("a, button, summary, label")]
		.filter((e) => e.checkVisibility() && e.innerText.trim().startsWith(%q)).slice(-1)
		.some((e) => (e = e.control ?? e, e.focus({ focusVisible: true }), e === document.activeElement))`, text))
}

// press works a control that stays on the page.
func (b *browser) press(text string) {
	b.t.Helper()
	b.focus(text)
	b.do(chromedp.KeyEvent(" "))
}

// follow works a link or a button that leads to another page, and waits for that.
func (b *browser) follow(text string) {
	b.t.Helper()
	b.focus(text)
	b.value(`window.leaving = true`)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.await(`true`)
}

func (b *browser) fill(label, text string) {
	b.t.Helper()
	b.focus(label)
	b.value(`document.activeElement.select()`)
	b.do(chromedp.KeyEvent(text))
}

package console_test

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/pombo/pombo/internal/testkit"
	"github.com/pombo/pombo/internal/testservers"
)

// All tests share one Chromium, which the first to need it starts.
var chromium struct {
	sync.Once
	ctx  context.Context
	stop func()
}

func TestMain(m *testing.M) {
	m.Run()
	if chromium.stop != nil {
		chromium.stop()
	}
}

func startChromium(program string) {
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.WindowSize(1280, 900), chromedp.IgnoreCertErrors,
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		chromedp.Flag("test-third-party-cookie-phaseout", true),
		chromedp.Flag("disable-site-isolation-trials", true), // so that a frame is reached through its tab
	})
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	chromium.ctx, _ = chromedp.NewContext(ctx) // it ends with its allocator
	chromium.stop = stop
	_ = chromedp.Do(chromium.ctx) // a failure shows at each test's first step
}

// A browser is a tab of headless Chromium in Berlin, worked by keyboard unless a test says otherwise. Any
// warning or error, such as an exception or a breach of the content security policy, fails the test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

const berlin = "Europe/Berlin"

// newBrowser shares no cookies with any other.
func newBrowser(t *testing.T) *browser {
	program := testservers.Chromium(t)
	chromium.Do(func() { startChromium(program) })
	return openTab(t, chromium.ctx, chromedp.WithNewBrowserContext())
}

// consoleOf returns a browser that is signed in as an admin.
func consoleOf(t *testing.T, s *testkit.Service) *browser {
	b := newBrowser(t)
	b.followLink(testkit.Must(s.App.ConsoleLink(t.Context()))(t))
	return b
}

// portalOf returns a browser that has opened a link of the tenant acme.
func portalOf(t *testing.T, s *testkit.Service) *browser {
	b := newBrowser(t)
	b.followLink(tokenOf(t, s, "acme").PortalURL(s.URL))
	return b
}

func (b *browser) newTab() *browser { return openTab(b.t, b.ctx) }

// A form that is refused comes back with the status that says so.
var refusal = regexp.MustCompile(`status of (4\d\d|503)`)

func openTab(t *testing.T, parent context.Context, options ...chromedp.ContextOption) *browser {
	ctx, closeTab := chromedp.NewContext(parent, append(options, chromedp.WithNewWindow(true))...)
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.Type != "debug" && message.Type != "info" && (!refusal.MatchString(message.Text) || strings.Contains(message.URL, "/assets/")) {
				t.Errorf("the browser logged, at %s: %s", message.URL, message)
			}
		}
	}()
	t.Cleanup(func() {
		closeTab()
		<-done
	})
	testkit.Must(chromedp.Call(ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: berlin}))(t)
	testkit.Must(chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{
		Source: `addEventListener("pageshow", ({ persisted }) => persisted && delete document.body.leaving)`,
	}))(t)
	testkit.Must(chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}))(t)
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
	b.do(chromedp.Evaluate[chromedp.Void](fmt.Sprintf(`document.body.leaving = true, void setTimeout(() => location.assign(%q))`, url)))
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
		met, _ = chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && !document.body.leaving && !!(`+expression+`)`))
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

// submitInVain sends a form that is neither saved nor shown again.
func (b *browser) submitInVain(button, why string) {
	b.t.Helper()
	b.press(button)
	b.see("#unsaved", why)
	b.see("#unsaved", "Nothing was saved")
}

// holds waits until a field has a value.
func (b *browser) holds(name, value string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`document.getElementsByName(%q)[0].value === %q`, name, value))
}

// middleOf returns where the first element that a selector matches is.
func (b *browser) middleOf(selector string) (x, y float64) {
	b.t.Helper()
	box := testkit.Must(chromedp.Run(b.ctx, chromedp.Evaluate[[]float64](fmt.Sprintf(
		`[document.querySelector(%q).getBoundingClientRect()].flatMap((r) => [r.x + r.width / 2, r.y + r.height / 2])`, selector))))(b.t)
	return box[0], box[1]
}

func (b *browser) back() {
	b.t.Helper()
	b.value(`(document.body.leaving = true, history.back())`)
	b.await(`true`)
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
	b.value(`document.body.leaving = true`)
	b.do(chromedp.KeyEvent(kb.Enter))
	b.await(`true`)
}

func (b *browser) fill(label, text string) {
	b.t.Helper()
	b.focus(label)
	b.value(`document.activeElement.select()`)
	b.do(chromedp.KeyEvent(text))
}

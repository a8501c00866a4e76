// Package browser drives Chromium for tests, by the words that a person sees.
package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"bridle/internal/testkit"
	"bridle/internal/value"
)

// A Browser is one window.
type Browser struct {
	t   testing.TB
	ctx context.Context //nolint:containedctx // it is the window
}

// Open starts Chromium, from BRIDLE_TEST_CHROMIUM or the PATH, and goes to an address.
func Open(t testing.TB, address string) *Browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(find(t)), chromedp.WindowSize(1200, 900),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeWindow := chromedp.NewContext(allocator)
	t.Cleanup(func() { closeWindow(); stop() })
	b := &Browser{t, ctx}
	b.Go(address)
	return b
}

func find(t testing.TB) string {
	t.Helper()
	for _, name := range []string{os.Getenv("BRIDLE_TEST_CHROMIUM"), "chromium", "chromium-browser", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") != "" {
		t.Fatal("Chromium is not installed")
	}
	t.Skip("Chromium is not installed")
	return ""
}

// Go opens an address.
func (b *Browser) Go(address string) {
	b.t.Helper()
	testkit.OK(b.t, chromedp.Do(b.ctx, chromedp.Navigate(address)))
}

// Eval runs JavaScript that gives a text. While a page is being left it gives none.
func (b *Browser) Eval(script string) string {
	text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](script))
	return text
}

// Text returns what the page shows.
func (b *Browser) Text() string { return b.Eval(`document.body.innerText`) }

// until tries a script, with its %s filled by quoted texts, until it gives a true value.
func (b *Browser) until(what, script string, texts ...string) {
	b.t.Helper()
	quoted := make([]any, len(texts))
	for i, text := range texts {
		quoted[i] = value.Encode(text)
	}
	done := false
	defer func() {
		if !done {
			b.t.Logf("the page shows:\n%s", b.Text())
		}
	}()
	script = fmt.Sprintf(`document.readyState === "complete" && !window.leaving && (() => {`+script+`})() ? "yes" : ""`, quoted...)
	testkit.Eventually(b.t, what, func() bool { return b.Eval(script) == "yes" })
	done = true
}

// Sees waits until the page shows each text.
func (b *Browser) Sees(texts ...string) {
	b.t.Helper()
	for _, text := range texts {
		b.until("the page shows "+text, `return document.body.innerText.includes(%s)`, text)
	}
}

// Click clicks the first button, link or summary whose words start with the label.
func (b *Browser) Click(label string) { b.t.Helper(); b.ClickIn("", label) }

// ClickIn is Click within the smallest card, form or row that also shows a text.
func (b *Browser) ClickIn(near, label string) {
	b.t.Helper()
	b.until("there is a "+label+" to click", `
		const near = %s, label = %s
		const target = [...document.querySelectorAll("button, a, summary")].find((e) => e.checkVisibility() && e.innerText.trim().startsWith(label) &&
			(!near || e.closest("article, tr, li, .card")?.innerText.includes(near)))
		addEventListener("beforeunload", () => { window.leaving = true })
		target?.click()
		return target`, near, label)
}

// Fill types into the control with a label, chooses its option, or ticks it if the text is "true".
func (b *Browser) Fill(label, text string) {
	b.t.Helper()
	b.until("there is a field "+label, `
		const label = %s, text = %s
		const field = [...document.querySelectorAll("input, textarea, select")].find((e) =>
			e.ariaLabel === label || [...e.labels ?? []].some((l) => l.textContent.trim() === label))
		if (!field) return false
		field.closest("details")?.setAttribute("open", "")
		if (field.type === "checkbox") field.checked = text === "true"
		else field.value = text
		for (const type of ["input", "change"]) field.dispatchEvent(new Event(type, { bubbles: true }))
		return true`, label, text)
}

// Press presses a key.
func (b *Browser) Press(key string) {
	b.t.Helper()
	testkit.OK(b.t, chromedp.Do(b.ctx, chromedp.KeyEvent(key)))
}

// Screenshot saves the whole page as NAME.png, if BRIDLE_TEST_SCREENSHOTS names a folder.
func (b *Browser) Screenshot(name string) {
	b.t.Helper()
	if folder := os.Getenv("BRIDLE_TEST_SCREENSHOTS"); folder != "" {
		image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		testkit.OK(b.t, err)
		testkit.OK(b.t, os.WriteFile(filepath.Join(folder, strings.ReplaceAll(name, " ", "-")+".png"), image, 0o600)) //nolint:gosec // the developer's own choice
	}
}

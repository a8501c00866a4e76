// Package browser drives Chromium for tests, by the words that a person sees.
package browser

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/page"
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
	testkit.OK(t, chromedp.Do(ctx, chromedp.Navigate(address)))
	return b
}

func find(t testing.TB) string {
	t.Helper()
	// The headless shell is Chromium without its own windows and menus, and takes half the CPU.
	for _, name := range []string{os.Getenv("BRIDLE_TEST_CHROMIUM"), "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"} {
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
	b.until("no form is being sent", "return window.leaving = true")
	testkit.OK(b.t, chromedp.Do(b.ctx, chromedp.Navigate(address)))
	b.until("the page has loaded", "return true") // on a busy machine Navigate can return before that
}

// Eval runs JavaScript that gives a text. While a page is being left it gives none.
func (b *Browser) Eval(script string) string {
	text, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string](script))
	return text
}

// OnEachPage runs JavaScript at the start of every page that is opened from now on.
func (b *Browser) OnEachPage(script string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: script})
	testkit.OK(b.t, err)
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
	script = fmt.Sprintf(`document.readyState === "complete" && !window.leaving && !document.querySelector("form.htmx-request") && (() => {`+script+`})() ? "yes" : ""`, quoted...)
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

// Click clicks the first button, link or summary whose words start with the label, and says yes if it asks.
func (b *Browser) Click(label string) { b.t.Helper(); b.ClickIn("", label) }

// ClickIn is Click within the smallest card, form or row that also shows a text.
func (b *Browser) ClickIn(near, label string) {
	b.t.Helper()
	b.until("there is a "+label+" to click", `
		const near = %s, label = %s
		const target = [...(document.querySelector(":modal") ?? document).querySelectorAll("button, a, summary")].find((e) => e.checkVisibility() && e.innerText.trim().startsWith(label) &&
			(!near || e.closest("article, tr, li, .card")?.innerText.includes(near)))
		addEventListener("beforeunload", () => { window.leaving = true })
		window.confirm = () => true
		target?.click()
		return target`, near, label)
}

// findField starts a script with the control that has the label in its first %s.
const findField = `
	const label = %s
	const field = [...document.querySelectorAll("input, textarea, select")].find((e) =>
		e.ariaLabel === label || [...e.labels ?? []].some((l) => l.textContent.trim() === label))
	if (!field) return false
	const changed = () => ["input", "change"].every((type) => field.dispatchEvent(new Event(type, { bubbles: true })))
`

// Fill types into the control with a label, chooses its option, or ticks it if the text is "true".
func (b *Browser) Fill(label, text string) {
	b.t.Helper()
	b.until("there is a field "+label, findField+`
		const text = %s
		field.closest("details")?.setAttribute("open", "")
		if (field.type === "checkbox" || field.type === "radio") field.checked = text === "true"
		else field.value = text
		return changed()`, label, text)
}

// Choose puts files, given as names and contents in turn, in the control with a label.
func (b *Browser) Choose(label string, files ...string) {
	b.t.Helper()
	script, texts := findField+"const chosen = new DataTransfer();", []string{label}
	for file := range slices.Chunk(files, 2) {
		script += "chosen.items.add(new File([Uint8Array.from(atob(%s), (c) => c.charCodeAt(0))], %s));"
		texts = append(texts, base64.StdEncoding.EncodeToString([]byte(file[1])), file[0])
	}
	b.until("there is a field "+label, script+"field.files = chosen.files; return changed()", texts...)
}

// Holds waits until the control with a label holds a text. A chosen file shows as C:\fakepath\NAME.
func (b *Browser) Holds(label, text string) {
	b.t.Helper()
	b.until(label+" holds "+text, findField+`return field.value === %s`, label, text)
}

// Press presses keys, one for each character.
func (b *Browser) Press(keys string) {
	b.t.Helper()
	testkit.OK(b.t, chromedp.Do(b.ctx, chromedp.KeyEvent(keys)))
}

// Reads takes as long as the quickest reader of a card. A card takes no key before that.
func (b *Browser) Reads() { time.Sleep(750 * time.Millisecond) }

// Focused returns the label or the words of what has the focus.
func (b *Browser) Focused() string {
	return b.Eval(`((e) => e === document.body ? "" : (e.ariaLabel ?? e.labels?.[0]?.innerText ?? e.innerText).trim())(document.activeElement)`)
}

// TabTo presses Tab until the focus is on something whose label starts with those words.
func (b *Browser) TabTo(label string) {
	b.t.Helper()
	b.until("the page has loaded", "return true")
	for range 100 {
		if strings.HasPrefix(strings.Join(strings.Fields(b.Focused()), " ")+" ", label+" ") {
			return
		}
		b.Press("\t")
	}
	b.t.Fatalf("Tab does not reach %s. The page shows:\n%s", label, b.Text())
}

// Screenshot saves the whole page as NAME.png, if BRIDLE_TEST_SCREENSHOTS names a folder.
func (b *Browser) Screenshot(name string) {
	b.t.Helper()
	b.scan(name)
	if folder := os.Getenv("BRIDLE_TEST_SCREENSHOTS"); folder != "" {
		image, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
		testkit.OK(b.t, err)
		testkit.OK(b.t, os.WriteFile(filepath.Join(folder, strings.ReplaceAll(name, " ", "-")+".png"), image, 0o600)) //nolint:gosec // the developer's own choice
	}
}

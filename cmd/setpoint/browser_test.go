package main

import (
	"context"
	"os/exec"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	"github.com/setpoint/setpoint/internal/testbed"
)

type step = chromedp.Action[chromedp.Void]

// browser is a real Chromium.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func openBrowser(t *testing.T) browser {
	t.Helper()
	chromium, missing := exec.LookPath("chromium")
	testbed.Need(t, missing)
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	t.Cleanup(cancel)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium), chromedp.NoSandbox)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return browser{t: t, ctx: ctx}
}

// helpers are what a condition can call.
const helpers = `
	const all = selector => [...document.querySelectorAll(selector)];
	const text = id => document.getElementById(id)?.textContent ?? '';
	const value = id => document.getElementById(id)?.value;
	const inSight = e => e.checkVisibility() && e.getBoundingClientRect().right <= innerWidth;
	const brightness = color => color.match(/\d+/g).slice(0, 3).reduce((sum, n) => sum + Number(n), 0) / 3;
	const background = () => brightness(getComputedStyle(document.body).backgroundColor);
	const idle = () => !document.body.classList.contains('busy');`

// after takes some steps, and waits for a condition.
func (b browser) after(what, condition string, steps ...step) {
	b.t.Helper()
	err := chromedp.Do(b.ctx, steps...)
	if err == nil {
		script := "(() => {" + helpers + " return Boolean(" + condition + ") })()"
		_, err = chromedp.Run(b.ctx, chromedp.Poll[bool](script, chromedp.WithPollingInterval(20*time.Millisecond)))
	}
	if err != nil {
		b.t.Fatalf("want that %s: %v", what, err)
	}
}

var (
	onADesk  = chromedp.EmulateViewport(1280, 800)
	onAPhone = chromedp.EmulateViewport(360, 740)
)

// inMedium is screen or print, for someone who prefers a light or a dark theme.
func inMedium(medium, theme string) step {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}
		_, err := chromedp.Call(ctx, emulation.SetEmulatedMedia,
			emulation.SetEmulatedMediaParams{Media: medium, Features: features})
		return err
	})
}

// script runs some JavaScript.
func script(source string) step {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("{"+source+"}; true"))
		return err
	})
}

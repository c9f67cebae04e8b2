//go:build integration

package integration

import (
	"fmt"
	"net/url"
	"slices"
	"testing"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

func TestBrowserWalksTheDashboard(t *testing.T) {
	t.Parallel()
	s := startSite(t)
	b := openBrowser(t, s.url)

	b.load(401, chromedp.Navigate(s.url+"/?state=healthy"))
	b.load(401, chromedp.SendKeys(chromedp.CSS("#token"), "guess\r"))
	b.shows("[role=alert]", "not the token")
	b.load(200, chromedp.SendKeys(chromedp.CSS("#token"), siteToken+"\r"))

	browseFleet(b)
	browseTable(b, s)
	browseQueue(b, s)
	browseOnAPhoneAtNight(b, s)

	b.click(".top form button")
	b.load(401, chromedp.Navigate(s.url+"/jobs"))
}

func browseFleet(b *browserTab) {
	names := func(want ...string) {
		b.t.Helper()
		if got := b.texts("#tables a.name"); !slices.Equal(got, want) {
			b.t.Errorf("the list has %q, want %q", got, want)
		}
	}
	b.shows("select[name=state] :checked", "ok") // Signing in returned to the address that was asked for.
	b.click(`.filters a[href="/"]`)
	all := b.texts("#tables a.name")
	if len(all) != 3 || all[2] != "sales.stores" || !slices.Contains(all, siteTable) {
		b.t.Errorf("the list has %q", all)
	}
	b.click(`.bars a[href="/?finding=stats-stale"]`)
	names(all[:2]...)
	b.load(200, chromedp.SendKeys(chromedp.CSS("[name=search]"), `"><IMG`+"\r"))
	b.shows(".empty", "No table matches")
	b.click(".empty a")
	b.load(200, chromedp.SendKeys(chromedp.CSS("[name=search]"), `=2+3.<IMG`+"\r"))
	names(siteTable)
	b.click("#tables a.name")
}

func browseTable(b *browserTab, s *site) {
	b.shows("title, h1", siteTable+" · statvet\n"+siteTable)
	b.shows("#scores", "completeness", "freshness", "representativeness", "consistency")
	b.shows("#sizes", "believed", "on disk", "in memory", "broadcast threshold, 10.0 MiB")
	b.shows("#coverage", "1 fresh", "1 stale")
	b.shows("#findings", "stats-stale", "<b>")

	_, err := chromedp.Call(b.ctx, browser.SetPermission, browser.SetPermissionParams{
		Permission: &browser.PermissionDescriptor{Name: "clipboard-read"}, Setting: "granted",
	})
	if err != nil {
		b.t.Fatal(err)
	}
	browserRun(b, chromedp.Click(chromedp.CSS("#statements [data-copy]")))
	siteAwait(b.t, "the copy button", func() bool { return b.texts("#statements [data-copy]")[0] != "Copy" })
	copied := browserRun(b, chromedp.Evaluate[string]("navigator.clipboard.readText()", chromedp.EvalAwaitPromise))
	if want := s.job(siteTable).Actions[0].SQL + ";"; copied != want {
		b.t.Errorf("copied %q, want %q", copied, want)
	}

	b.click(`form[action^="/audit"] button`)
	b.shows("[role=status], h1", "audited just now", siteTable)
}

func browseQueue(b *browserTab, s *site) {
	job := fmt.Sprint("#job-", s.job(siteTable).ID)
	b.click(`nav a[href="/jobs"]`)
	b.shows(job, siteTable, "awaiting-approval")
	b.click(job + ` [formaction*="/cancel"]`)
	b.shows(job+" .pill", "cancelled")
	b.click(job + ` [formaction*="/retry"]`)
	b.click(job + ` [formaction*="/approve"]`)
	// The page reloads itself until the job has ended.
	browserRun(b, chromedp.WaitVisible(chromedp.CSS(job+" .pill.healthy")))
	b.shows(job+" .change", "→ 100")

	b.click(job + " a.name")
	b.shows("#scores .tile:first-child b", "100")
	if rise := browserRun(b, chromedp.Evaluate[float64](`document.querySelector("#trend .trend").getBBox().height`)); rise < 10 {
		b.t.Errorf("the trend rises by %v", rise)
	}
	b.click(`nav a[href="/sources"]`)
	b.shows(".source", "prod", "webhook")
}

func browseOnAPhoneAtNight(b *browserTab, s *site) {
	const background = "getComputedStyle(document.body).backgroundColor"
	light := browserRun(b, chromedp.Evaluate[string](background))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}},
	})
	if err != nil || browserRun(b, chromedp.Evaluate[string](background)) == light {
		b.t.Errorf("the page stays %s in the dark: %v", light, err)
	}
	browserRun(b, chromedp.EmulateViewport(360, 740))
	for _, path := range []string{"/", "/table?table=" + url.QueryEscape(siteTable), "/table?table=sales.orders", "/jobs", "/sources"} {
		b.load(200, chromedp.Navigate(s.url+path))
		if width := browserRun(b, chromedp.Evaluate[int]("document.documentElement.scrollWidth")); width > 360 {
			b.t.Errorf("%s is %d pixels wide", path, width)
		}
	}
}

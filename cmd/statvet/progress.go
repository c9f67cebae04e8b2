package main

import (
	"fmt"
	"io"
	"time"

	"github.com/schollz/progressbar/v3"
)

// progress is a bar that appears at its first update and leaves no trace. Errors
// in drawing it are dropped: they must not fail an audit.
type progress struct {
	out io.Writer
	bar *progressbar.ProgressBar
}

func (p *progress) update(done, total int) {
	// The total grows as targets are listed, and a bar that was once full stays finished.
	if done >= total {
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(p.out),
			progressbar.OptionSetDescription("Auditing tables"),
			progressbar.OptionSetWidth(24),
			progressbar.OptionShowCount(),
			progressbar.OptionSetRenderBlankState(true),
			progressbar.OptionThrottle(100*time.Millisecond))
	}
	p.bar.ChangeMax(total)
	_ = p.bar.Set(done)
}

func (p *progress) clear() {
	if p.bar != nil {
		// The whole line, as the terminal may have echoed ^C after the bar.
		fmt.Fprint(p.out, "\r\x1b[K")
	}
}

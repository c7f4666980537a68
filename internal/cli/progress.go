package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/tracesim/tracesim/internal/simulate"
)

const (
	quietStart     = 500 * time.Millisecond // short runs show no bar
	redrawInterval = 100 * time.Millisecond
)

// progressBar shows the blocks that a launch has finished, on a terminal. Failing to draw it is no reason to stop a run.
type progressBar struct {
	terminal io.Writer // nil if there is none
	due      time.Time
	launch   int
	bar      *progressbar.ProgressBar
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func newProgressBar(w io.Writer) *progressBar {
	if !isTerminal(w) {
		return &progressBar{}
	}
	return &progressBar{terminal: w, due: time.Now().Add(quietStart)}
}

func (p *progressBar) update(at simulate.Progress) {
	if p.terminal == nil || time.Now().Before(p.due) {
		return
	}
	if p.due = time.Now().Add(redrawInterval); p.bar == nil || at.Launch != p.launch {
		p.clear()
		p.launch, p.bar = at.Launch, progressbar.NewOptions(at.TotalBlocks,
			progressbar.OptionSetWriter(p.terminal), progressbar.OptionSetWidth(20), progressbar.OptionClearOnFinish())
	}
	p.bar.Describe(fmt.Sprintf("launch %d, %.1f M instructions", at.Launch, float64(at.Instructions)/1e6))
	_ = p.bar.Set(at.Blocks)
}

func (p *progressBar) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}

package stats

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/ianlancetaylor/demangle"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/tracesim/tracesim/internal/machine"
)

const (
	hottestShown  = 6
	branchesShown = 3
	unitsShown    = 4
	leastShown    = 0.01 // as a share
	barWidth      = 24
)

// summary lays out one launch.
type summary struct {
	*Launch
	run *Run
	out *tabwriter.Writer
	en  *message.Printer
}

// WriteSummary describes the run for a terminal.
func (r *Run) WriteSummary(w io.Writer) error {
	var text bytes.Buffer
	var total machine.Cycle
	s := summary{run: r, out: tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0), en: message.NewPrinter(language.English)}
	for i := range r.Launches {
		s.Launch, total = &r.Launches[i], total+r.Launches[i].Cycles
		if i > 0 {
			s.line("")
		}
		s.overview()
		if !r.Functional {
			s.stalls()
		}
		s.hottest()
		s.divergence()
	}
	if len(r.Launches) > 1 && !r.Functional {
		s.line(s.en.Sprintf("\nAll %d launches: %.2f µs, %d cycles", len(r.Launches), r.microseconds(total), total))
	}
	for i, note := range r.Notes {
		if i == 0 {
			s.line("")
		}
		s.line("Note: " + printable(note))
	}
	if err := s.out.Flush(); err != nil {
		return err
	}
	_, err := text.WriteTo(w)
	return err
}

// line writes one row of cells. The writer behind it is a buffer, so it cannot fail.
func (s *summary) line(cells ...string) { _, _ = fmt.Fprintln(s.out, strings.Join(cells, "\t")) }

// printable keeps text from a listing from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func (s *summary) overview() {
	v, t, say := s.Visits(), s.Traffic, s.en.Sprintf
	s.line(fmt.Sprintf("%s on %s: grid %v, block %v\n", printable(demangle.Filter(s.Kernel, demangle.NoParams)), printable(s.run.GPU), s.Shape.Grid, s.Shape.Block))
	occupancy := say("%s possible, %d blocks on an SM, limited by %s", percent(s.TheoreticalOccupancy()), s.BlocksPerSM, s.OccupancyLimit)
	if s.run.Functional {
		s.line("  Time", "not simulated (--functional)")
		s.line("  Instructions", say("%d warp instructions", v.Executed))
		s.line("  Occupancy", occupancy)
	} else {
		s.line("  Time", say("%.2f µs, %d cycles, of which %d are launch overhead", s.run.microseconds(s.Cycles), s.Cycles, s.Overhead))
		s.line("  Instructions", say("%d warp instructions, IPC %.2f on an active SM", v.Executed, s.IPC()))
		s.line("  Occupancy", percent(s.AchievedOccupancy())+" achieved, "+occupancy)
	}
	s.line("  Resources", say("%d registers a thread, %d bytes of shared memory a block", s.Registers, s.SharedBytes+s.Shape.SharedBytes))
	s.line("  Lane use", percent(s.LaneUse())+" active, "+percent(ratio(v.PredicatedOn, v.Executed*machine.WarpSize))+" active and predicated on")
	if t.L1Sectors > 0 {
		s.line("  Loads", say("%d sectors; %s hit in L1, and of the rest %s in L2", t.L1Sectors, percent(ratio(t.L1Hits, t.L1Sectors)), percent(ratio(t.L2Hits, t.L2Sectors))))
	}
	if moved := t.DRAMRead + t.DRAMWritten; moved > 0 {
		s.line("  DRAM", say("%.2f MB read, %.2f MB written, %.0f GB/s", float64(t.DRAMRead)/1e6, float64(t.DRAMWritten)/1e6, float64(moved)/1e3/s.run.microseconds(s.Cycles)))
	}
	if t.SharedPasses > 0 {
		s.line("  Shared memory", say("%d passes, %s of them for bank conflicts", t.SharedPasses, percent(ratio(t.SharedConflicts, t.SharedPasses))))
	}
	if units := s.busiestUnits(); len(units) > 0 {
		s.line("  Busiest units", strings.Join(units, ", "))
	}
}

func (s *summary) busiestUnits() (units []string) {
	for _, i := range byWeight(len(s.Units), func(i int) float64 { return s.Utilization(s.Units[i]) }) {
		if share := s.Utilization(s.Units[i]); share >= leastShown && len(units) < unitsShown {
			units = append(units, s.Units[i].Name+" "+percent(share))
		}
	}
	return units
}

// byWeight returns the indices up to n whose weight is not zero, heaviest first.
func byWeight[W int64 | float64](n int, weight func(int) W) (order []int) {
	for i := range n {
		if weight(i) > 0 {
			order = append(order, i)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(weight(b), weight(a)) })
	return order
}

func (s *summary) stalls() {
	s.line("\nWhere the warps' cycles go")
	stalls := s.Stalls()
	for _, reason := range byWeight(len(stalls), func(i int) int64 { return stalls[i] }) {
		if share := ratio(stalls[reason], s.WarpCycles); share >= leastShown {
			bar := strings.Repeat("█", int(math.Ceil(share*barWidth)))
			s.line("  "+machine.Stall(reason).String(), fmt.Sprintf("%6s %s", percent(share), bar), machine.Stall(reason).Meaning())
		}
	}
}

func (s *summary) hottest() {
	title, total, weight := "Hottest instructions, by the cycles that warps wait to issue them", s.WarpCycles, (*Instruction).WarpCycles
	if s.run.Functional {
		title, total, weight = "Most executed instructions", s.Visits().Executed, func(in *Instruction) int64 { return in.Executed }
	}
	s.line("\n" + title)
	order := byWeight(len(s.Instructions), func(i int) int64 { return weight(&s.Instructions[i]) })
	for _, i := range order[:min(len(order), hottestShown)] {
		in := &s.Instructions[i]
		cells := []string{fmt.Sprintf("  %6s", percent(ratio(weight(in), total))), fmt.Sprintf("%04x", in.PC), printable(in.SASS)}
		if !s.run.Functional {
			cells = append(cells, machine.Stall(slices.Index(in.Stalls[:], slices.Max(in.Stalls[:]))).String())
		}
		if in.SourceLine != 0 {
			cells = append(cells, fmt.Sprintf("%s:%d", printable(path.Base(strings.ReplaceAll(in.SourceFile, `\`, "/"))), in.SourceLine))
		}
		s.line(cells...)
	}
}

func (s *summary) divergence() {
	branches, issued := s.branchRows(0), s.Visits().Executed
	order := byWeight(len(branches), func(i int) float64 { return branches[i].LostSlots })
	for n, i := range order[:min(len(order), branchesShown)] {
		b, joined := branches[i], "never joins"
		if share := b.LostSlots / float64(issued); share >= leastShown {
			if n == 0 {
				s.line("\nCostliest branches, by the share of issue slots that their splits leave empty")
			}
			if b.Joins > 0 {
				joined = fmt.Sprintf("joins at %04x", b.JoinPC)
			}
			s.line(fmt.Sprintf("  %6s", percent(share)), fmt.Sprintf("%04x", b.PC), printable(b.SASS), s.en.Sprintf("%d splits in %d runs", b.Splits, b.Executed), joined)
		}
	}
}

package benchmarks

import (
	"flag"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/tracesim/tracesim"
	"github.com/tracesim/tracesim/internal/simtest"
)

var full = flag.Bool("full", false, "also time the large kernels, which takes a minute or two")

func TestOutputsAndCountsMatchTheHardwareWithoutTiming(t *testing.T) {
	for _, c := range cases(t, "app", "divergence", "rate", "convergence", "isa", "triton") {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.check(t, tracesim.Options{Functional: true})
		})
	}
}

func TestOutputsAndCountsMatchTheHardwareWithEitherScoreboard(t *testing.T) {
	for _, c := range cases(t, "convergence", "isa") {
		for _, scoreboard := range []string{"control", "dependence"} {
			t.Run(c.name+"/"+scoreboard, func(t *testing.T) { c.check(t, tracesim.Options{Settings: []string{"sm.scoreboard=" + scoreboard}}) })
		}
	}
}

func TestCuobjdumpListingTimesLikeNvdisasms(t *testing.T) {
	for _, name := range []string{"saxpy_small", "nested_order", "call_with_syncwarp"} {
		path, family := "corpus/cases/"+name+".toml", "convergence"
		if name == "saxpy_small" {
			family = "apps"
		}
		want := run(t, path, tracesim.Options{}).Launches[0]
		got := run(t, path, tracesim.Options{SASS: "corpus/sass/" + family + ".cuobjdump.txt.gz"}).Launches[0]
		if got.Cycles != want.Cycles || got.ThreadInstructions != want.ThreadInstructions {
			t.Errorf("%s: %d cycles and %d lanes, want %d and %d", name, got.Cycles, got.ThreadInstructions, want.Cycles, want.ThreadInstructions)
		}
	}
}

func TestMissingJumpTableIsAskedForByName(t *testing.T) {
	_, err := tracesim.Run(t.Context(), "corpus/cases/jump_table.toml", tracesim.Options{SASS: "corpus/sass/convergence.cuobjdump.txt.gz"})
	simtest.WantError(t, err, "convergence.cuobjdump.txt.gz:", `[symbols."c[0x2]"]`)
}

func TestTablesAreTheSameForAnyNumberOfWorkersThoughAtomicsRace(t *testing.T) {
	var first []string
	for _, workers := range []int{1, 2, 7} {
		dir := filepath.Join(t.TempDir(), "out")
		must(t, run(t, "corpus/cases/hash_insert.toml", tracesim.Options{Workers: workers}).WriteFolder(t.Context(), dir, true))
		var files []string
		for _, name := range []string{"launches.parquet", "instructions.parquet", "stalls.parquet", "branches.parquet", "buffers/table.npy"} {
			files = append(files, string(read(t, filepath.Join(dir, name))))
		}
		if first == nil {
			first = files
		} else if !slices.Equal(files, first) {
			t.Errorf("%d workers wrote other files than one did", workers)
		}
	}
}

// errorsOf collects signed relative errors, and holds their mean and worst size to bounds just above today's.
type errorsOf struct {
	names []string
	sizes []float64
}

func (e *errorsOf) add(t *testing.T, name string, got, want float64) {
	t.Helper()
	t.Logf("%-24s %9.0f simulated %9.0f measured %+6.1f%%", name, got, want, 100*(got/want-1))
	e.names, e.sizes = append(e.names, name), append(e.sizes, math.Abs(got/want-1))
}

func (e *errorsOf) within(t *testing.T, meanBound, worstBound float64) {
	t.Helper()
	mean, worst := stat.Mean(e.sizes, nil), slices.Max(e.sizes)
	t.Logf("%d cases: mean error %.1f%%, worst %.1f%% (%s)", len(e.sizes), 100*mean, 100*worst, e.names[slices.Index(e.sizes, worst)])
	if mean > meanBound || worst > worstBound {
		t.Errorf("the bounds are %.1f%% and %.1f%%", 100*meanBound, 100*worstBound)
	}
}

func TestProbesReadTheHardwaresClockIntervals(t *testing.T) {
	var errors errorsOf
	for _, c := range cases(t, "probe") {
		got := slices.Max(simtest.Words(c.check(t, tracesim.Options{}).Buffer("cycles")))
		errors.add(t, c.name, float64(got), slices.Max(c.hardware.Outputs["cycles"].Values))
	}
	errors.within(t, 0.04, 0.25)
}

func TestCyclesAreCloseToTheHardwares(t *testing.T) {
	if !*full {
		t.Skip("needs -full")
	}
	var errors errorsOf
	var overlaps []float64
	for _, c := range cases(t, "app", "divergence", "rate") {
		got := c.check(t, tracesim.Options{}).Launches[0]
		errors.add(t, c.name, float64(got.Cycles), c.hardware.Cycles)
		overlaps = append(overlaps, overlap(got.Stalls, c.hardware.Stalls))
	}
	errors.within(t, 0.07, 0.45)
	mean := stat.Mean(overlaps, nil)
	if t.Logf("stall reasons in common: %.1f%%", 100*mean); mean < 0.83 {
		t.Error("that is too few")
	}
}

// overlap returns the share that two distributions have in common.
func overlap(got map[string]int64, want map[string]float64) (common float64) {
	var gotTotal, wantTotal float64
	for reason, cycles := range want {
		gotTotal, wantTotal = gotTotal+float64(got[reason]), wantTotal+cycles
	}
	for reason, cycles := range want {
		common += min(float64(got[reason])/gotTotal, cycles/wantTotal)
	}
	return common
}

package pipeline

import "github.com/tracesim/tracesim/internal/machine"

// history is what a scheduler may know of an SM's warps.
type history struct {
	started [machine.MaxWarps]cycle
	issued  [machine.MaxWarps]cycle
}

// scheduler is an issue policy. It picks one of two or more eligible warps of a sub-core; last is the one that issued last there.
type scheduler func(eligible machine.WarpSet, last int, h *history) int

var schedulers = map[string]scheduler{"gtlr": greedyThenLeastRecent, "gty": greedyThenYoungest, "gto": greedyThenOldest, "lrr": looseRoundRobin}

func greedyThenLeastRecent(eligible machine.WarpSet, last int, h *history) int {
	return greedyThenLeast(eligible, last, &h.issued, 1)
}

func greedyThenOldest(eligible machine.WarpSet, last int, h *history) int {
	return greedyThenLeast(eligible, last, &h.started, 1)
}

func greedyThenYoungest(eligible machine.WarpSet, last int, h *history) int {
	return greedyThenLeast(eligible, last, &h.started, -1)
}

// greedyThenLeast stays with the last warp, and otherwise takes the one with the least sign × time.
func greedyThenLeast(eligible machine.WarpSet, last int, times *[machine.MaxWarps]cycle, sign cycle) int {
	if eligible.Has(last) {
		return last
	}
	least := machine.Never
	for warp := range eligible.All() {
		least = min(least, sign*times[warp]*machine.MaxWarps+cycle(warp)) // one number, so that finding the least takes no branch
	}
	return int(least & (machine.MaxWarps - 1))
}

func looseRoundRobin(eligible machine.WarpSet, last int, _ *history) int {
	if later := eligible &^ (2<<last - 1); later != 0 {
		return later.First()
	}
	return eligible.First()
}

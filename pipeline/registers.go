package pipeline

import (
	"slices"

	"github.com/tracesim/tracesim/internal/sass"
)

const (
	maxBanks  = 4
	maxStreak = 3 // how far back the reuse cache is followed
)

type bankReads [maxBanks]uint8

func isSource(u sass.Use) bool { return !u.Written && u.Reg < sass.RZ }

// sourceRegisters counts the general registers that an instruction reads.
func sourceRegisters(uses []sass.Use) (n int) {
	for _, use := range uses {
		if isSource(use) {
			n += use.Count
		}
	}
	return n
}

// resultRegisters counts the general registers that an instruction writes.
func resultRegisters(uses []sass.Use) (n int) {
	for _, use := range uses {
		if use.Written && use.Reg < sass.RZ {
			n += use.Count
		}
	}
	return n
}

// countReads counts the distinct registers that each bank must deliver to the last of a run of instructions.
// The reuse cache has an entry for each bank and operand slot, which any read there empties unless it has the reuse flag.
func countReads(run [][]sass.Use, banks int) (reads bankReads) {
	type entry struct{ bank, slot int }
	cached := map[entry]sass.Reg{}
	for _, uses := range run {
		reads = bankReads{}
		for i, use := range uses {
			if !isSource(use) {
				continue
			}
			repeated := slices.ContainsFunc(uses[:i], func(u sass.Use) bool { return isSource(u) && u.Reg == use.Reg })
			for r := use.Reg; r < use.Reg+sass.Reg(min(use.Count, 2)); r++ {
				at := entry{int(r) % banks, use.Slot}
				if held, full := cached[at]; !repeated && (!full || held != r) {
					reads[at.bank]++
				}
				if delete(cached, at); use.Reuse {
					cached[at] = r
				}
			}
		}
	}
	return reads
}

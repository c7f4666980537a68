// Package convergence decides which lanes of a warp run next, and which warps of a block a barrier holds.
// It works on masks and program counters alone, and never sees a register.
package convergence

import (
	"github.com/tracesim/tracesim/internal/machine"
)

// Path is the group of lanes that is running. Between control instructions its owner advances PC by itself.
type Path struct {
	PC     int              // an index into the kernel's code
	Active machine.LaneMask // empty if no lane can run
	Live   machine.LaneMask // the lanes that have not exited
	Repeat machine.LaneMask // active lanes that issue the instruction at PC once more
}

// Kind is what a control instruction does.
type Kind uint8

// The kinds, with the instructions that have them.
const (
	Branch        Kind = iota // BRA and a direct CALL
	Jump                      // BRX: a target for each lane
	Transfer                  // CALL and RET through a register
	Exit                      // EXIT
	Enrol                     // BSSY
	Join                      // BSYNC
	Leave                     // BREAK
	Save                      // BMOV from a barrier
	SaveAndClear              // BMOV.CLEAR
	Restore                   // BMOV to a barrier
	WarpSync                  // WARPSYNC
	Exclusive                 // WARPSYNC.EXCLUSIVE
	Collective                // WARPSYNC.COLLECTIVE
	EndCollective             // ENDCOLLECTIVE
	Yield                     // YIELD and NANOSLEEP
	BlockBarrier              // BAR
)

// Op is one execution of a control instruction.
type Op struct {
	Kind    Kind
	Lanes   machine.LaneMask // the active lanes whose guard and condition hold
	Target  int
	Barrier int
	Mask    machine.LaneMask          // what Restore writes, and what Save has read
	PerLane *[machine.WarpSize]uint32 // targets for Jump and Transfer; masks for the forms of WARPSYNC

	Arrived bool // set by BlockBarrier when the warp as a whole has arrived
}

// Wait is a group of lanes that cannot go on.
type Wait struct {
	PC         int
	Lanes, For machine.LaneMask
}

// Model is the divergence state of one warp.
type Model interface {
	// Start forgets everything, and puts the lanes at the first instruction.
	Start(p *Path, lanes machine.LaneMask)

	// Apply executes the control instruction at p.PC, and leaves in p the lanes that run next.
	Apply(p *Path, op *Op)

	// Waits lists the lanes that are blocked.
	Waits(p *Path) []Wait

	// AppendState appends bytes that are equal only for states that behave alike.
	AppendState(state []byte) []byte
}

// takenFirst says which side of a divergent branch runs first: the smaller, or on a tie the fall-through.
func takenFirst(taken, fallen machine.LaneMask) bool { return taken.Count() < fallen.Count() }

// sharing returns the lanes of among whose value is the given one.
func sharing[T comparable](values *[machine.WarpSize]T, value T, among machine.LaneMask) (same machine.LaneMask) {
	for lane := range among.All() {
		if values[lane] == value {
			same |= 1 << lane
		}
	}
	return same
}

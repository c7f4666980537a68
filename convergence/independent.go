package convergence

import (
	"encoding/binary"

	"github.com/tracesim/tracesim/internal/machine"
)

// Barriers is the number of convergence barriers, B0 to B15.
const Barriers = 16

// independent is independent thread scheduling, from Volta on. Its rules are fitted to an H100; docs/divergence.md lists them.
type independent struct {
	members [Barriers]machine.LaneMask
	waiting [Barriers]machine.LaneMask // blocked at a BSYNC

	syncing, collecting, atBarrier machine.LaneMask // blocked at a WARPSYNC, a collective one, and a BAR
	blocked                        machine.LaneMask // all of the above
	yielded                        machine.LaneMask
	gathered                       machine.LaneMask // running a collective region

	deferred machine.LaneMask // the other side of the latest split, which runs next
	again    machine.LaneMask // parked at an instruction that they have issued before

	pc     [machine.WarpSize]int32            // of the lanes that are not active
	awaits [machine.WarpSize]machine.LaneMask // the mask of the WARPSYNC that a lane waits at
	resume [machine.WarpSize]int32            // where a lane goes after its collective region
}

// Independent returns the model of GPUs from Volta on.
func Independent() Model { return new(independent) }

func (t *independent) Start(p *Path, lanes machine.LaneMask) {
	t.members, t.waiting = [Barriers]machine.LaneMask{}, [Barriers]machine.LaneMask{}
	t.syncing, t.collecting, t.atBarrier, t.blocked, t.yielded, t.gathered, t.deferred, t.again = 0, 0, 0, 0, 0, 0, 0, 0
	*p = Path{Active: lanes, Live: lanes}
}

func (t *independent) Apply(p *Path, op *Op) {
	p.Repeat = 0
	if op.Lanes == 0 {
		p.PC++
		return
	}
	switch op.Kind {
	case Branch:
		t.branch(p, op.Lanes, op.Target)
	case Jump, Transfer:
		t.jump(p, op)
	case Exit:
		p.Live &^= op.Lanes
		t.yielded &^= op.Lanes
		t.stop(p, op.Lanes)
	case Join:
		t.join(p, op.Lanes, op.Barrier)
	case WarpSync, Exclusive, Collective:
		t.warpSync(p, op)
	case EndCollective:
		t.endCollective(p)
	case Yield:
		t.yield(p)
	case BlockBarrier:
		t.blockBarrier(p, op)
	default:
		t.editBarrier(op)
		p.PC++
	}
}

func (t *independent) editBarrier(op *Op) {
	switch members := &t.members[op.Barrier]; op.Kind {
	case Enrol:
		*members |= op.Lanes
	case Leave:
		*members &^= op.Lanes
	case Save:
		op.Mask = *members
	case SaveAndClear:
		op.Mask, *members = *members, 0
	case Restore:
		*members = op.Mask
	default:
	}
}

func (t *independent) branch(p *Path, taken machine.LaneMask, target int) {
	switch fallen := p.Active &^ taken; {
	case fallen == 0:
		p.PC = target
	case takenFirst(taken, fallen):
		t.postpone(fallen, p.PC+1)
		p.PC, p.Active = target, taken
	default:
		t.postpone(taken, target)
		p.PC, p.Active = p.PC+1, fallen
	}
}

// jump serves one target. The other lanes issue the instruction again later.
func (t *independent) jump(p *Path, op *Op) {
	target := op.PerLane[op.Lanes.First()]
	if op.Kind == Jump {
		for lane := range op.Lanes.All() {
			target = min(target, op.PerLane[lane])
		}
	}
	going := sharing(op.PerLane, target, op.Lanes)
	if rest := p.Active &^ going; rest != 0 {
		t.postpone(rest, p.PC)
		t.again |= rest
	}
	p.PC, p.Active = int(target), going
}

func (t *independent) join(p *Path, lanes machine.LaneMask, barrier int) {
	arriving := lanes & t.members[barrier]
	if arriving != p.Active || !t.met(p, barrier, arriving) {
		t.block(p, arriving, &t.waiting[barrier])
		return
	}
	// Under recursion, lanes of an outer call wait here too. They are not members until BMOV restores their barrier.
	t.release(p, t.waiting[barrier]&t.members[barrier], &t.waiting[barrier])
	t.members[barrier], t.yielded = 0, 0
}

// met reports whether a barrier waits for no lane but the given ones. It does not wait for lanes that have yielded.
func (t *independent) met(p *Path, barrier int, arriving machine.LaneMask) bool {
	return t.members[barrier]&p.Live&^(arriving|t.waiting[barrier]|t.yielded) == 0
}

func (t *independent) warpSync(p *Path, op *Op) {
	if p.Active == p.Live && op.Lanes == p.Active && op.Kind == WarpSync {
		p.PC++
		return
	}
	lanes, queue, present := op.Lanes, &t.syncing, sharing(&t.pc, int32(p.PC), t.syncing)
	if op.Kind == Collective {
		queue, present = &t.collecting, t.collecting
	}
	if op.Kind != WarpSync {
		// These run the lanes of one mask at a time.
		lanes = sharing(op.PerLane, op.PerLane[lanes.First()], lanes)
		if rest := p.Active &^ lanes; rest != 0 {
			t.postpone(rest, p.PC)
			t.again, p.Active = t.again|rest, lanes
		}
	}
	var wanted machine.LaneMask
	for lane := range lanes.All() {
		t.awaits[lane], t.resume[lane] = machine.LaneMask(op.PerLane[lane]), int32(op.Target)
		wanted |= t.awaits[lane]
	}
	if wanted&p.Live&^(lanes|present) != 0 {
		t.block(p, lanes, queue)
		return
	}
	if op.Kind == Collective {
		t.park(present&wanted, p.PC) // the region runs once, in the copy of the last to arrive
		t.gathered = lanes | present&wanted
	}
	t.release(p, present&wanted, queue)
}

// endCollective sends each lane back to the copy of the region that it came from.
func (t *independent) endCollective(p *Path) {
	p.PC++
	others := p.Active & t.gathered &^ sharing(&t.resume, int32(p.PC), t.gathered)
	for lane := range others.All() {
		t.pc[lane] = t.resume[lane]
	}
	if t.gathered, p.Active = 0, p.Active&^others; p.Active == 0 {
		t.choose(p, 0)
	}
}

func (t *independent) yield(p *Path) {
	if p.PC++; p.Active != p.Live {
		t.yielded |= p.Active
		t.park(p.Active, p.PC)
		t.choose(p, p.Active)
	}
}

func (t *independent) blockBarrier(p *Path, op *Op) {
	if op.Arrived = p.Live&^(op.Lanes|t.atBarrier) == 0; op.Arrived {
		t.release(p, t.atBarrier, &t.atBarrier)
	} else {
		t.block(p, op.Lanes, &t.atBarrier)
	}
}

func (t *independent) Waits(p *Path) (waits []Wait) {
	for rest := t.blocked; rest != 0; {
		first := rest.First()
		lanes := sharing(&t.pc, t.pc[first], rest)
		wanted := p.Live
		if (t.syncing | t.collecting).Has(first) {
			wanted &= t.awaits[first]
		}
		for barrier, waiting := range t.waiting {
			if waiting.Has(first) {
				wanted &= t.members[barrier]
			}
		}
		waits, rest = append(waits, Wait{int(t.pc[first]), lanes, wanted &^ lanes}), rest&^lanes
	}
	return waits
}

func (t *independent) AppendState(state []byte) []byte {
	for _, m := range [...]machine.LaneMask{t.blocked, t.yielded, t.deferred} {
		state = binary.LittleEndian.AppendUint32(state, uint32(m))
	}
	for _, m := range t.members {
		state = binary.LittleEndian.AppendUint32(state, uint32(m))
	}
	for _, pc := range t.pc {
		state = binary.LittleEndian.AppendUint32(state, uint32(pc))
	}
	return state
}

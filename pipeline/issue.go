package pipeline

import (
	"github.com/tracesim/tracesim/internal/machine"
	"github.com/tracesim/tracesim/internal/sass"
	"github.com/tracesim/tracesim/scoreboard"
	"github.com/tracesim/tracesim/traces"
)

// issue executes a warp's next instruction, sends it to its unit, and plans the one after it.
func (s *sm) issue(core *subCore, w *warp, now cycle) {
	index, op, counts := w.next, &s.ops[w.next], &s.worker.counts[w.next]
	bit := machine.WarpSet(1) << (w.number % machine.MaxWarps)
	core.ready &^= bit
	core.wants[op.unit] &^= bit

	e := s.source.Step(w.number, now)
	if e.Flags&traces.Faulted != 0 {
		s.fail(e.Fault, now)
		return
	}
	if w.watched {
		s.logIssue(w, e, now)
	}
	w.bookIssue(&counts.stalls, op.unit, now)
	counts.visits.Count(e.Fresh, e.Enabled)
	s.use.Issued++

	w.delayed, w.frozen = now+op.Delay, core.dispatch.closedFor
	if core.streak++; core.last != w.number || core.lastOp != index-1 {
		core.streak = 0
	}
	if op.unit.queued() {
		s.enqueue(core, w, op, e, now)
	} else {
		s.startPipe(core, w, op, now)
	}
	core.last, core.lastOp, s.history.issued[w.number%machine.MaxWarps] = w.number, index, now

	fetchFrom := now
	if e.Flags != 0 || e.Next != index+1 || op.class >= sass.Join {
		if fetchFrom = s.steer(w, op, e, now); w.exited {
			return
		}
	}
	if w.next = e.Next; s.config.Ideal.Divergence && !s.compact(w, e, now) {
		return
	}
	if next := &s.ops[w.next]; next.codeLine != w.codeLine || fetchFrom > now {
		w.fetched = s.fetch.instruction(w, next, fetchFrom, fetchFrom > now)
	}
	s.plan(w)
}

var (
	oneCycle = cycle(1).Ticks()
	maxOwed  = 8 * oneCycle // any more results are written before arithmetic comes again
)

// startPipe times an instruction of fixed latency.
func (s *sm) startPipe(core *subCore, w *warp, op *op, now cycle) {
	if op.class == sass.Warpgroup {
		s.startProduct(core, w, op, now)
		return
	}
	core.occupy(op.unit, now+1, now+op.busy)
	if op.shadow > 0 {
		for u := unitALU; u <= unitIMAD; u++ {
			core.occupy(u, now+1, now+op.shadow)
		}
	}
	frozen := op.freeze + core.readOperands(op.reads[min(core.streak, maxStreak)], now, s.config.SM.ReadWindow)
	if now < core.tensor.Free() && op.unit < unitUniform {
		frozen += op.busy // a warpgroup product has the registers in every other cycle
	}
	if core.owed += op.owes; core.owed >= oneCycle && (op.unit == unitFP32 || op.owes > 0) {
		frozen, core.owed = frozen+1, core.owed-oneCycle
	}
	if frozen > 0 {
		if core.freeze(now, frozen); op.Delay == 1 {
			w.frozen = core.dispatch.closedFor
		}
	}
	if op.Holds {
		w.board.Issue(w.next, scoreboard.Fixed, now+op.busy, now+op.latency)
	}
}

// startProduct times a warpgroup's matrix product. The warp goes on, and waits for its groups of products later.
func (s *sm) startProduct(core *subCore, w *warp, op *op, now cycle) {
	start := max(core.tensor.Reserve(now, op.interval), s.l1.Stream(now, op.lsu)-op.busy)
	core.occupy(op.unit, now+1, start-8*op.busy) // a few more may wait behind the one that runs
	if done := start + op.busy + op.latency; op.closesGroup {
		w.products = [...]cycle{done, w.products[0], w.products[1], w.products[2]}
	}
}

// enqueue times an instruction that waits in a queue for its unit.
func (s *sm) enqueue(core *subCore, w *warp, op *op, e *traces.Event, now cycle) {
	core.readOperands(op.reads[0], now, 0)
	core.owed = min(core.owed+op.owes, maxOwed)
	if op.unit == unitLG {
		s.accessGlobal(core, w, op, e, now)
		return
	}
	var leaves, done cycle
	if op.space == sass.SharedAccess {
		leaves, done = s.accessShared(w, op, e, now, core.sendOperands(op, now))
	} else {
		leaves, done = s.serve(core, op, e, now)
	}
	core.queue(op.unit).push(leaves)
	core.throttle(op.unit, now+1, s.end)
	if op.Holds {
		w.board.Issue(w.next, scoreboard.Short, leaves+op.transfer+s.config.L1.ReadLatency, done)
	}
	w.served = done
}

// serve reserves the units of a queued instruction that is no memory access.
func (s *sm) serve(core *subCore, op *op, e *traces.Event, now cycle) (leaves, done cycle) {
	values := 1
	if (op.class == sass.Match || op.class == sass.LoadConstant) && e.Enabled != 0 {
		values = e.Cost
	}
	if op.unit == unitSpecial {
		leaves = core.special.Reserve(now, op.interval)
	} else {
		leaves = core.sendOperands(op, now)
	}
	if op.adu > 0 {
		leaves = max(leaves, s.adu.Reserve(now, op.adu*machine.Ticks(values)))
	}
	start := leaves
	if op.lsu > 0 {
		times := s.l1.Occupy(now, leaves, core.number, op.lsu)
		leaves, start = times.Leaves, times.Start
	}
	if op.constant.near != 0 {
		if arrives := s.constant(op.constant, start); arrives > start {
			start = arrives
			s.adu.Pause(arrives, 0) // a miss holds up all behind it
		}
	}
	return leaves, start + op.transfer + op.latency + op.perValue*cycle(values-1)
}

// bookBehind books cycles after a jump to the instruction behind it, as the profiler does: the warp's PC has not moved yet.
func (s *sm) bookBehind(w *warp, op *op, until cycle, reason machine.Stall) {
	if op.fallsThrough && until > w.booked && w.next+2 < len(s.ops) {
		s.worker.counts[w.next+1].stalls[reason] += int64(until - w.booked)
		w.booked = until
	}
}

// steer deals with all that keeps a warp from simply going on, and returns when its next instruction can be fetched.
func (s *sm) steer(w *warp, op *op, e *traces.Event, now cycle) (fetchFrom cycle) {
	fetchFrom = now
	switch branch := &s.config.Branch; {
	case e.Flags&traces.Exited != 0:
		w.exited = true
		w.hold(now+s.config.Launch.Exit, machine.Drain)
	case op.class == sass.Sleep && e.Enabled != 0:
		w.hold(now+op.latency+cycle(e.Cost*s.config.ClockMHz/1000), machine.Sleeping)
	case e.Flags&traces.Switched != 0 && (e.Next != w.next+1 || op.class == sass.Join):
		w.hold(now+branch.Switch+branch.Search*cycle(min(e.Cost, machine.WarpSize)), machine.BranchResolving)
		s.bookBehind(w, op, w.delayed, machine.Wait)
		s.bookBehind(w, op, w.held, machine.BranchResolving)
		fetchFrom = w.held + branch.Refetch
	case e.Next != w.next+1:
		w.hold(now+branch.Taken, machine.BranchResolving)
		s.bookBehind(w, op, w.delayed, machine.Wait)
		fetchFrom = w.held + branch.Refetch
	case op.class == sass.WarpgroupWait:
		w.hold(w.products[min(op.groupsAllowed, len(w.products)-1)], machine.Barrier)
		if w.held > w.booked {
			s.worker.counts[w.next].stalls[machine.Barrier] += int64(w.held - w.booked)
			w.booked = w.held
		}
	case op.class == sass.Join:
		w.hold(now+op.latency, machine.BranchResolving)
	case op.class == sass.Fence && !op.unit.queued():
		w.hold(now+op.latency, machine.Membar)
	}
	if e.Flags&traces.Waits != 0 {
		w.atBarrier, w.grace = true, now+s.config.Branch.BarrierDelay
	}
	if e.Flags&traces.Releases != 0 {
		s.release(w.slot, e.Released, max(w.served, now+1))
	}
	if w.exited && w.accesses == 0 {
		s.retire(w)
	}
	return fetchFrom
}

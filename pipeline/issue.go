package pipeline

import (
	"github.com/tracesim/tracesim/internal/machine"
	"github.com/tracesim/tracesim/internal/sass"
	"github.com/tracesim/tracesim/scoreboard"
	"github.com/tracesim/tracesim/traces"
)

// issue executes a warp's next instruction, sends it to its unit, and plans the one after it.
func (s *sm) issue(core *subCore, w *warp, now cycle) {
	index, op, counts := w.next, &s.ops[w.next], &s.part.counts[w.next]
	bit := machine.WarpSet(1) << (w.number % machine.MaxWarps)
	core.ready &^= bit
	core.wants[op.unit] &^= bit
	w.bookIssue(&counts.stalls, op.unit, now)

	e := s.source.Step(w.number, now)
	if e.Flags&traces.Faulted != 0 {
		if now < s.part.faultAt {
			s.part.fault, s.part.faultAt = e.Fault, now
		}
		return
	}
	counts.visits.Count(e.Fresh, e.Enabled)
	s.use.Issued++

	w.delayed = now + op.Delay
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
	w.next = e.Next
	if next := &s.ops[w.next]; next.codeLine != w.codeLine || fetchFrom > now {
		w.fetched = s.fetch.instruction(w, next, fetchFrom)
	}
	s.plan(w)
}

// startPipe times an instruction of fixed latency.
func (s *sm) startPipe(core *subCore, w *warp, op *op, now cycle) {
	if op.class == sass.Warpgroup {
		s.startProduct(core, w, op, now)
		return
	}
	core.occupy(op.unit, now+1, now+op.busy)
	reads := op.reads
	if core.last == w.number && core.lastOp == w.next-1 {
		reads = op.readsReused
	}
	core.readOperands(reads, now, s.config.SM.ReadWindow)
	if op.Holds {
		w.board.Issue(w.next, scoreboard.Fixed, now+op.busy, now+op.latency)
	}
}

// startProduct times a warpgroup's matrix product. The warp goes on, and waits for its groups of products later.
func (s *sm) startProduct(core *subCore, w *warp, op *op, now cycle) {
	start := core.tensor.Reserve(now, op.interval)
	core.occupy(op.unit, now+1, start) // one more may wait behind the one that runs
	if done := start + op.busy + op.latency; op.closesGroup {
		w.products = [...]cycle{done, w.products[0], w.products[1], w.products[2]}
	}
}

// enqueue times an instruction that waits in a queue for its unit.
func (s *sm) enqueue(core *subCore, w *warp, op *op, e *traces.Event, now cycle) {
	if op.unit == unitLG {
		s.accessGlobal(core, w, op, e, now)
		return
	}
	var start, done cycle
	if op.space == sass.SharedAccess {
		start, done = s.accessShared(w, op, e, now)
	} else {
		start, done = s.serve(core, op, e, now)
	}
	core.queue(op.unit).push(start)
	core.throttle(op.unit, now+1, s.end)
	if op.Holds {
		w.board.Issue(w.next, scoreboard.Short, start+s.config.L1.ReadLatency, done)
	}
	w.served = done
}

// serve reserves the units of a queued instruction that is no memory access.
func (s *sm) serve(core *subCore, op *op, e *traces.Event, now cycle) (start, done cycle) {
	values := 1
	if (op.class == sass.Match || op.class == sass.LoadConstant) && e.Enabled != 0 {
		values = e.Cost
	}
	start = now
	if op.interval > 0 {
		start = core.special.Reserve(start, op.interval)
	}
	if op.adu > 0 {
		start = s.adu.Reserve(start, op.adu*machine.Ticks(values))
	}
	if op.lsu > 0 {
		start = s.l1.Occupy(start, op.lsu)
	}
	done = start
	if op.constantLine >= 0 {
		done = s.fetch.constant(op.constantLine, start)
	}
	return start, done + op.latency + op.perValue*cycle(values-1)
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
		w.hold(now+branch.Switch, machine.BranchResolving)
		fetchFrom = w.held + branch.Refetch
	case e.Next != w.next+1:
		w.hold(now+branch.Taken, machine.BranchResolving)
		fetchFrom = w.held + branch.Refetch
	case op.class == sass.WarpgroupWait:
		w.hold(w.products[min(op.groupsAllowed, len(w.products)-1)], machine.GMMA)
	case op.class == sass.Join:
		w.hold(now+op.latency, machine.BranchResolving)
	case op.class == sass.Fence && !op.unit.queued():
		w.hold(now+op.latency, machine.Membar)
	}
	w.atBarrier = e.Flags&traces.Waits != 0
	if e.Flags&traces.Releases != 0 {
		s.release(w.slot, e.Released, max(w.served, now+1))
	}
	if w.exited && w.accesses == 0 {
		s.retire(w)
	}
	return fetchFrom
}

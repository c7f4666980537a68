package pipeline

import (
	"github.com/tracesim/tracesim/internal/machine"
	"github.com/tracesim/tracesim/internal/sass"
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
		s.startPipe(core, w, op, e, now)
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

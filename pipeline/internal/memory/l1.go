package memory

import (
	"math/bits"

	"github.com/tracesim/tracesim/internal/gpu"
	"github.com/tracesim/tracesim/internal/lanes"
	"github.com/tracesim/tracesim/internal/machine"
	"github.com/tracesim/tracesim/traces"
)

type cycle = machine.Cycle

// Kind is what an access does.
type Kind uint8

// The kinds of access.
const (
	Load Kind = iota
	Store
	Atomic
	Marker // touches nothing, and completes after the warp's earlier loads
	Fence  // touches nothing, and completes after all that the SM has sent to L2
)

// Op is the part of a memory instruction that is the same each time it runs.
type Op struct {
	Kind     Kind
	Size     int
	Returns  bool  // a warp can wait for its completion
	Bypass   bool  // a load that must not hit in L1
	Copies   bool  // to shared memory
	Rows     bool  // each lane names a row of a matrix, and rows never pair up
	Transfer cycle // how long its operands take to get here
	Merges   bool  // a shared atomic that serves all lanes on one word at once
}

// Ticket names an access to its issuer.
type Ticket struct {
	Instruction int32
	Warp        uint8
	SubCore     uint8
	Place       uint8 // in the sub-core's queue
}

// Client learns the times of accesses as they become known, which is often ahead of those times.
type Client interface {
	// Accepted says when the access leaves its queue.
	Accepted(t Ticket, at cycle)
	// Completed says when its result is there. For an access that returns nothing, it follows Accepted at once.
	Completed(t Ticket, at cycle)
}

// L1 is one SM's load-store unit, shared memory and data cache.
type L1 struct {
	Traffic machine.Traffic

	config            *gpu.L1
	fill, flit, reply machine.Ticks
	ideal             gpu.Ideal
	client            Client
	outbox            *outbox
	accesses          []machine.Accesses // by instruction
	gpc, side         uint8              // the SM's, and the L2 partition that it is attached to
	localLines        uint64             // where its warps' stacks start
	cache             cache
	data              datapath
	port, replies     machine.Server // to and from L2
	start, end        cycle          // of the window
	credit, latest    cycle          // when the latest credit came back, and when the latest request is answered

	queue   []queued // accesses that have not been accepted yet, from head on
	head    int
	touches []touch

	// Requests to L2 are numbered from 1. Those from answered on were sent in this window.
	sent, answered int64
	answers        []cycle // a ring, by number
	posted         []posting

	waiting  []waiting // accesses that need those answers
	needs    []int64
	behind   machine.WarpSet         // warps with such an access
	returned [machine.MaxWarps]cycle // a warp's results come back in order
	stores   combiner
	scratch  lanes.Vec
}

type queued struct {
	op       *Op
	ticket   Ticket
	issued   cycle
	operands cycle // when they are on their way
	from, to int32 // in touches
	partial  bool  // it writes less than whole words
	settles  bool  // it cannot complete within the window
}

type waiting struct {
	ticket    Ticket
	done      cycle
	afterFill cycle // what its passes add once the data is there
	fence     bool
	from, to  int32 // in needs
}

// Each warp's stack has room for the largest that a launch may ask for, above all buffers.
const (
	firstLocalLine = machine.Regions << machine.RegionBits / machine.LineBytes
	stackLines     = 1 << 18
)

// NewL1 returns an SM's empty L1, of which sharedKiB are set aside for shared memory.
func NewL1(c *gpu.Config, sm, sharedKiB int, l2 *L2, client Client) *L1 {
	l1, gpc := &c.L1, sm*c.SM.GPCs/c.SM.Count
	return &L1{
		config: l1, ideal: c.Ideal, client: client, outbox: l2.newOutbox(), gpc: uint8(gpc), side: uint8(gpc % c.L2.Partitions),
		data: newDatapath(l1), reply: machine.TicksOf(l1.ReplyInterval),
		fill: machine.TicksOf(l1.FillInterval), flit: machine.TicksOf(l1.FlitInterval),
		localLines: firstLocalLine + uint64(sm)*machine.MaxWarps*stackLines,
		cache:      newCache((l1.KiB-sharedKiB)<<10, l2.l1Sets),
		sent:       1, answered: 1, answers: make([]cycle, 1<<bits.Len(uint(l1.Requests+4*machine.WarpSize))),
	}
}

// Occupy takes the data path for an instruction that moves no memory, such as a shuffle.
func (l *L1) Occupy(now, operands cycle, subCore uint8, passes int) Times {
	return l.data.take(now, operands, subCore, work{front: passes, banks: passes, own: passes})
}

// Stream takes the banks for passes that belong to no queued instruction, and returns when the first begins.
func (l *L1) Stream(now cycle, passes int) cycle {
	return l.data.banks.Reserve(now, l.data.pass*machine.Ticks(passes))
}

// Shared times the shared-memory lanes of an access. With no lanes it still takes a pass.
func (l *L1) Shared(now, operands cycle, op *Op, t Ticket, m machine.LaneMask, at *traces.Access, pattern *Pattern) (times Times, done machine.Cycle) {
	passes, least := 1, 1
	if m != 0 {
		if passes, least = pattern.count(op, m, at, &l.scratch); l.ideal.BankConflicts {
			passes = least
		}
		l.Traffic.SharedPasses += int64(passes)
		l.Traffic.SharedConflicts += int64(passes - least)
		l.accesses[t.Instruction].SharedPasses += int64(passes)
		l.accesses[t.Instruction].SharedConflicts += int64(passes - least)
	}
	times = l.data.take(now, operands, t.SubCore, work{front: passes, banks: passes, own: passes, carriesData: op.Kind != Load})
	done = times.Start + op.Transfer + l.config.SharedLatency + l.config.PassLatency*cycle(passes-1)
	if !op.Rows {
		done += cycle(least - 1)
	}
	return times, done
}

// Submit queues the global and local lanes of an access; at is nil if it has none. The client may be called before Submit returns.
func (l *L1) Submit(now, operands cycle, op *Op, t Ticket, at *traces.Access, deferred bool) {
	q := queued{op: op, ticket: t, issued: now, operands: operands, from: int32(len(l.touches)), settles: deferred}
	if at != nil {
		if m := at.Lanes[machine.Global]; m != 0 {
			l.touches = coalesceGlobal(l.touches, m, at, op.Size)
		}
		if m := at.Lanes[machine.Local]; m != 0 {
			l.touches = coalesceLocal(l.touches, m, at, op.Size, l.localLines+uint64(t.Warp)*stackLines)
		}
		if l.ideal.Coalescing {
			l.touches = l.touches[:int(q.from)+pack(l.touches[q.from:])]
		}
		q.partial = op.Size < 4 && !at.Contiguous && !l.ideal.Coalescing
		countSectors(&l.accesses[t.Instruction], l.touches[q.from:], (at.Lanes[machine.Global]|at.Lanes[machine.Local]).Count()*op.Size)
	}
	q.to = int32(len(l.touches))
	if l.head == len(l.queue) && l.accept(&q) {
		l.touches = l.touches[:q.from]
	} else {
		l.queue = append(l.queue, q)
	}
}

// Busy reports whether the L1 has work for the next window.
func (l *L1) Busy() bool { return l.head < len(l.queue) || len(l.posted) > 0 || len(l.waiting) > 0 }

// Used returns how long the data path and the busier direction of the port to L2 have been busy.
func (l *L1) Used() (data, port machine.Ticks) {
	return l.data.banks.Used(), max(l.port.Used(), l.replies.Used())
}

// Drained returns when the last request is answered.
func (l *L1) Drained() machine.Cycle { return l.latest }

// Begin starts a window: it reads L2's answers, and goes on with the accesses that were waiting for them.
// What its instructions ask for is counted in accesses.
func (l *L1) Begin(start, end cycle, accesses []machine.Accesses) {
	l.start, l.end, l.accesses = start, end, accesses
	l.outbox.turn()
	for _, p := range l.posted {
		done, hits := l.outbox.answer(p)
		l.accesses[p.instruction].L2Hits += int64(hits)
		*l.answer(l.answered), l.latest = done, max(l.latest, done)
		l.answered++
	}
	for _, w := range l.waiting {
		for _, number := range l.needs[w.from:w.to] {
			w.done = max(w.done, *l.answer(number)+w.afterFill)
		}
		if w.fence {
			w.done = max(w.done, l.latest+l.config.FenceLatency)
		}
		l.complete(w.ticket, max(w.done, start))
	}
	l.posted, l.waiting, l.needs, l.behind = l.posted[:0], l.waiting[:0], l.needs[:0], 0
	for l.head < len(l.queue) && l.accept(&l.queue[l.head]) {
		l.head++
	}
	l.compact()
}

// compact drops the accepted accesses from the queue.
func (l *L1) compact() {
	l.queue, l.head = l.queue[:copy(l.queue, l.queue[l.head:])], 0
	dropped := int32(len(l.touches))
	if len(l.queue) > 0 {
		dropped = l.queue[0].from
	}
	l.touches = l.touches[:copy(l.touches, l.touches[dropped:])]
	for i := range l.queue {
		l.queue[i].from -= dropped
		l.queue[i].to -= dropped
	}
}

func (l *L1) answer(number int64) *cycle { return &l.answers[number&int64(len(l.answers)-1)] }

func (l *L1) complete(t Ticket, done cycle) {
	returned := &l.returned[t.Warp%machine.MaxWarps]
	*returned = max(*returned, done)
	l.client.Completed(t, *returned)
}

// portBacklog is how far the port to L2 may fall behind before it holds up the accesses that follow.
const portBacklog = 32

// accept takes an access through the tag stage, unless that cannot happen within this window.
func (l *L1) accept(q *queued) bool {
	if oldest := l.sent - int64(l.config.Requests); oldest >= l.answered {
		return false
	} else if oldest > 0 {
		l.credit = max(l.credit, *l.answer(oldest))
	}
	ready := max(q.issued, l.start, l.credit, l.port.Free()-portBacklog)
	if ready >= l.end {
		return false
	}
	touches := l.touches[q.from:q.to]
	if len(touches) > 1 && q.op.Kind != Atomic {
		for i := range touches {
			l.cache.expect(touches[i].line)
		}
	}
	groups, passes := tagPasses(touches, l.config.LinesPerPass)
	quarters := min(q.op.Size/4, 4*len(touches)) // wide accesses go by half or quarter warps
	need := work{front: max(groups, quarters, 1), banks: max(passes, quarters, 1), own: 1, global: true, carriesData: q.op.Kind != Load}
	if q.op.Copies && q.op.Bypass {
		need.banks = 0 // the fill goes straight to shared memory
	}
	if need.banks > groups {
		need.own = need.banks
	}
	times := l.data.take(ready, q.operands, q.ticket.SubCore, need)
	start := times.Front
	w := waiting{ticket: q.ticket, fence: q.op.Kind == Fence, from: int32(len(l.needs)), afterFill: l.config.PassLatency * cycle(need.own-1)}
	w.done = times.Start + q.op.Transfer + l.config.HitLatency + cycle(max(groups-1, 0)) + w.afterFill
	for i := range touches {
		switch q.op.Kind {
		case Load:
			w.done = max(w.done, l.load(q, &touches[i], ready, start)+w.afterFill)
		case Atomic:
			l.atomic(q, &touches[i], ready, start)
		default:
			l.store(q, &touches[i], ready, start)
		}
	}
	w.to = int32(len(l.needs))
	if w.fence {
		w.done = max(start, l.latest) + l.config.FenceLatency
	}
	l.client.Accepted(q.ticket, times.Leaves)
	switch {
	case !q.op.Returns:
		l.client.Completed(q.ticket, times.Leaves)
	case w.to > w.from || q.settles || l.behind.Has(int(q.ticket.Warp)) || w.fence && len(l.posted) > 0:
		l.waiting, l.behind = append(l.waiting, w), l.behind|1<<q.ticket.Warp
	default:
		l.complete(q.ticket, w.done)
	}
	return true
}

// load looks up one line. It returns when the data is there, or notes the request that will tell.
func (l *L1) load(q *queued, t *touch, ready, start cycle) cycle {
	wanted, number := sectorsOf(t.words), l.sent
	missing := wanted
	if l.ideal.L1 && !q.op.Bypass {
		missing, number = 0, 0
	} else if !q.op.Bypass {
		entry, _ := l.cache.touch(t.line)
		if missing &^= entry.valid(); missing != 0 {
			entry.add(missing, 0)
			entry.fill = l.sent
		}
		number = entry.fill
	}
	l.Traffic.L1Sectors += int64(wanted.count())
	l.Traffic.L1Hits += int64(wanted.count() - missing.count())
	l.accesses[q.ticket.Instruction].L1Hits += int64(wanted.count() - missing.count())
	if missing != 0 {
		filled := missing
		if q.op.Copies {
			filled = allSectors // each line takes a pass over shared memory
		}
		l.data.banks.Reserve(ready, l.fill*machine.Ticks(filled.count()))
		l.send(q, request{line: t.line, kind: Load, sectors: missing}, 1, ready, start)
	}
	switch {
	case number >= l.answered:
		l.needs = append(l.needs, number)
	case number > max(l.answered-int64(len(l.answers)), 0):
		return *l.answer(number)
	}
	return 0
}

// atomic sends one line of an atomic to L2.
func (l *L1) atomic(q *queued, t *touch, ready, start cycle) {
	r := request{line: t.line, kind: Atomic, sectors: sectorsOf(t.words)}
	n := r.sectors.count()
	l.Traffic.StoredSectors += int64(n)
	if r.cost = uint8(n + int(t.repeats)); q.op.Returns {
		l.needs = append(l.needs, l.sent)
	}
	l.send(q, r, n+2*int(t.repeats)+min(n-1, 1), ready, start)
}

// store sends one line through to L2, and leaves the sectors that it fills in L1.
func (l *L1) store(q *queued, t *touch, ready, start cycle) {
	r := request{line: t.line, kind: Store, sectors: sectorsOf(t.words), words: t.words}
	l.Traffic.StoredSectors += int64(r.sectors.count())
	whole, masked := wholeSectorsOf(t.words), false
	if q.partial {
		whole = 0
	}
	if masked = whole != r.sectors; t.line >= firstLocalLine {
		whole, r.words = r.sectors, wordsOf(r.sectors) // lanes load only what they have stored
	}
	entry, _ := l.cache.touch(t.line)
	entry.add(whole, 0)

	waiting := l.stores.find(t.line, start)
	flits := (r.sectors &^ waiting.sectors).count()
	if masked && waiting.sectors == 0 {
		flits++ // the byte mask
	}
	r.cost = uint8(flits)
	waiting.sectors |= r.sectors
	waiting.leaves = l.send(q, r, flits, ready, start) + l.config.CombineLatency
}

// send posts a request, and returns when it leaves. One that leaves after the window's end is served as if it left at that end, and answered so much later.
func (l *L1) send(q *queued, r request, flits int, ready, start cycle) cycle {
	leaves := max(l.port.Reserve(ready, l.flit*machine.Ticks(flits)), start)
	if r.kind == Load {
		// A read waits here for its turn on the way back, which keeps the arrivals at that resource in order too.
		leaves = max(leaves, l.replies.Reserve(ready, l.reply*machine.Ticks(r.sectors.count())))
	}
	r.time, r.gpc, r.side = min(leaves, l.end-1), l.gpc, l.side
	l.posted = append(l.posted, l.outbox.post(r, q.ticket.Instruction, leaves-r.time))
	l.sent++
	return leaves
}

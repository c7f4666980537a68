package pipeline

import (
	"cmp"

	"github.com/tracesim/tracesim/internal/machine"
	"github.com/tracesim/tracesim/pipeline/internal/memory"
	"github.com/tracesim/tracesim/pipeline/internal/series"
	"github.com/tracesim/tracesim/traces"
)

// engine runs one launch, window by window.
type engine struct {
	Launch
	device     *Device
	program    *program
	sms        []*sm
	partitions []*partition
	dispatcher dispatcher
	crew       *crew
	log        []machine.Issue
	start, end cycle // of the window
}

// partition is a run of neighbouring SMs that one goroutine steps, with all that they write as they run.
type partition struct {
	sms      []*sm
	outbox   *memory.Outbox
	wheel    wheel
	counts   []counts           // by instruction
	accesses []machine.Accesses // likewise
	series   *series.Series
	patterns []memory.Pattern // by shared-memory instruction

	issued   int64
	log      []machine.Issue
	finished []vacancy
	next     cycle // the earliest that anything happens in it
	fault    error
	faultAt  cycle
}

type counts struct {
	visits machine.Visits
	stalls [machine.NumStalls]int64
}

func newEngine(d *Device, launch Launch) *engine {
	used := min(d.config.SM.Count, launch.Shape.Grid.Size())
	workers := max(min(launch.Workers, used), 1)
	e := &engine{Launch: launch, device: d, program: decode(launch.Kernel, d.config), crew: newCrew(workers), start: d.now}
	d.l2.Start(workers, d.now, d.window)
	for i := range workers {
		p := &partition{
			outbox: d.l2.NewOutbox(), faultAt: machine.Never,
			series: series.New(d.now, d.window), accesses: make([]machine.Accesses, len(e.program.ops)),
			counts: make([]counts, len(e.program.ops)), patterns: make([]memory.Pattern, e.program.patterns),
		}
		for id := i * used / workers; id < (i+1)*used/workers; id++ {
			p.sms = append(p.sms, newSM(id, e, p))
		}
		e.partitions, e.sms = append(e.partitions, p), append(e.sms, p.sms...)
	}
	e.dispatcher = newDispatcher(d.config, launch.Shape, e.sms)
	return e
}

// worthSharing is the work in a window, in instructions or requests, below which waking other goroutines costs more than it saves.
const worthSharing = 256

func (e *engine) run() error {
	e.dispatcher.firstWave(e.start, e.Occupancy.Blocks)
	step := func(i int) { e.partitions[i].step(e.start, e.end) }
	serve := func(i int) {
		e.device.l2.Serve(i, e.start, e.end)
		e.Source.Commit(i, len(e.partitions))
	}
	var progress traces.Progress
	for lately := int64(0); e.start < machine.Never; {
		e.end = e.start + e.device.window
		e.crew.each(step, lately >= worthSharing)
		if err := cmp.Or(e.fault(), e.flushLog()); err != nil {
			return err
		}
		issued, requests, next := int64(0), 0, machine.Never
		for _, p := range e.partitions {
			issued, requests, next = issued+p.issued, requests+p.outbox.Len(), min(next, p.next)
			e.dispatcher.vacancies, p.finished = append(e.dispatcher.vacancies, p.finished...), p.finished[:0]
		}
		e.crew.each(serve, requests >= worthSharing)
		if err := e.Source.Settle(); err != nil {
			return err
		}
		lately = issued - progress.Instructions + int64(requests)
		progress = traces.Progress{Blocks: progress.Blocks + len(e.dispatcher.vacancies), Instructions: issued}
		if err := e.Monitor(progress); err != nil {
			return err
		}
		if e.dispatcher.refill() {
			next = e.end
		}
		// Windows keep to one grid, so that each lies within an interval of the series.
		if e.start = max(e.end, next); e.start < machine.Never {
			e.start -= (e.start - e.end) % e.device.window
		}
	}
	return nil
}

func (p *partition) step(start, end cycle) {
	p.outbox.Turn()
	before := p.issued
	p.next, p.issued = machine.Never, 0
	for _, s := range p.sms {
		if s.next < end {
			s.run(start, end)
		}
		p.next, p.issued = min(p.next, s.next), p.issued+s.use.Issued
	}
	p.series.At(start).Issued += p.issued - before
}

func (e *engine) fault() error {
	first := e.partitions[0]
	for _, p := range e.partitions {
		if p.faultAt < first.faultAt {
			first = p
		}
	}
	return first.fault
}

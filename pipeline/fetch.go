package pipeline

import (
	"github.com/tracesim/tracesim/internal/gpu"
	"github.com/tracesim/tracesim/internal/machine"
)

// fetchUnit is an SM's instruction and constant caches. Lines of code are replaced in the order they came, and constants never.
type fetchUnit struct {
	config    *gpu.Config
	lines     []codeLine
	fills     int64
	capacity  int64
	interval  machine.Ticks
	port      machine.Server
	constants []cycle // when each line arrives; zero until it is asked for
}

type codeLine struct {
	arrives cycle
	fill    int64 // the number of the fill that brought it; zero if none has
}

func newFetchUnit(c *gpu.Config, p *program) fetchUnit {
	return fetchUnit{
		config: c, lines: make([]codeLine, p.codeLines), constants: make([]cycle, p.constantLines),
		capacity: int64(c.ICache.KiB << 10 / codeLineBytes), interval: machine.TicksOf(c.ICache.LineInterval),
	}
}

// instruction returns when a warp has an instruction that it asks for now, and prefetches the lines after it.
func (f *fetchUnit) instruction(w *warp, op *op, now cycle) cycle {
	first, last := int(op.codeLine), min(int(op.codeLine)+f.config.ICache.Prefetch, len(f.lines)-1)
	if w.codeLine = op.codeLine; !f.holds(first) || !f.holds(last) {
		for i := first; i <= last; i++ {
			f.request(i, now)
		}
	}
	return max(now, f.lines[first].arrives)
}

func (f *fetchUnit) holds(line int) bool { return f.lines[line].fill > max(f.fills-f.capacity, 0) }

func (f *fetchUnit) request(i int, now cycle) {
	if f.holds(i) {
		return
	}
	latency := f.config.ICache.MissLatency
	if f.lines[i].fill == 0 {
		latency = f.config.ICache.ColdLatency
	}
	f.fills++
	f.lines[i] = codeLine{f.port.Reserve(now, f.interval) + latency, f.fills}
}

// constant returns when a line of constants that is needed now is there.
func (f *fetchUnit) constant(line int32, now cycle) cycle {
	if f.constants[line] == 0 {
		f.constants[line] = now + f.config.Constant.MissLatency
	}
	return max(now, f.constants[line])
}

package memory

import (
	"github.com/tracesim/tracesim/internal/gpu"
	"github.com/tracesim/tracesim/internal/machine"
)

// datapath is the stage that shared memory, L1 and shuffles all pass through, with the queue in front of it.
// Like L2, each of its resources sees an instruction when it is ready, and the longest wait counts.
type datapath struct {
	banks           machine.Server
	subCores        [machine.MaxSubCores]machine.Server
	pass, ownPass   machine.Ticks
	loads, stores   int
	starts          [maxQueue]cycle // a ring of when the latest instructions reach the banks
	instructionsRun int
}

const maxQueue = 256

func newDatapath(c *gpu.L1) datapath {
	return datapath{
		pass: machine.TicksOf(c.PassInterval), ownPass: machine.TicksOf(c.SubCoreInterval),
		loads: c.LoadQueue, stores: c.StoreQueue,
	}
}

// Times is the way of an instruction through the data path.
type Times struct {
	Leaves cycle // its sub-core's queue
	Start  cycle // of its first pass
}

// take books an instruction's passes, and those of them that also take its sub-core's narrower path.
// Its operands are on their way from a cycle on, and one that carries data has less room to wait in.
func (d *datapath) take(ready, operands cycle, subCore uint8, passes, ownPasses int, carriesData bool) Times {
	room := d.loads
	if carriesData {
		room = d.stores
	}
	t := Times{Leaves: max(ready, operands, d.starts[uint8(d.instructionsRun-room)])}
	t.Start = max(t.Leaves,
		d.banks.Reserve(ready, d.pass*machine.Ticks(passes)),
		d.subCores[subCore%machine.MaxSubCores].Reserve(ready, d.ownPass*machine.Ticks(ownPasses)))
	d.starts[uint8(d.instructionsRun)] = t.Start
	d.instructionsRun++
	return t
}

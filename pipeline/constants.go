package pipeline

import (
	"github.com/tracesim/tracesim/internal/gpu"
	"github.com/tracesim/tracesim/internal/sass"
)

// constantLine is where an instruction's constant lies. Both are numbers from constantNumbers, and zero means none.
type constantLine struct {
	near int32 // its line in one of an SM's two caches: LDC does not share the one that operands use
	far  int32 // the larger line that must first come from memory; a launch brings its parameters with it
}

type constantPlace struct {
	far, loaded bool
	bank, line  int
}

// constantNumbers numbers the lines that a kernel names, from 1.
type constantNumbers map[constantPlace]int32

func (n constantNumbers) of(place constantPlace) int32 {
	if n[place] == 0 {
		n[place] = int32(len(n) + 1)
	}
	return n[place]
}

func (n constantNumbers) lineOf(in *sass.Instruction, c *gpu.Config) (line constantLine) {
	for _, o := range in.Operands {
		if o.Kind != sass.Constant {
			continue
		}
		line.near = n.of(constantPlace{loaded: in.Info().Class == sass.LoadConstant, bank: o.Index, line: int(o.Value) / c.Constant.LineBytes})
		if o.Index != 0 {
			line.far = n.of(constantPlace{far: true, bank: o.Index, line: int(o.Value) / c.Constant.ColdBytes})
		}
	}
	return line
}

// constant returns when a line of constants that is needed now is there. Lines are never replaced.
func (s *sm) constant(line constantLine, now cycle) cycle {
	arrives := s.constants
	if arrives[line.near] == 0 {
		if line.far != 0 && arrives[line.far] == 0 {
			arrives[line.far] = now + s.config.Constant.ColdLatency
		}
		arrives[line.near] = max(now, arrives[line.far]) + s.config.Constant.MissLatency
	}
	return max(now, arrives[line.near])
}

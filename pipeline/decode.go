package pipeline

import (
	"slices"

	"github.com/tracesim/tracesim/internal/gpu"
	"github.com/tracesim/tracesim/internal/machine"
	"github.com/tracesim/tracesim/internal/sass"
	"github.com/tracesim/tracesim/pipeline/internal/memory"
	"github.com/tracesim/tracesim/scoreboard"
)

// program is a kernel with all that timing needs to know of it worked out once.
type program struct {
	ops           []op
	newBoard      func() scoreboard.Board
	codeLines     int
	constantLines int
	patterns      int
}

// op is the timing of one static instruction.
type op struct {
	scoreboard.Rule
	class sass.Class
	unit  unit

	reads, readsReused bankReads // without and with the operands that the previous instruction left in the reuse cache
	codeLine           int32
	constantLine       int32 // of a constant operand, or -1
	pattern            int32

	busy               cycle // a pipe's interval, in whole cycles
	latency, perValue  cycle
	interval, adu, lsu machine.Ticks

	closesGroup   bool // of warpgroup products
	groupsAllowed int  // those that a wait leaves running

	access memory.Op
	space  sass.Access
}

const maxBanks = 4

type bankReads [maxBanks]uint8

const codeLineBytes = 128

func decode(k *sass.Kernel, c *gpu.Config) *program {
	plan := scoreboard.Dependences
	delay := c.SM.GuardDelay
	if k.Encoded && c.SM.Scoreboard == "control" {
		plan, delay = scoreboard.ControlCodes, c.SM.DrainStall
	}
	board := plan(k, delay)
	// One more op stands for running past the end, which the source reports.
	p := &program{ops: make([]op, len(k.Code)+1), newBoard: board.NewBoard}
	constants, previous := map[constantLine]int32{}, []sass.Use(nil)
	for i := range k.Code {
		in, o := &k.Code[i], &p.ops[i]
		o.setClass(in, c)
		o.Rule, o.constantLine = board.Rules[i], constantLineOf(in, c, constants)
		if i > 0 && in.PC/codeLineBytes != k.Code[i-1].PC/codeLineBytes {
			p.codeLines++
		}
		o.codeLine = int32(p.codeLines)
		if o.space == sass.SharedAccess || o.space == sass.GenericAccess {
			o.pattern = int32(p.patterns)
			p.patterns++
		}
		uses := in.Uses()
		if !o.unit.queued() {
			o.reads, o.readsReused = countReads(uses, nil, c.SM.RegisterBanks), countReads(uses, previous, c.SM.RegisterBanks)
		}
		previous = uses
	}
	p.ops[len(k.Code)] = op{class: sass.Idle, codeLine: int32(p.codeLines), constantLine: -1}
	p.codeLines, p.constantLines = p.codeLines+1, len(constants)
	return p
}

func (o *op) setClass(in *sass.Instruction, c *gpu.Config) {
	info := in.Info()
	o.class, o.space = info.Class, info.Space
	switch {
	case o.class == sass.Fence && !in.Has("CTA"):
		o.unit, o.access = unitLG, memory.Op{Kind: memory.Fence, Returns: true}
		return
	case o.class.IsMemory():
		o.setAccess(in)
		return
	}
	row := c.Class[o.class.String()]
	if o.class == sass.Tensor || o.class == sass.Warpgroup {
		// The preset gives m16n8k16 on halves; other shapes and types take time in proportion to their bits.
		m, n, k := in.MatrixShape()
		factor, _ := in.MatrixBits()
		row.Interval *= float64(m*n*k*factor) / (16 * 8 * 16 * 16)
	}
	for _, operand := range in.Operands {
		if o.closesGroup = operand.Name == "GSB0"; o.class == sass.WarpgroupWait {
			o.groupsAllowed = int(uint8(operand.Value))
		}
	}
	o.unit, o.latency, o.perValue = unit(slices.Index(unitNames[:], row.Unit)), row.Latency, row.PerValue
	o.interval, o.adu, o.lsu = machine.TicksOf(row.Interval), machine.TicksOf(row.ADU), machine.TicksOf(row.LSU)
	o.busy = o.interval.Cycles()
}

func (o *op) setAccess(in *sass.Instruction) {
	o.access = memory.Op{
		Kind:    map[sass.Class]memory.Kind{sass.Store: memory.Store, sass.Atomic: memory.Atomic, sass.CopyGroup: memory.Marker}[o.class],
		Size:    in.AccessBytes(),
		Returns: o.class != sass.Store && (o.class != sass.Atomic || in.Outputs() > 0),
		Bypass:  in.Has("BYPASS", "CG", "CV") || in.Has("STRONG", "MMIO") && in.Has("GPU", "SYS"),
		Merges:  in.Has("POPC"),
	}
	if in.Opcode == "LDSM" || in.Opcode == "STSM" {
		o.access.Size, o.access.Kind = 16, memory.Store // each lane names a row, and rows never pair up
	}
	if o.unit = unitLG; o.space == sass.SharedAccess {
		o.unit = unitMIO
	}
}

// constantLine is a line of one of the two constant caches: LDC does not share the one that operands use.
type constantLine struct {
	loaded     bool
	bank, line int
}

func constantLineOf(in *sass.Instruction, c *gpu.Config, numbers map[constantLine]int32) int32 {
	for _, o := range in.Operands {
		if o.Kind == sass.Constant {
			line := constantLine{in.Info().Class == sass.LoadConstant, o.Index, int(o.Value) / c.Constant.LineBytes}
			if _, seen := numbers[line]; !seen {
				numbers[line] = int32(len(numbers))
			}
			return numbers[line]
		}
	}
	return -1
}

// countReads counts the distinct registers that each bank must deliver. The previous instruction's reuse flags spare some.
func countReads(uses, previous []sass.Use, banks int) (reads bankReads) {
	for i, use := range uses {
		cached := slices.ContainsFunc(previous, func(u sass.Use) bool { return u.Reuse && u.Reg == use.Reg && u.Slot == use.Slot })
		repeated := slices.ContainsFunc(uses[:i], func(u sass.Use) bool { return !u.Written && u.Reg == use.Reg })
		if use.Written || use.Reg >= sass.RZ || cached || repeated {
			continue
		}
		for r := range min(use.Count, 2) {
			reads[(int(use.Reg)+r)%banks]++
		}
	}
	return reads
}

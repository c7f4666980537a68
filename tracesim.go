// Package tracesim simulates NVIDIA GPU kernels from their SASS, with no GPU.
//
// This package is the Go API. The packages below it are the parts of the simulator; docs/architecture.md describes them.
package tracesim

import (
	"context"
	"io"
	"strings"

	"github.com/tracesim/tracesim/frontend/launch"
	"github.com/tracesim/tracesim/internal/machine"
	"github.com/tracesim/tracesim/internal/simulate"
	"github.com/tracesim/tracesim/stats"
)

// Options are the choices that a launch file leaves open. The zero value gives the defaults of `tracesim run`.
type Options struct {
	SASS       string   // a listing to use instead of the launch file's
	GPU        string   // a preset's name or a file
	Settings   []string // changes to the GPU, such as "sm.count=66"
	Workers    int      // goroutines; the results do not depend on it
	Functional bool     // execute without timing
}

// Result is the outcome of a run.
type Result struct {
	Launches []Launch
	Printed  string   // what the kernels wrote with printf
	Notes    []string // what was inferred or assumed

	run *stats.Run
}

// Launch is the outcome of one kernel launch. Without timing, Cycles and IPC are zero and Stalls is empty.
type Launch struct {
	Kernel             string
	Cycles             int64
	WarpInstructions   int64
	ThreadInstructions int64
	IPC                float64          // warp instructions per cycle of an active SM
	LaneUse            float64          // the share of lanes that were active, from 0 to 1
	Stalls             map[string]int64 // warp-cycles by Nsight Compute's stall reason
	Instructions       []Instruction
}

// Instruction is the outcome for one instruction of a kernel.
type Instruction struct {
	PC         int
	SASS       string
	Executed   int64
	Threads    int64 // active lanes, summed
	WarpCycles int64 // spent waiting to issue it, and issuing it
}

// Run simulates all launches of a launch file, in order.
func Run(ctx context.Context, launchFile string, options Options) (*Result, error) {
	file, err := launch.Load(launchFile)
	if err != nil {
		return nil, err
	}
	var printed strings.Builder
	run, err := simulate.Run(ctx, file, simulate.Options{
		Listing: options.SASS, GPU: options.GPU, Settings: options.Settings, Workers: options.Workers, Functional: options.Functional,
		Printed: func(text string) { printed.WriteString(text) },
	})
	if err != nil {
		return nil, err
	}
	result := &Result{Printed: printed.String(), Notes: run.Notes, run: run}
	for i := range run.Launches {
		result.Launches = append(result.Launches, launchOf(&run.Launches[i]))
	}
	return result, nil
}

func launchOf(l *stats.Launch) Launch {
	visits := l.Visits()
	out := Launch{
		Kernel: l.Kernel, Cycles: int64(l.Cycles), WarpInstructions: visits.Executed, ThreadInstructions: visits.Threads,
		IPC: l.IPC(), LaneUse: l.LaneUse(), Stalls: map[string]int64{},
	}
	for reason, cycles := range l.Stalls() {
		if cycles != 0 {
			out.Stalls[machine.Stall(reason).String()] = cycles
		}
	}
	for _, in := range l.Instructions {
		out.Instructions = append(out.Instructions, Instruction{int(in.PC), in.SASS, in.Executed, in.Threads, in.WarpCycles()})
	}
	return out
}

// IsKernelFault reports whether an error from Run is the kernel's own, such as a deadlock or a bad address, and not the input's.
func IsKernelFault(err error) bool { return simulate.IsKernelFault(err) }

// Buffer returns a buffer's bytes after the last launch, or nil if there is no such buffer.
func (r *Result) Buffer(name string) []byte {
	for _, b := range r.run.Buffers {
		if b.Name == name {
			return b.Bytes
		}
	}
	return nil
}

// WriteSummary writes what `tracesim run` prints.
func (r *Result) WriteSummary(w io.Writer) error { return r.run.WriteSummary(w) }

// WriteFolder writes what `tracesim run --out` writes, and with buffers also what --dump-buffers adds.
func (r *Result) WriteFolder(ctx context.Context, dir string, buffers bool) error {
	return r.run.WriteFolder(ctx, dir, buffers)
}

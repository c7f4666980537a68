// Package simulate wires the parts together: it takes a launch file through the front end, the emulator and the
// pipeline to its results. The command line and the Go API are both thin layers over it.
package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/tracesim/tracesim/frontend/launch"
	"github.com/tracesim/tracesim/internal/gpu"
	"github.com/tracesim/tracesim/pipeline"
	"github.com/tracesim/tracesim/stats"
	"github.com/tracesim/tracesim/traces"
	"github.com/tracesim/tracesim/traces/emulate"
)

// Options are the choices that a launch file leaves open. The zero value of each is its default.
type Options struct {
	Listing    string   // replaces the file's
	GPU        string   // a preset or a file
	Settings   []string // KEY=VALUE
	Workers    int
	Functional bool
	Limits     Limits

	// Printed is given what each launch wrote with printf, also if it faulted.
	Printed func(text string)

	// Progress is called often, from one goroutine.
	Progress func(Progress)
}

// Limits keep a mistake from taking the whole machine or the whole day.
type Limits struct {
	ListingMiB, BufferMiB int64
	Instructions          int64 // warp instructions in one launch
}

// DefaultLimits lie well above ordinary use.
var DefaultLimits = Limits{ListingMiB: 2 << 10, BufferMiB: 16 << 10, Instructions: 10e9}

// Progress is how far a run has come.
type Progress struct {
	traces.Progress
	Kernel      string
	Launch      int
	TotalBlocks int
}

// ErrInstructionLimit is wrapped by the error for a launch that runs past Limits.Instructions.
var ErrInstructionLimit = errors.New("instruction limit")

// IsKernelFault reports whether an error is the kernel's fault, and not the input's or the caller's.
func IsKernelFault(err error) bool {
	_, ok := errors.AsType[*emulate.Fault](err)
	return ok || errors.Is(err, ErrInstructionLimit)
}

// job is a launch file whose every launch has been checked.
type job struct {
	Options
	file     *launch.File
	config   *gpu.Config
	launches []prepared
	timer    *pipeline.Device // nil without timing
	result   *stats.Run
}

// Run simulates all launches of a file, in order.
func Run(ctx context.Context, file *launch.File, options Options) (*stats.Run, error) {
	j, device, err := start(ctx, file, options)
	if err != nil {
		return nil, err
	}
	if !j.Functional {
		j.timer = pipeline.NewDevice(j.config)
	}
	for i := range j.launches {
		if err := j.run(ctx, i, device); err != nil {
			return nil, err
		}
	}
	return j.result, nil
}

// RunPath simulates the input at a path.
func RunPath(ctx context.Context, path string, options Options) (*stats.Run, error) {
	file, err := launch.Load(path)
	if err != nil {
		return nil, err
	}
	return Run(ctx, file, options)
}

func start(ctx context.Context, file *launch.File, options Options) (*job, *emulate.Device, error) {
	j, err := prepare(ctx, file, options.withDefaults())
	if err != nil {
		return nil, nil, err
	}
	device, err := j.loadDevice(ctx)
	return j, device, err
}

func (o Options) withDefaults() Options {
	const mostMiB = 1 << 40 // so that a limit in bytes cannot overflow
	o.Workers = cmp.Or(max(o.Workers, 0), runtime.GOMAXPROCS(0))
	o.Limits = Limits{
		min(cmp.Or(o.Limits.ListingMiB, DefaultLimits.ListingMiB), mostMiB),
		min(cmp.Or(o.Limits.BufferMiB, DefaultLimits.BufferMiB), mostMiB),
		cmp.Or(o.Limits.Instructions, DefaultLimits.Instructions),
	}
	if o.Progress == nil {
		o.Progress = func(Progress) {}
	}
	return o
}

// monitor returns the function that watches the i-th launch.
func (j *job) monitor(ctx context.Context, i int) func(traces.Progress) error {
	l := &j.launches[i]
	return func(p traces.Progress) error {
		if p.Instructions > j.Limits.Instructions {
			return fmt.Errorf("%s has passed the %w of %d with %d of %d blocks done; it may never end, or else raise --max-instructions",
				l.Kernel.Name, ErrInstructionLimit, j.Limits.Instructions, p.Blocks, l.Shape.Grid.Size())
		}
		j.Progress(Progress{p, l.Kernel.Name, i, l.Shape.Grid.Size()})
		return ctx.Err()
	}
}

// capacity returns how many blocks of the i-th launch the GPU holds at once.
func (j *job) capacity(i int) int { return j.launches[i].occupancy.Blocks * j.config.SM.Count }

func (j *job) run(ctx context.Context, i int, device *emulate.Device) error {
	l, monitor := &j.launches[i], j.monitor(ctx, i)
	source, timing, err := device.Launch(l.Config), &pipeline.Timing{}, error(nil)
	if j.Functional {
		timing.Visits, err = source.Run(j.capacity(i), monitor)
	} else {
		timing, err = j.timer.Run(pipeline.Launch{
			Kernel: l.Kernel, Shape: l.Shape, Occupancy: l.occupancy, Source: source, Workers: j.Workers, Monitor: monitor,
		})
	}
	text, dropped := source.Output()
	if text != "" && j.Printed != nil {
		j.Printed(text)
	}
	if dropped {
		j.note("printf filled its buffer of 1 MiB, and the rest was dropped")
	}
	if err == nil {
		j.result.Launches = append(j.result.Launches, j.results(l, timing, source.Splits()))
	}
	return err
}

package simulate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tracesim/tracesim/convergence"
	"github.com/tracesim/tracesim/frontend"
	"github.com/tracesim/tracesim/frontend/launch"
	"github.com/tracesim/tracesim/internal/gpu"
	"github.com/tracesim/tracesim/internal/machine"
	"github.com/tracesim/tracesim/internal/sass"
	"github.com/tracesim/tracesim/internal/textfile"
	"github.com/tracesim/tracesim/stats"
	"github.com/tracesim/tracesim/traces/emulate"
)

const (
	// spareStack is added to the frames that a listing shows, for recursion. A GPU gives 1 KiB unless the host asks for more.
	spareStack = 8 << 10

	// mostStaticShared is all that a kernel can declare.
	mostStaticShared = 48 << 10
)

// prepared is a launch that is known to fit.
type prepared struct {
	emulate.Config
	occupancy gpu.Occupancy
}

// LoadListing reads a listing of at most limitMiB.
func LoadListing(ctx context.Context, path string, limitMiB int64) (*frontend.Listing, error) {
	listing, err := frontend.Load(ctx, path, limitMiB<<20)
	if errors.Is(err, textfile.ErrTooLarge) {
		err = fmt.Errorf("%w; raise --max-listing-mib", err)
	}
	return listing, err
}

// prepare finds all that is wrong with the input before any time is spent on it.
func prepare(ctx context.Context, file *launch.File, o Options) (*job, error) {
	path := cmp.Or(o.Listing, file.Listing)
	if path == "" {
		return nil, file.At(errors.New("no listing: set the key sass, or pass --sass"))
	}
	listing, err := LoadListing(ctx, path, o.Limits.ListingMiB)
	if _, placed := errors.AsType[*textfile.Error](err); err != nil && !placed && o.Listing == "" {
		err = file.At(err, "sass")
	}
	if err != nil {
		return nil, err
	}
	j := &job{Options: o, file: file}
	if j.config, err = j.chooseGPU(listing); err != nil {
		return nil, err
	}
	j.result = &stats.Run{GPU: j.config.Name, ClockMHz: j.config.ClockMHz, Settings: j.config.String(), Meta: file.Meta, Functional: o.Functional}
	if !j.config.Validated && !o.Functional {
		j.note("these GPU settings have not been validated against hardware")
	}
	kernels := map[frontend.Entry]*sass.Kernel{}
	for i, l := range file.Launches {
		entry, err := listing.Find(l.Kernel, j.config.Arch)
		if err != nil {
			return nil, file.AtLaunch(launch.Blame("kernel", err), i)
		}
		if kernels[entry] == nil {
			if kernels[entry], err = entry.Kernel(); err != nil {
				return nil, err
			}
		}
		p, err := j.prepareLaunch(l, *kernels[entry])
		if err != nil {
			return nil, file.AtLaunch(err, i)
		}
		j.launches = append(j.launches, p)
	}
	return j, nil
}

func (j *job) chooseGPU(listing *frontend.Listing) (*gpu.Config, error) {
	name := j.GPU
	if name == "" {
		entry, err := listing.Find(j.file.Launches[0].Kernel, 0)
		if err != nil {
			return nil, j.file.AtLaunch(launch.Blame("kernel", err), 0)
		}
		name = gpu.DefaultFor(entry.Arch())
	}
	config, err := gpu.Load(name)
	if err != nil {
		return nil, err
	}
	return config.With(j.Settings...)
}

func (j *job) note(text string) {
	if !slices.Contains(j.result.Notes, text) {
		j.result.Notes = append(j.result.Notes, text)
	}
}

// prepareLaunch takes a copy of the kernel, because a launch may override its resources.
func (j *job) prepareLaunch(l launch.Launch, k sass.Kernel) (p prepared, err error) {
	r := &k.Resources
	if l.Registers != nil {
		r.Registers, r.RegistersKnown = *l.Registers, true
	}
	if l.StaticSharedBytes != nil {
		r.SharedBytes, r.SharedKnown = *l.StaticSharedBytes, true
	}
	p.Config = emulate.Config{
		Kernel: &k, Shape: l.Shape, Cooperative: l.Cooperative, SMs: j.config.SM.Count, ClockMHz: j.config.ClockMHz,
		SharedBytes: r.SharedBytes + l.Shape.SharedBytes, StackBytes: min(r.StackBytes+spareStack, launch.MaxStackBytes),
	}
	if l.StackBytes != nil {
		p.StackBytes = *l.StackBytes
	}
	if p.StackBytes = machine.RoundUp(p.StackBytes, 16); !r.SharedKnown {
		p.SharedBytes += mostStaticShared
	}
	p.Ideal = j.config.Divergence.Join == "ideal"
	if p.NewModel, err = convergence.For(&k, j.config.Divergence.Order, p.Ideal); err != nil {
		return p, err
	}
	if p.Params, err = j.file.Params(l, &k); err != nil {
		return p, err
	}
	if p.occupancy, err = j.config.Occupancy(*r, l.Shape); err != nil {
		return p, err
	}
	j.noteGaps(&k)
	blocks, room := l.Shape.Grid.Size(), p.occupancy.Blocks*j.config.SM.Count
	switch {
	case l.Cooperative && blocks > room:
		err = fmt.Errorf("a cooperative launch needs all %d blocks resident at once, and %s has room for %d", blocks, j.config.Name, room)
	case int64(blocks) > j.Limits.Instructions/int64(l.Shape.WarpsPerBlock()):
		err = fmt.Errorf("the grid has more warps than the limit of %d instructions allows; raise --max-instructions", j.Limits.Instructions)
	case len(j.launches) > 0 && k.Data != j.launches[0].Kernel.Data && k.Data.VariableBytes+len(k.Data.Constants) > 0:
		return p, launch.Blame("kernel", errors.New("the launches of one file must come from one module if they use its variables"))
	default:
		return p, nil
	}
	return p, launch.Blame("grid", err)
}

// noteGaps says what the listing lacked, and what was done about it.
func (j *job) noteGaps(k *sass.Kernel) {
	r := &k.Resources
	if k.Arch == 0 {
		j.note("the listing names no architecture: assuming sm_90")
	}
	if !r.RegistersKnown {
		j.note(fmt.Sprintf("the listing has no register count for %s: inferred %d from the code; use cuobjdump -res-usage, or set registers", k.Name, r.Registers))
	}
	if !r.SharedKnown {
		j.note(fmt.Sprintf("the listing has no shared memory size for %s: it may address 48 KiB, but occupancy counts none; "+
			"use cuobjdump -res-usage, or set static_shared_bytes", k.Name))
	}
	if j.Functional {
		return
	}
	if k.Arch != 0 && k.Arch != j.config.Arch {
		j.note(fmt.Sprintf("code for %v is timed on %s, which is %v", k.Arch, j.config.Name, j.config.Arch))
	}
	if !k.Encoded && j.config.SM.Scoreboard == "control" {
		j.note("the listing has no encodings, so no control codes: timing goes by register dependences; use nvdisasm -hex")
	}
}

// loadDevice allocates and fills the buffers and variables.
func (j *job) loadDevice(ctx context.Context) (*emulate.Device, error) {
	file, data := j.file, j.launches[0].Kernel.Data
	total := int64(data.VariableBytes)
	for _, b := range file.Buffers {
		total += int64(b.Bytes())
	}
	switch most := machine.Regions - machine.FirstBufferRegion; {
	case len(file.Buffers) > most:
		return nil, file.At(fmt.Errorf("there are %d buffers; the most is %d", len(file.Buffers), most))
	case total > j.Limits.BufferMiB<<20:
		return nil, file.At(fmt.Errorf("buffers and variables take %d MiB, past the limit of %d; raise --max-buffer-mib", total>>20, j.Limits.BufferMiB))
	}
	device := emulate.NewDevice(data)
	for i, b := range file.Buffers {
		bytes := device.Allocate(launch.Address(i), b.Name, b.Bytes())
		if err := file.Fill(ctx, b, bytes, j.Workers); err != nil {
			return nil, file.At(err, "buffers", b.Name)
		}
		j.result.Buffers = append(j.result.Buffers, stats.Buffer{Name: b.Name, DType: b.Type.NumPy, Count: b.Count, Bytes: bytes})
	}
	for _, b := range file.Symbols {
		bytes, err := device.Symbol(b.Name, b.Bytes())
		if err == nil {
			clear(bytes)
			err = file.Fill(ctx, b, bytes, j.Workers)
		}
		if err != nil {
			return nil, file.At(err, "symbols", b.Name)
		}
	}
	return device, nil
}

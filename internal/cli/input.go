package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tracesim/tracesim/frontend/launch"
	"github.com/tracesim/tracesim/internal/simulate"
)

// input is the flags of every command that launches a kernel.
type input struct {
	options simulate.Options
	spec    launch.Spec
	direct  *pflag.FlagSet // the flags that stand in for a launch file

	registers, staticShared, stack int
}

func addOptions(flags *pflag.FlagSet, o *simulate.Options) {
	limits := simulate.DefaultLimits
	flags.SortFlags = false
	flags.StringVar(&o.Listing, "sass", "", "use this listing `FILE` instead of the launch file's")
	flags.StringVar(&o.GPU, "gpu", "", "a preset's `NAME`, or a file (default: the preset for the listing's architecture)")
	flags.StringArrayVar(&o.Settings, "set", nil, "change one GPU setting, as `KEY=VALUE`; may be repeated")
	flags.Int64Var(&o.Limits.Instructions, "max-instructions", limits.Instructions, "stop a launch after `N` warp instructions")
	flags.Int64Var(&o.Limits.BufferMiB, "max-buffer-mib", limits.BufferMiB, "refuse buffers of more than `N` MiB in all")
	addListingLimit(flags, &o.Limits.ListingMiB)
}

func (in *input) addFlags(flags *pflag.FlagSet) {
	addOptions(flags, &in.options)
	in.direct = pflag.NewFlagSet("", pflag.ContinueOnError)
	in.direct.SortFlags = false
	in.direct.StringVar(&in.spec.Kernel, "kernel", "", "with a listing: the kernel's `NAME`, if there are several")
	in.direct.IntSliceVar(&in.spec.Grid, "grid", nil, "with a listing: blocks, as `X[,Y,Z]`")
	in.direct.IntSliceVar(&in.spec.Block, "block", nil, "with a listing: threads in a block, as `X[,Y,Z]`")
	in.direct.StringArrayVar(&in.spec.Args, "arg", nil, "with a listing: the next argument, as `TYPE:VALUE` or [NAME=]TYPE[COUNT][,KEY=VALUE]...")
	in.direct.IntVar(&in.spec.SharedBytes, "shared-bytes", 0, "with a listing: dynamic shared memory for each block")
	in.direct.BoolVar(&in.spec.Cooperative, "cooperative", false, "with a listing: allow a grid-wide sync")
	in.direct.IntVar(&in.registers, "registers", 0, "with a listing: registers for each thread, if it lacks the count")
	in.direct.IntVar(&in.staticShared, "static-shared-bytes", 0, "with a listing: static shared memory, if it lacks the size")
	in.direct.IntVar(&in.stack, "stack-bytes", 0, "with a listing: each thread's stack, for deep recursion")
	flags.AddFlagSet(in.direct)
}

func addListingLimit(flags *pflag.FlagSet, limit *int64) {
	flags.Int64Var(limit, "max-listing-mib", simulate.DefaultLimits.ListingMiB, "refuse a listing of more than `N` MiB, once decompressed")
}

// load reads a launch file, or makes one of a listing and the flags.
func (in *input) load(path string) (*launch.File, error) {
	if limits := in.options.Limits; min(limits.Instructions, limits.BufferMiB, limits.ListingMiB) < 1 {
		return nil, errors.New("a --max limit must be at least 1")
	}
	var given string
	in.direct.VisitAll(func(f *pflag.Flag) {
		if f.Changed {
			given = f.Name
		}
	})
	switch isFile := strings.EqualFold(filepath.Ext(path), ".toml"); {
	case isFile && given != "":
		return nil, fmt.Errorf("--%s goes with a listing; in a launch file, set it in the [[launch]] table", given)
	case isFile:
		return launch.Load(path)
	case in.spec.Grid == nil || in.spec.Block == nil:
		return nil, fmt.Errorf("%s is taken for a listing, since its name does not end in .toml, and a listing needs --grid and --block", path)
	}
	ifGiven := func(name string, value *int) *int {
		if in.direct.Changed(name) {
			return value
		}
		return nil
	}
	in.spec.Registers, in.spec.StackBytes = ifGiven("registers", &in.registers), ifGiven("stack-bytes", &in.stack)
	in.spec.StaticSharedBytes = ifGiven("static-shared-bytes", &in.staticShared)
	return launch.FromFlags(path, in.spec)
}

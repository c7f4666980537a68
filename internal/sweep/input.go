package sweep

import (
	"context"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/tracesim/tracesim/frontend/launch"
	"github.com/tracesim/tracesim/internal/machine"
	"github.com/tracesim/tracesim/internal/simulate"
	"github.com/tracesim/tracesim/internal/textfile"
	"github.com/tracesim/tracesim/stats"
	"github.com/tracesim/tracesim/traces/accelsim"
	"github.com/tracesim/tracesim/traces/native"
	"github.com/tracesim/tracesim/traces/tape"
)

const maxListBytes = 1 << 30

// listName tells an Accel-Sim list from the file of one kernel.
var listName = regexp.MustCompile(`(?i)^kernelslist|\.g$`)

// input is a launch file or a trace, as planning sees it.
type input struct {
	source
	file *launch.File // nil for a trace
	err  error        // why it cannot be read
}

func readInput(ctx context.Context, path string) input {
	in := input{source: source{Path: path}}
	if simulate.IsTrace(path) {
		in.err = in.readTrace(ctx)
	} else {
		in.err = in.readLaunchFile(ctx)
	}
	return in
}

// readTrace also hashes the files that an Accel-Sim list names. Its other lines are for the importer to judge.
func (in *input) readTrace(ctx context.Context) error {
	if err := in.add(ctx, "trace", in.Path); err != nil || native.Is(in.Path) || !listName.MatchString(filepath.Base(in.Path)) {
		return err
	}
	list, err := textfile.Read(in.Path, maxListBytes)
	seen := map[string]bool{}
	for line := range strings.Lines(list) {
		name := strings.TrimSpace(line)
		if path := beside(in.Path, name); err == nil && !seen[name] && filepath.IsLocal(name) && exists(path) {
			seen[name], err = true, in.add(ctx, "trace", path)
		}
	}
	return err
}

func (in *input) readLaunchFile(ctx context.Context) (err error) {
	if err := in.add(ctx, "launch", in.Path); err != nil {
		return err
	}
	if in.file, err = launch.Load(in.Path); err != nil {
		return err
	}
	if in.file.Listing != "" {
		if err := in.add(ctx, "listing", in.file.Listing); err != nil {
			return in.file.At(err, "sass")
		}
	}
	paths, err := dataFiles(in.Path)
	for i := 0; err == nil && i < len(paths); i++ {
		err = in.add(ctx, "data", paths[i])
	}
	return err
}

// dataFiles returns the files from which a launch file fills its buffers and symbols.
func dataFiles(launchFile string) (paths []string, err error) {
	text, err := textfile.Read(launchFile, maxFileBytes)
	if err != nil {
		return nil, err
	}
	type buffers map[string]struct{ Path string }
	var tables struct{ Buffers, Symbols buffers }
	if err := toml.Unmarshal([]byte(text), &tables); err != nil {
		return nil, err
	}
	for _, table := range []buffers{tables.Buffers, tables.Symbols} {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			if path := table[name].Path; path != "" {
				paths = append(paths, beside(launchFile, path))
			}
		}
	}
	return paths, nil
}

// arch returns that of the first kernel, by which `tracesim run` chooses a GPU. A fault is left for the run to report.
func (in input) arch(ctx context.Context, limits simulate.Limits) machine.Arch {
	if in.err != nil {
		return 0
	}
	if in.file == nil {
		return traceArch(ctx, in.Path, tape.Limits{FileMiB: limits.TraceMiB, MemoryMiB: limits.BufferMiB, Instructions: limits.Instructions})
	}
	listing, err := simulate.LoadListing(ctx, in.file.Listing, limits.ListingMiB)
	if err != nil {
		return 0
	}
	entry, err := listing.Find(in.file.Launches[0].Kernel, 0)
	if err != nil {
		return 0
	}
	return entry.Arch()
}

func traceArch(ctx context.Context, path string, limits tape.Limits) machine.Arch {
	var reader tape.Reader
	var err error
	if native.Is(path) {
		reader, err = native.Open(ctx, path, limits)
	} else {
		reader, err = accelsim.Open(ctx, path, nil, limits)
	}
	if err != nil {
		return 0
	}
	defer func() { _ = reader.Close() }()
	first, err := reader.NextLaunch()
	if err != nil {
		return 0
	}
	return first.Kernel.Arch
}

func simulateInput(ctx context.Context, path string, choices []Choice, o simulate.Options) (*stats.Run, error) {
	if simulate.IsTrace(path) {
		return simulate.RunPath(ctx, path, o)
	}
	file, err := launch.Load(path)
	if err != nil {
		return nil, err
	}
	if file, err = varyLaunches(file, choices); err != nil {
		return nil, err
	}
	return simulate.Run(ctx, file, o)
}

package sweep

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/tracesim/tracesim/frontend/launch"
	"github.com/tracesim/tracesim/internal/gpu"
	"github.com/tracesim/tracesim/internal/simulate"
	"github.com/tracesim/tracesim/internal/textfile"
	"github.com/tracesim/tracesim/stats"
)

// input is a launch file or a trace, as planning sees it.
type input struct {
	source
	file *launch.File // nil for a trace
	err  error        // why it cannot be read
}

func isLaunchFile(path string) bool { return strings.EqualFold(filepath.Ext(path), ".toml") }

func readInput(ctx context.Context, path string) input {
	in := input{source: source{Path: path}}
	if isLaunchFile(path) {
		in.err = in.readLaunchFile(ctx)
	} else {
		in.err = in.add(ctx, "trace", path)
	}
	return in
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

// defaultGPU returns the preset that `tracesim run` would choose. A fault in the listing is left for the run to report.
func (in input) defaultGPU(ctx context.Context, limits simulate.Limits) string {
	if in.err == nil && in.file != nil {
		if listing, err := simulate.LoadListing(ctx, in.file.Listing, limits.ListingMiB); err == nil {
			if entry, err := listing.Find(in.file.Launches[0].Kernel, 0); err == nil {
				return gpu.DefaultFor(entry.Arch())
			}
		}
	}
	return gpu.DefaultFor(0)
}

func simulateInput(ctx context.Context, path string, choices []Choice, o simulate.Options) (*stats.Run, error) {
	if !isLaunchFile(path) {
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

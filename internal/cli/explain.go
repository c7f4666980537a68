package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/tracesim/tracesim/internal/explain"
	"github.com/tracesim/tracesim/internal/simulate"
)

func explainCommand() *cobra.Command {
	var options simulate.Options
	var warp simulate.Warp
	var limit int
	var all bool
	cmd := &cobra.Command{
		Use:     "explain LAUNCH.toml",
		Short:   "Show one warp's way: its instructions against its lanes, with splits, waits and joins",
		Example: "  tracesim explain collatz.toml --block 3 --warp 1",
		Args:    oneArgument("a launch file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if limit < 1 {
				return errors.New("--limit must be at least 1")
			}
			if err := checkOptions(options); err != nil {
				return err
			}
			file, err := simulate.LoadFile(args[0], options)
			if err != nil {
				return err
			}
			way, err := simulate.Follow(cmd.Context(), file, options, warp, limit)
			if way != nil && cmd.Context().Err() == nil {
				err = errors.Join(explain.Write(cmd.OutOrStdout(), way, all), err)
			}
			return err
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&warp.Launch, "launch", 0, "which of the file's launches, from 0")
	flags.IntVar(&warp.Block, "block", 0, "which block, in linear order from 0")
	flags.IntVar(&warp.Warp, "warp", 0, "which warp of the block, from 0")
	flags.IntVar(&limit, "limit", 100_000, "stop after `N` instructions of the warp")
	flags.BoolVar(&all, "all", false, "do not fold loops")
	addOptions(flags, &options)
	return cmd
}

package cli

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/tracesim/tracesim/internal/simulate"
	"github.com/tracesim/tracesim/stats"
)

func runCommand() *cobra.Command {
	var in input
	var out string
	var dump bool
	cmd := &cobra.Command{
		Use:   "run LAUNCH.toml | LISTING",
		Short: "Simulate a launch, and say how long it takes and where the cycles go",
		Example: `  tracesim run saxpy.toml --out results
  tracesim run saxpy.toml --set sm.count=66 --set sm.scheduler=gto
  tracesim run kernels.sass --kernel saxpy --grid 4096 --block 256 \
      --arg i32:1048576 --arg f32:2.5 --arg 'x=f32[1048576],fill=random' --arg 'y=f32[1048576]'`,
		Args: oneArgument("a launch file or a listing"),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case in.options.Workers < 0:
				return errors.New("--workers cannot be negative")
			case dump && out == "":
				return errors.New("--dump-buffers needs --out")
			case out != "":
				if err := stats.CheckFolder(out); err != nil {
					return err
				}
			}
			file, err := in.load(args[0])
			if err != nil {
				return err
			}
			bar := newProgressBar(cmd.ErrOrStderr())
			in.options.Progress = bar.update
			in.options.Printed = func(text string) {
				bar.clear()
				_, _ = io.WriteString(cmd.OutOrStdout(), text) // if this fails, so does the summary
			}
			result, err := simulate.Run(cmd.Context(), file, in.options)
			if bar.clear(); err == nil && out != "" {
				err = result.WriteFolder(cmd.Context(), out, dump)
			}
			if err != nil {
				return err
			}
			return result.WriteSummary(cmd.OutOrStdout())
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&out, "out", "", "write the Parquet tables to this `DIR`, replacing an earlier result")
	flags.BoolVar(&dump, "dump-buffers", false, "also write the buffers' final contents there, as .npy files")
	flags.BoolVar(&in.options.Functional, "functional", false, "execute without timing")
	flags.IntVar(&in.options.Workers, "workers", 0, "simulate on `N` goroutines; the results do not depend on it (default: all cores)")
	in.addFlags(flags)
	return cmd
}

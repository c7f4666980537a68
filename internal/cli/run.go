package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/tracesim/tracesim/internal/simulate"
	"github.com/tracesim/tracesim/stats"
)

func runCommand() *cobra.Command {
	var in input
	var out string
	var dump bool
	cmd := &cobra.Command{
		Use:   "run LAUNCH.toml | LISTING | TRACE",
		Short: "Simulate a launch, and say how long it takes and where the cycles go",
		Example: `  tracesim run saxpy.toml --out results
  tracesim run saxpy.toml --set sm.count=66 --set sm.scheduler=gto
  tracesim run traces/kernelslist.g --sass kernels.sass
  tracesim run kernels.sass --kernel saxpy --grid 4096 --block 256 \
      --arg i32:1048576 --arg f32:2.5 --arg 'x=f32[1048576],fill=random' --arg 'y=f32[1048576]'`,
		Args: oneArgument("a launch file, a listing or a trace"),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case dump && simulate.IsTrace(args[0]):
				return errors.New("--dump-buffers needs a launch file or a listing; a trace holds no data")
			case dump && out == "":
				return errors.New("--dump-buffers needs --out")
			case out != "":
				if err := stats.CheckFolder(out); err != nil {
					return err
				}
			}
			result, err := in.simulate(cmd, args[0])
			if err == nil && out != "" {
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
	in.addRunFlags(flags)
	return cmd
}

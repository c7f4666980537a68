// Package cli is tracesim's command line. Each command parses its flags, calls one function and prints the result.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/tracesim/tracesim/internal/simulate"
)

// The exit statuses.
const (
	success     = 0
	kernelFault = 1
	inputFault  = 2
	interrupted = 130
)

// commands are those that register themselves.
var commands []func() *cobra.Command

// Main runs one command and returns its exit status.
func Main(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	root := &cobra.Command{
		Use:           "tracesim",
		Short:         "Simulate NVIDIA GPU kernels from their SASS, with no GPU",
		Example:       "  tracesim examples demo\n  tracesim run demo/saxpy.toml",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(runCommand(), checkCommand(), explainCommand(), parseCommand(), initCommand(), gpusCommand(), examplesCommand())
	for _, command := range commands {
		root.AddCommand(command())
	}
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	err, status := root.ExecuteContext(ctx), inputFault
	switch {
	case err == nil:
		return success
	case errors.Is(err, context.Canceled):
		err, status = errors.New("interrupted"), interrupted
	case simulate.IsKernelFault(err) || errors.Is(err, errFindings):
		status = kernelFault
	}
	_, _ = fmt.Fprintln(stderr, "tracesim:", err) // there is nowhere left to report a failure
	return status
}

// oneArgument asks for an argument by name.
func oneArgument(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes one argument, %s, and got %d; see `tracesim %[1]s --help`", cmd.Name(), what, len(args))
		}
		return nil
	}
}

package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tracesim/tracesim/internal/gpu"
)

func gpusCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "gpus [NAME]",
		Short:   "List the GPU presets, or print one with the meaning and source of each setting",
		Example: "  tracesim gpus\n  tracesim gpus h100",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := listGPUs()
			if len(args) == 1 {
				text, err = gpu.PresetText(args[0])
			}
			if err == nil {
				_, err = io.WriteString(cmd.OutOrStdout(), text)
			}
			return err
		},
	}
}

func listGPUs() (string, error) {
	var text strings.Builder
	for _, name := range gpu.Presets() {
		c, err := gpu.Load(name)
		if err != nil {
			return "", err
		}
		status := "unvalidated"
		if c.Validated {
			status = "validated"
		}
		fmt.Fprintf(&text, "%-8s %-7v %-12s %s\n", name, c.Arch, status, c.Description)
	}
	return text.String(), nil
}

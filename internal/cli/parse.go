package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tracesim/tracesim/internal/simulate"
	"github.com/tracesim/tracesim/traces/emulate"
)

type kernelReport struct {
	Name         string   `json:"name"`
	Arch         string   `json:"arch"`
	Instructions int      `json:"instructions"`
	Unsupported  []string `json:"unsupported"`
}

func parseCommand() *cobra.Command {
	var asJSON bool
	var limit int64
	cmd := &cobra.Command{
		Use:     "parse LISTING",
		Short:   "List a listing's kernels, and any instructions in them that cannot be executed",
		Example: "  tracesim parse kernels.sass --json",
		Args:    oneArgument("a listing"),
		RunE: func(cmd *cobra.Command, args []string) error {
			listing, err := simulate.LoadListing(cmd.Context(), args[0], limit)
			if err != nil {
				return err
			}
			var kernels []kernelReport
			for _, entry := range listing.Entries() {
				k, err := entry.Kernel()
				if err != nil || cmd.Context().Err() != nil {
					return errors.Join(err, cmd.Context().Err())
				}
				kernels = append(kernels, kernelReport{k.Name, k.Arch.String(), entry.Instructions(), emulate.Unsupported(k)})
			}
			if asJSON {
				return writeJSON(cmd.OutOrStdout(), "kernels", kernels)
			}
			var text strings.Builder
			for _, k := range kernels {
				fmt.Fprintf(&text, "%s: %s, %d instructions\n", k.Name, k.Arch, k.Instructions)
				if len(k.Unsupported) > 0 {
					fmt.Fprintf(&text, "  cannot execute: %s\n", strings.Join(k.Unsupported, " "))
				}
			}
			_, err = io.WriteString(cmd.OutOrStdout(), text.String())
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	addListingLimit(cmd.Flags(), &limit)
	return cmd
}

// writeJSON writes an object with one list in it.
func writeJSON[T any](w io.Writer, key string, list []T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(map[string][]T{key: append([]T{}, list...)})
}

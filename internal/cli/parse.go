package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tracesim/tracesim/frontend"
	"github.com/tracesim/tracesim/internal/sass"
	"github.com/tracesim/tracesim/internal/sass/render"
	"github.com/tracesim/tracesim/internal/simulate"
	"github.com/tracesim/tracesim/traces/emulate"
)

type kernelReport struct {
	Name           string   `json:"name"`
	Arch           string   `json:"arch"`
	Instructions   int      `json:"instructions"`
	Unsupported    []string `json:"unsupported"`
	ControlCodes   bool     `json:"control_codes"`
	DeviceFunction bool     `json:"device_function"`
	Missing        []string `json:"missing"`

	kernel *sass.Kernel
}

func parseCommand() *cobra.Command {
	var asJSON, asGraph, brief bool
	var name string
	var limit int64
	cmd := &cobra.Command{
		Use:   "parse LISTING",
		Short: "Print a listing cleanly with its control codes, draw its control flow, or list its kernels",
		Example: `  tracesim parse kernels.sass --summary
  cuobjdump -sass app | tracesim parse - --kernel saxpy
  tracesim parse kernels.sass --kernel collatz --dot | dot -Tsvg > collatz.svg`,
		Args: oneArgument("a listing, or - for standard input"),
		RunE: func(cmd *cobra.Command, args []string) error {
			listing, err := simulate.LoadListing(cmd.Context(), args[0], limit)
			if err != nil {
				return err
			}
			reports, err := parseFunctions(cmd.Context(), listing, name, !asJSON && !brief)
			if err != nil {
				return err
			}
			for _, note := range listing.Notes() {
				cmd.PrintErrln("note:", note)
			}
			switch out := cmd.OutOrStdout(); {
			case asJSON:
				return writeJSON(out, "kernels", reports)
			case asGraph:
				return writeGraph(out, reports)
			case brief:
				return writeKernelSummary(out, reports)
			default:
				return writeListing(out, reports)
			}
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&name, "kernel", "", "only the function with this `NAME`, for each architecture")
	flags.BoolVar(&brief, "summary", false, "list the functions, and any instructions in them that cannot be executed")
	flags.BoolVar(&asJSON, "json", false, "print that list as JSON")
	flags.BoolVar(&asGraph, "dot", false, "print the control-flow graph with its reconvergence points, for Graphviz")
	addListingLimit(flags, &limit)
	cmd.MarkFlagsMutuallyExclusive("summary", "json", "dot")
	return cmd
}

// parseFunctions parses the functions with a name, or all of them. Their code is large, so it is kept only if it is needed.
func parseFunctions(ctx context.Context, listing *frontend.Listing, name string, keepCode bool) (reports []kernelReport, err error) {
	entries := listing.Functions()
	if name != "" {
		named, err := listing.Find(name, 0)
		if err != nil {
			return nil, err
		}
		entries = slices.DeleteFunc(entries, func(e frontend.Entry) bool { return e.Name() != named.Name() })
	}
	for _, entry := range entries {
		k, gaps, err := entry.Fragment()
		if err != nil {
			return nil, err
		} else if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		r := kernelReport{k.Name, entry.Target(), entry.Instructions(), emulate.Unsupported(k), k.Encoded, entry.IsDeviceFunction(), []string{}, nil}
		for _, gap := range gaps {
			r.Missing = append(r.Missing, gap.Error())
		}
		if keepCode {
			r.kernel = k
		}
		reports = append(reports, r)
	}
	return reports, nil
}

// remarks says what keeps a function from running.
func (r kernelReport) remarks() (remarks []string) {
	if r.DeviceFunction {
		remarks = append(remarks, "a device function")
	}
	if len(r.Unsupported) > 0 {
		remarks = append(remarks, "cannot execute: "+strings.Join(r.Unsupported, " "))
	}
	return append(remarks, r.Missing...)
}

func writeKernelSummary(w io.Writer, reports []kernelReport) error {
	var text strings.Builder
	for _, r := range reports {
		fmt.Fprintf(&text, "%s: %s, %d instructions\n", r.Name, r.Arch, r.Instructions)
		for _, remark := range r.remarks() {
			fmt.Fprintf(&text, "  %s\n", remark)
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

func writeListing(w io.Writer, reports []kernelReport) error {
	lead := ""
	if slices.ContainsFunc(reports, func(r kernelReport) bool { return r.ControlCodes }) {
		lead = render.Legend + "\n"
	}
	for _, r := range reports {
		size := fmt.Sprintf("%d instructions", r.Instructions)
		if !r.ControlCodes {
			size += ", without control codes"
		}
		if _, err := io.WriteString(w, lead+render.Listing(r.kernel, r.Arch, append([]string{size}, r.remarks()...)...)); err != nil {
			return err
		}
		lead = "\n"
	}
	return nil
}

func writeGraph(w io.Writer, reports []kernelReport) error {
	kernels := make([]*sass.Kernel, len(reports))
	for i, r := range reports {
		kernels[i] = r.kernel
	}
	_, err := io.WriteString(w, render.Graph(kernels))
	return err
}

// writeJSON writes an object with one list in it.
func writeJSON[T any](w io.Writer, key string, list []T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(map[string][]T{key: append([]T{}, list...)})
}

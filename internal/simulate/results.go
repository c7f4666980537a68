package simulate

import (
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/tracesim/tracesim/internal/machine"
	"github.com/tracesim/tracesim/internal/sass"
	"github.com/tracesim/tracesim/pipeline"
	"github.com/tracesim/tracesim/stats"
)

func (j *job) results(l *prepared, t *pipeline.Timing, splits []machine.Split) stats.Launch {
	k := l.Kernel
	if IsTrace(k.Path) {
		j.noteInput("trace", k.Path)
	} else {
		j.noteInput("listing", k.Path)
	}
	result := stats.Launch{
		Kernel: k.Name, Arch: k.Arch, Shape: l.Shape, Registers: k.Resources.Registers, SharedBytes: k.Resources.SharedBytes,
		BlocksPerSM: l.occupancy.Blocks, OccupancyLimit: l.occupancy.Limit, WarpSlots: j.config.SM.Warps,
		Cycles: t.Cycles, Overhead: min(t.Cycles, j.config.Launch.Overhead), ActiveCycles: t.ActiveCycles, WarpCycles: t.WarpCycles,
		Traffic: t.Traffic, Splits: splits, Instructions: make([]stats.Instruction, len(k.Code)),
		Units: t.Units, SMs: t.SMs, Series: t.Series, FirstWarp: t.FirstWarp,
		Encoded: k.Encoded,
	}
	for i := range k.Code {
		in := &k.Code[i]
		result.Instructions[i] = stats.Instruction{
			PC: in.PC, SASS: in.Text, SourceFile: in.Source.File, SourceLine: in.Source.Line, Visits: t.Visits[i],
			Branch: in.Info().Class == sass.Branch && in.Opcode != "EXIT",
		}
		if k.Encoded {
			result.Instructions[i].Control = in.Control
		}
	}
	// Without timing, there are none of these.
	for i, stalls := range t.Stalls {
		result.Instructions[i].Stalls = stalls
	}
	for i, accesses := range t.Accesses {
		result.Instructions[i].Accesses = accesses
	}
	return result
}

// noteInput adds a file to the results' provenance, once. A pipe cannot be read again, so it has no hash.
func (j *job) noteInput(role, path string) {
	input := stats.Input{Role: role, Name: filepath.Base(path), Folder: filepath.Dir(path)}
	known := func(other stats.Input) bool { return other.Role == role && other.Name == input.Name }
	if path == "" || slices.ContainsFunc(j.result.Inputs, known) {
		return
	}
	input.SHA256 = hashOf(path)
	j.result.Inputs = append(j.result.Inputs, input)
}

func hashOf(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return hex.EncodeToString(hash.Sum(nil))
}

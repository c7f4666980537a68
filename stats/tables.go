package stats

import (
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"

	"github.com/tracesim/tracesim/internal/machine"
)

// docs/results.md describes these tables. Columns may be added; none may be removed or change its meaning.

const (
	schemaKey     = "tracesim.schema"
	schemaVersion = "1"
)

type launchRow struct {
	Launch             int32   `parquet:"launch"`
	Kernel             string  `parquet:"kernel"`
	Arch               string  `parquet:"arch"`
	GPU                string  `parquet:"gpu"`
	Functional         bool    `parquet:"functional"`
	GridX              int32   `parquet:"grid_x"`
	GridY              int32   `parquet:"grid_y"`
	GridZ              int32   `parquet:"grid_z"`
	BlockX             int32   `parquet:"block_x"`
	BlockY             int32   `parquet:"block_y"`
	BlockZ             int32   `parquet:"block_z"`
	Registers          int32   `parquet:"registers"`
	SharedBytes        int32   `parquet:"shared_bytes"`
	BlocksPerSM        int32   `parquet:"blocks_per_sm"`
	OccupancyLimit     string  `parquet:"occupancy_limit"`
	Cycles             int64   `parquet:"cycles"`
	Microseconds       float64 `parquet:"microseconds"`
	ActiveCycles       int64   `parquet:"sm_active_cycles"`
	WarpCycles         int64   `parquet:"warp_cycles"`
	WarpInstructions   int64   `parquet:"warp_instructions"`
	ThreadInstructions int64   `parquet:"thread_instructions"`
	PredicatedOn       int64   `parquet:"thread_instructions_predicated_on"`
	IPC                float64 `parquet:"ipc"`
	Occupancy          float64 `parquet:"achieved_occupancy"`
	SharedPasses       int64   `parquet:"shared_passes"`
	SharedConflicts    int64   `parquet:"shared_conflicts"`
	L1Sectors          int64   `parquet:"l1_sectors"`
	L1Hits             int64   `parquet:"l1_hits"`
	L2Sectors          int64   `parquet:"l2_sectors"`
	L2Hits             int64   `parquet:"l2_hits"`
	StoredSectors      int64   `parquet:"stored_sectors"`
	DRAMRead           int64   `parquet:"dram_read_bytes"`
	DRAMWritten        int64   `parquet:"dram_written_bytes"`
	Meta               string  `parquet:"meta"`
}

type instructionRow struct {
	Launch       int32  `parquet:"launch"`
	PC           int64  `parquet:"pc"`
	SASS         string `parquet:"sass"`
	SourceFile   string `parquet:"source_file"`
	SourceLine   int32  `parquet:"source_line"`
	Executed     int64  `parquet:"executed"`
	Threads      int64  `parquet:"threads"`
	PredicatedOn int64  `parquet:"threads_predicated_on"`
	WarpCycles   int64  `parquet:"warp_cycles"`
}

type stallRow struct {
	Launch     int32  `parquet:"launch"`
	PC         int64  `parquet:"pc"`
	Reason     string `parquet:"reason"`
	WarpCycles int64  `parquet:"warp_cycles"`
}

type branchRow struct {
	Launch    int32   `parquet:"launch"`
	PC        int64   `parquet:"pc"`
	SASS      string  `parquet:"sass"`
	Executed  int64   `parquet:"executed"`
	Splits    int64   `parquet:"splits"`
	Joins     int64   `parquet:"joins"`
	JoinPC    int64   `parquet:"join_pc"`
	LostSlots float64 `parquet:"lost_issue_slots"`
}

// text makes a string fit for a Parquet column, which must be UTF-8; a path in a listing need not be.
func text(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

func (r *Run) launchRows() (rows []launchRow) {
	for i := range r.Launches {
		l := &r.Launches[i]
		v, grid, block, t := l.Visits(), l.Shape.Grid, l.Shape.Block, l.Traffic
		rows = append(rows, launchRow{
			Launch: int32(i), Kernel: text(l.Kernel), Arch: l.Arch.String(), GPU: text(r.GPU), Functional: r.Functional,
			GridX: int32(grid.X), GridY: int32(grid.Y), GridZ: int32(grid.Z), BlockX: int32(block.X), BlockY: int32(block.Y), BlockZ: int32(block.Z),
			Registers: int32(l.Registers), SharedBytes: int32(l.SharedBytes + l.Shape.SharedBytes),
			BlocksPerSM: int32(l.BlocksPerSM), OccupancyLimit: l.OccupancyLimit,
			Cycles: int64(l.Cycles), Microseconds: r.microseconds(l.Cycles), ActiveCycles: int64(l.ActiveCycles), WarpCycles: l.WarpCycles,
			WarpInstructions: v.Executed, ThreadInstructions: v.Threads, PredicatedOn: v.PredicatedOn,
			IPC: l.IPC(), Occupancy: l.AchievedOccupancy(),
			SharedPasses: t.SharedPasses, SharedConflicts: t.SharedConflicts, L1Sectors: t.L1Sectors, L1Hits: t.L1Hits,
			L2Sectors: t.L2Sectors, L2Hits: t.L2Hits, StoredSectors: t.StoredSectors, DRAMRead: t.DRAMRead, DRAMWritten: t.DRAMWritten,
			Meta: r.Meta,
		})
	}
	return rows
}

func (r *Run) instructionRows() (rows []instructionRow) {
	for i := range r.Launches {
		for _, in := range r.Launches[i].Instructions {
			rows = append(rows, instructionRow{
				int32(i), int64(in.PC), text(in.SASS), text(in.SourceFile), int32(in.SourceLine), in.Executed, in.Threads, in.PredicatedOn, in.WarpCycles(),
			})
		}
	}
	return rows
}

func (r *Run) stallRows() (rows []stallRow) {
	for i := range r.Launches {
		for _, in := range r.Launches[i].Instructions {
			for reason, cycles := range in.Stalls {
				if cycles != 0 {
					rows = append(rows, stallRow{int32(i), int64(in.PC), machine.Stall(reason).String(), cycles})
				}
			}
		}
	}
	return rows
}

// branches returns a row for each branch that ran, in the order of the code.
func (l *Launch) branches() (rows []branchRow) {
	splits := l.Splits
	for i, in := range l.Instructions {
		row, usual := branchRow{PC: int64(in.PC), SASS: text(in.SASS), Executed: in.Executed, JoinPC: -1}, int64(0)
		for ; len(splits) > 0 && splits[0].Branch == i; splits = splits[1:] {
			s := splits[0]
			row.Splits, row.LostSlots = row.Splits+s.Count, row.LostSlots+float64(s.IdleLanes)/machine.WarpSize
			if s.Join >= 0 && s.Join < len(l.Instructions) {
				if row.Joins += s.Count; s.Count > usual {
					row.JoinPC, usual = int64(l.Instructions[s.Join].PC), s.Count
				}
			}
		}
		if in.Branch && in.Executed > 0 {
			rows = append(rows, row)
		}
	}
	return rows
}

func (r *Run) branchRows() (rows []branchRow) {
	for i := range r.Launches {
		for _, row := range r.Launches[i].branches() {
			row.Launch = int32(i)
			rows = append(rows, row)
		}
	}
	return rows
}

var compression = &zstd.Codec{Level: zstd.SpeedFastest}

// table returns the function that writes rows as a Parquet file.
func table[Row launchRow | instructionRow | stallRow | branchRow](r *Run, rows []Row) func(io.Writer) error {
	return func(w io.Writer) error {
		return parquet.Write(w, rows, parquet.Compression(compression), parquet.PageBufferSize(32<<10),
			parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain),
			parquet.KeyValueMetadata(schemaKey, schemaVersion), parquet.KeyValueMetadata("tracesim.settings", r.Settings))
	}
}

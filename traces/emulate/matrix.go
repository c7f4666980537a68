package emulate

import (
	"encoding/binary"
	"math"

	"github.com/tracesim/tracesim/internal/lanes"
	"github.com/tracesim/tracesim/internal/machine"
	"github.com/tracesim/tracesim/internal/sass"
	"github.com/tracesim/tracesim/internal/softfloat"
)

// A register of a fragment holds eight rows, four lanes each. With 16-bit elements it is thus an 8 × 8 tile, row by row.
// Float products are summed in FP32 with rounding to nearest, where the hardware truncates a wider sum.

var matrices = semantics{"HMMA": hmma, "HGMMA": hgmma, "IMMA": imma, "DMMA": dmma, "LDSM": ldsm, "STSM": ldsm, "MOVM": movm}

// widener turns the registers that hold an 8 × 8 tile of factors into floats.
type widener func(t *lanes.Tile, left, right *lanes.Vec)

func widenF16(t *lanes.Tile, v, _ *lanes.Vec) { lanes.Do.WidenHalves(t, v) }

func widenBF16(t *lanes.Tile, v, _ *lanes.Vec) {
	for i, word := range v {
		t[2*i], t[2*i+1] = math.Float32frombits(word<<16), math.Float32frombits(word&^0xffff)
	}
}

func widenTF32(t *lanes.Tile, left, right *lanes.Vec) {
	const unused = 1<<13 - 1
	for i := range left {
		t[i/4*8+i%4], t[i/4*8+i%4+4] = math.Float32frombits(left[i]&^unused), math.Float32frombits(right[i]&^unused)
	}
}

func transpose(to, from *lanes.Tile) {
	for i := range 8 {
		row := (*[8]float32)(from[8*i:])
		to[i], to[8+i], to[16+i], to[24+i], to[32+i], to[40+i], to[48+i], to[56+i] = row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7]
	}
}

// sums is the accumulator operands of a product. A tile takes two registers, or one if it is FP16.
type sums struct {
	in     []*source
	out    []dest
	narrow bool
}

func (s sums) load(w *warp, t *lanes.Tile, n int) {
	if s.narrow {
		lanes.Do.WidenHalves(t, w.read(s.in[n]))
		return
	}
	even, odd := w.read(s.in[2*n]), w.read(s.in[2*n+1])
	for i := range even {
		t[2*i], t[2*i+1] = math.Float32frombits(even[i]), math.Float32frombits(odd[i])
	}
}

func (s sums) store(w *warp, t *lanes.Tile, n int) {
	if s.narrow {
		for i := range machine.WarpSize {
			low, high := softfloat.F16.Round(float64(t[2*i]), softfloat.Nearest), softfloat.F16.Round(float64(t[2*i+1]), softfloat.Nearest)
			w.regs[s.out[n]][i] = uint32(high<<16 | low)
		}
		return
	}
	even, odd := &w.regs[s.out[2*n]], &w.regs[s.out[2*n+1]]
	for i := range even {
		even[i], odd[i] = math.Float32bits(t[2*i]), math.Float32bits(t[2*i+1])
	}
}

// fragments claims D, A, B and C of a product whose shape is one of those given.
func (d *decoder) fragments(shapes ...string) (out []dest, a, b, c []*source) {
	if d.require(shapes...); d.err != nil {
		d.modifiers, d.operands = nil, nil
		return nil, nil, nil, nil
	}
	const warpBits = 32 * machine.WarpSize
	m, n, k := d.in.MatrixShape()
	factor, sum := d.in.MatrixBits()
	out, a, b, c = d.dests(m*n*sum/warpBits), d.words(m*k*factor/warpBits), d.words(k*n*factor/warpBits), d.words(m*n*sum/warpBits)
	d.suffix("ROW")
	d.suffix("COL")
	return out, a, b, c
}

func (d *decoder) widener() widener {
	return []widener{widenF16, widenBF16, widenTF32}[1+d.choice("BF16", "TF32")]
}

func hmma(d *decoder) step {
	tf32, narrow, widen := d.in.Has("TF32"), d.require("F32", "F16") == 1, d.widener()
	shapes := []string{"1688", "16816"}
	if tf32 {
		shapes = []string{"1684", "1688"}
	}
	out, a, b, c := d.fragments(shapes...)
	steps, total := len(b), sums{c, out, narrow}
	if tf32 {
		steps = 1
	}
	// Only TF32 reads the registers of a next step, as the right half of its tiles.
	a, b = append(a, d.zero(), d.zero()), append(b, d.zero())
	return func(w *warp, _ laneMask) {
		t := &w.sm.tiles
		left, right, scratch := &t[2], &t[3], &t[4]
		total.load(w, &t[0], 0)
		total.load(w, &t[1], 1)
		for k := range steps {
			widen(scratch, w.read(b[k]), w.read(b[k+1]))
			transpose(right, scratch)
			for half := range 2 {
				widen(left, w.read(a[2*k+half]), w.read(a[2*k+half+2]))
				lanes.Do.TileProduct(&t[half], left, right)
			}
		}
		total.store(w, &t[0], 0)
		total.store(w, &t[1], 1)
	}
}

func imma(d *decoder) step {
	kind := func() element {
		i := d.require("S8", "U8", "S4", "U4")
		return element{8 >> (i / 2), i%2 == 0}
	}
	left, right, saturates := kind(), kind(), d.has("SAT")
	shapes := []string{"8816", "16816", "16832"}
	if left.bits == 4 {
		shapes = []string{"8832", "16832", "16864"}
	}
	out, a, b, c := d.fragments(shapes...)
	return func(w *warp, m laneMask) {
		for j := range out {
			for lane := range machine.WarpSize {
				sum, row, column := int64(int32(w.read(c[j])[lane])), lane/4, lane%4*2+j%2
				for k := range 4 * len(b) {
					x, y := w.read(a[k/4*len(out)/2+j/2])[4*row+k%4], w.read(b[k/4])[4*column+k%4]
					for i := range 32 / left.bits {
						sum += left.at(x, i) * right.at(y, i)
					}
				}
				if saturates {
					sum = min(max(sum, math.MinInt32), math.MaxInt32)
				}
				w.sm.results[j][lane] = uint32(sum)
			}
		}
		for j, r := range out {
			w.write(r, m, &w.sm.results[j])
		}
	}
}

func dmma(d *decoder) step {
	out, a, b, c := d.fragments("884", "8X8X4")
	return func(w *warp, m laneMask) {
		x, y := w.readWide(wide{a[0], a[1]}), w.readWide(wide{b[0], b[1]})
		for j := range 2 {
			in, result := w.readWide(wide{c[2*j], c[2*j+1]}), lanes.Pair{Low: &w.sm.results[2*j], High: &w.sm.results[2*j+1]}
			for lane := range machine.WarpSize {
				sum, row, column := math.Float64frombits(in.At(lane)), lane/4, lane%4*2+j
				for k := range 4 {
					sum = math.FMA(math.Float64frombits(x.At(4*row+k)), math.Float64frombits(y.At(4*column+k)), sum)
				}
				result.Set(lane, math.Float64bits(sum))
			}
		}
		for j, r := range out {
			w.write(r, m, &w.sm.results[j])
		}
	}
}

func transposeHalves(to, from *lanes.Vec) {
	in, out := from.Bytes(), to.Bytes()
	for i := range 64 {
		binary.LittleEndian.PutUint16(out[2*i:], binary.LittleEndian.Uint16(in[2*(i%8*8+i/8):]))
	}
}

func movm(d *decoder) step {
	d.require("16")
	d.require("MT88")
	to, a := d.dest(), d.integer()
	return func(w *warp, m laneMask) {
		transposeHalves(&w.sm.temp[0], w.read(a))
		w.write(to, m, &w.sm.temp[0])
	}
}

// ldsm loads or stores up to four tiles. Each group of eight lanes gives the addresses of one tile's rows.
func ldsm(d *decoder) step {
	const rowBytes = 16
	d.require("16")
	transposes, n := d.require("M88", "MT88") == 1, 1<<max(d.choice("1", "2", "4"), 0)
	a := &access{size: rowBytes, writes: d.in.Info().Class == sass.Store}
	if a.writes {
		a.address, a.data = d.address(), d.words(n)
	} else {
		a.results, a.address = d.dests(n), d.address()
	}
	rows := machine.FirstLanes(8 * n)
	return func(w *warp, _ laneMask) {
		at, shared, tile := &w.sm.event.Access, w.block.shared, &w.sm.temp[0]
		a.address.compute(w, &at.Low, nil)
		at.Lanes, at.Contiguous = [machine.Generic]laneMask{machine.Shared: rows}, false
		if !a.check(w, rows, machine.Shared, &at.Low, len(shared), 0) {
			return
		}
		row := func(i, r int) (inTile, inMemory *[rowBytes]byte) {
			return (*[rowBytes]byte)(tile.Bytes()[r*rowBytes:]), (*[rowBytes]byte)(shared[at.Low[8*i+r]:])
		}
		for i, r := range a.results {
			for r := range 8 {
				to, from := row(i, r)
				*to = *from
			}
			orient(&w.regs[r], tile, transposes)
		}
		for i, s := range a.data {
			orient(tile, w.read(s), transposes)
			for r := range 8 {
				from, to := row(i, r)
				*to = *from
			}
			w.sm.changes++
		}
	}
}

func orient(to, from *lanes.Vec, transposes bool) {
	if transposes {
		transposeHalves(to, from)
	} else {
		*to = *from
	}
}

package emulate

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/tracesim/tracesim/internal/lanes"
	"github.com/tracesim/tracesim/internal/machine"
)

// view is the bytes that some lanes access, wherever they are kept.
type view struct {
	memory     []byte
	offsets    *lanes.Vec
	wordStep   int // from one word of a lane's value to the next
	contiguous bool
}

// check reports whether the lanes stay inside a memory of a size and are aligned, and faults if not.
func (a *access) check(w *warp, m laneMask, space machine.Space, offsets *lanes.Vec, size int, high uint32) bool {
	if size >= a.size && m&^lanes.Do.Within(offsets, uint32(min(size-a.size, math.MaxUint32)), uint32(a.size-1)) == 0 {
		return true
	}
	a.reject(w, m, space, offsets, size, high)
	return false
}

func (a *access) reject(w *warp, m laneMask, space machine.Space, offsets *lanes.Vec, size int, high uint32) {
	kind, bad := Misaligned, m&^lanes.Do.Within(offsets, math.MaxUint32, uint32(a.size-1))
	if bad == 0 {
		if kind, bad = OutOfBounds, m; size >= a.size {
			bad &^= lanes.Do.Within(offsets, uint32(min(size-a.size, math.MaxUint32)), 0)
		}
	}
	l, offset := w.sm.launch, offsets[bad.First()]
	var where string
	switch space {
	case machine.Shared:
		where = fmt.Sprintf("offset %d of shared memory, which has %d bytes (see shared_bytes)", int(int32(offset))-l.abi.SharedOrigin, l.SharedBytes)
	case machine.Local:
		where = fmt.Sprintf("depth %d of the stack, which has %d bytes (see stack_bytes)", size-int(int32(offset)), size)
	default:
		where = l.device.describe(uint64(high)<<32 | uint64(offset))
	}
	w.fault(kind, bad, "lane %d accesses %d bytes at %s", bad.First(), a.size, where)
}

// describe places an address relative to the nearest buffer.
func (d *Device) describe(address uint64) string {
	for _, nearest := range []uint64{address >> machine.RegionBits, address>>machine.RegionBits + 1} {
		offset := int64(address - machine.RegionBase(int(nearest)))
		if nearest < machine.Regions && len(d.regions[nearest].bytes) > 0 && max(offset, -offset) < int64(len(d.regions[nearest].bytes))+1<<34 {
			return fmt.Sprintf("offset %d of %s, which has %d bytes", offset, d.regions[nearest].name, len(d.regions[nearest].bytes))
		}
	}
	return fmt.Sprintf("address %#x, which is in no buffer", address)
}

// transfer moves the data of an access that has been checked.
func (a *access) transfer(w *warp, m laneMask, v view, o *operands) {
	switch {
	case a.update != nil:
		a.modify(w, m, v, o)
	case a.writes:
		a.scatter(m, v, &o.data)
	case a.copies:
		for lane := range m.All() {
			to, kept := w.block.shared[o.data[0][lane]:][:a.size], o.data[1][lane]
			clear(to[copy(to[:kept], v.memory[v.offsets[lane]:]):])
		}
	default:
		a.gather(m, v, &o.results)
	}
}

func (a *access) gather(m laneMask, v view, to *[4]*lanes.Vec) {
	switch out := to[0]; {
	case a.size == 4 && v.contiguous && m == machine.AllLanes:
		copy(out.Bytes()[:], v.memory[v.offsets[0]:])
	case a.size == 1:
		for lane := range m.All() {
			out[lane] = extend(uint32(v.memory[v.offsets[lane]]), 8, a.signed)
		}
	case a.size == 2:
		for lane := range m.All() {
			out[lane] = extend(uint32(binary.LittleEndian.Uint16(v.memory[v.offsets[lane]:])), 16, a.signed)
		}
	case a.size == 16 && v.wordStep == 4:
		x, y, z, t := to[0], to[1], to[2], to[3]
		for lane := range m.All() {
			b := (*[16]byte)(v.memory[v.offsets[lane]:])
			x[lane], y[lane] = binary.LittleEndian.Uint32(b[0:]), binary.LittleEndian.Uint32(b[4:])
			z[lane], t[lane] = binary.LittleEndian.Uint32(b[8:]), binary.LittleEndian.Uint32(b[12:])
		}
	default:
		for i, out := range to[:a.size/4] {
			for lane := range m.All() {
				out[lane] = binary.LittleEndian.Uint32(v.memory[int(v.offsets[lane])+i*v.wordStep:])
			}
		}
	}
}

// scatter stores. Of lanes with one address the lowest wins, as on an H100.
func (a *access) scatter(m laneMask, v view, from *[4]*lanes.Vec) {
	switch in := from[0]; {
	case a.size == 4 && v.contiguous && m == machine.AllLanes:
		copy(v.memory[v.offsets[0]:], in.Bytes()[:])
	case a.size == 1:
		for lane := range m.Backward() {
			v.memory[v.offsets[lane]] = byte(in[lane])
		}
	case a.size == 2:
		for lane := range m.Backward() {
			binary.LittleEndian.PutUint16(v.memory[v.offsets[lane]:], uint16(in[lane]))
		}
	default:
		for i, in := range from[:a.size/4] {
			for lane := range m.Backward() {
				binary.LittleEndian.PutUint32(v.memory[int(v.offsets[lane])+i*v.wordStep:], in[lane])
			}
		}
	}
}

// modify performs an atomic, lane after lane.
func (a *access) modify(w *warp, m laneMask, v view, o *operands) {
	n := a.words()
	for lane := range m.All() {
		var old, b, c uint64
		for i := range n {
			old |= uint64(binary.LittleEndian.Uint32(v.memory[int(v.offsets[lane])+i*v.wordStep:])) << (32 * i)
			b |= uint64(o.data[i][lane]) << (32 * i)
			c |= uint64(o.data[(n+i)%len(a.data)][lane]) << (32 * i)
		}
		updated, result := a.update(old, b, c)
		for i := range n {
			binary.LittleEndian.PutUint32(v.memory[int(v.offsets[lane])+i*v.wordStep:], uint32(updated>>(32*i)))
			if o.results[i] != nil {
				o.results[i][lane] = uint32(result >> (32 * i))
			}
		}
		if updated != old {
			w.sm.changes++
		}
	}
}

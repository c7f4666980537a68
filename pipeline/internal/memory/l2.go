package memory

import (
	"slices"

	"github.com/tracesim/tracesim/internal/gpu"
	"github.com/tracesim/tracesim/internal/machine"
	"github.com/tracesim/tracesim/pipeline/internal/series"
)

// L2 is the shared cache and the DRAM behind it. Each line has a home partition. An SM reads through
// its own partition, which keeps a copy of lines from the other; writes go on to the home.
//
// Each resource on a request's way sees it at the cycle it left the SM, and the longest wait counts.
// That keeps every resource's arrivals in order, so that a reservation is all the state it needs.
type L2 struct {
	config             gpu.L2
	dram               gpu.DRAM
	interleave, slices uint64

	read, sector, write, atomic    machine.Ticks
	dramSector, dramRow, dramWrite machine.Ticks

	columns  [][]slice // the slices that a line can be in, one for each partition
	places   []place   // by slice number, twice over
	shards   []shard
	outboxes []*Outbox
}

type place struct {
	column uint16
	home   uint8
	shard  int32
}

// slice is one bank of the cache with its DRAM channel.
type slice struct {
	cache         cache
	port, channel machine.Server
	open          [16]uint64 // the pieces of memory that were read last
}

// shard is the share of the columns that one worker serves.
type shard struct {
	traffic machine.Traffic
	series  *series.Series
	counts  []int32
	order   []*request
	_       [64]byte // keeps workers off each other's cache lines
}

// NewL2 returns an empty cache.
func NewL2(c *gpu.Config) *L2 {
	cyclesPerByte := float64(c.L2.Slices) * float64(c.ClockMHz) / (1e3 * c.DRAM.GBps * c.DRAM.Efficiency)
	l2 := &L2{
		config: c.L2, dram: c.DRAM, interleave: uint64(c.L2.Interleave), slices: uint64(c.L2.Slices),
		read: machine.TicksOf(c.L2.ReadInterval), sector: machine.TicksOf(c.L2.SectorInterval),
		write: machine.TicksOf(c.L2.WriteInterval), atomic: machine.TicksOf(c.L2.AtomicInterval),
		dramSector: machine.TicksOf(cyclesPerByte * machine.SectorBytes),
		dramWrite:  machine.TicksOf(cyclesPerByte * machine.SectorBytes * c.DRAM.WriteCost),
		dramRow:    machine.TicksOf(cyclesPerByte * float64(c.DRAM.RowBytes)),
		columns:    make([][]slice, c.L2.Slices/c.L2.Partitions),
	}
	for i := range l2.columns {
		for range c.L2.Partitions {
			l2.columns[i] = append(l2.columns[i], slice{cache: newCache(c.L2.KiB << 10 / c.L2.Slices)})
		}
	}
	return l2
}

// Start begins a launch that is served in a number of shards. The cache keeps its contents.
func (c *L2) Start(shards int, now, window cycle) {
	c.shards, c.outboxes, c.places = make([]shard, shards), nil, nil
	for i := range c.shards {
		c.shards[i].series = series.New(now, window)
	}
	for _, column := range c.columns {
		for i := range column {
			column[i].port, column[i].channel = machine.Server{}, machine.Server{}
		}
	}
	for i := range 2 * c.config.Slices {
		column := i % c.config.Slices / c.config.Partitions
		c.places = append(c.places, place{uint16(column), uint8(i % c.config.Partitions), int32(column * shards / len(c.columns))})
	}
}

// Traffic returns the launch's counts.
func (c *L2) Traffic() (total machine.Traffic) {
	for i := range c.shards {
		total.Add(c.shards[i].traffic)
	}
	return total
}

// Series returns the launch's DRAM traffic over time.
func (c *L2) Series() *series.Series {
	for _, s := range c.shards[1:] {
		c.shards[0].series.Merge(s.series)
	}
	return c.shards[0].series
}

// Used returns how long the slices and the DRAM channels have been busy in the launch.
func (c *L2) Used() (slices, channels machine.Ticks) {
	for _, column := range c.columns {
		for i := range column {
			slices, channels = slices+column[i].port.Used(), channels+column[i].channel.Used()
		}
	}
	return slices, channels
}

// Serve answers one shard's requests of a window, in the order of cycle, SM and sending.
func (c *L2) Serve(n int, start, end cycle) {
	s := &c.shards[n]
	// The outboxes are in the order of SM and sending, so a stable counting sort by cycle does it.
	s.counts = append(s.counts[:0], make([]int32, end-start+1)...)
	for _, o := range c.outboxes {
		for i := range o.current[n] {
			s.counts[o.current[n][i].time-start+1]++
		}
	}
	for i := 1; i < len(s.counts); i++ {
		s.counts[i] += s.counts[i-1]
	}
	total := int(s.counts[end-start])
	s.order = slices.Grow(s.order[:0], total)[:total]
	for _, o := range c.outboxes {
		for i := range o.current[n] {
			r := &o.current[n][i]
			s.order[s.counts[r.time-start]] = r
			s.counts[r.time-start]++
		}
	}
	for _, r := range s.order {
		near, home := &c.columns[r.column][r.side], &c.columns[r.column][r.home]
		if r.kind == Load {
			r.hits = uint8(r.sectors.count())
			r.time = c.load(r, near, home, s)
			s.traffic.L2Sectors += int64(r.sectors.count())
			s.traffic.L2Hits += int64(r.hits)
		} else {
			r.time = c.store(r, near, home, s)
		}
	}
}

func (c *L2) readCost(s sectors) machine.Ticks { return max(c.read, c.sector*machine.Ticks(s.count())) }

func (c *L2) load(r *request, near, home *slice, t *shard) cycle {
	start := near.port.Reserve(r.time, c.readCost(r.sectors))
	if near == home {
		_, done := c.atHome(r, home, r.sectors, start, t)
		return done
	}
	entry := c.touch(near, r, t)
	if missing := r.sectors &^ entry.valid(); missing != 0 {
		_, done := c.atHome(r, home, missing, start, t)
		entry.add(missing, 0)
		entry.fill = max(entry.fill, int64(done+c.config.FarLatency))
	}
	return max(start+c.config.HitLatency, cycle(entry.fill))
}

// atHome returns a line's entry in its home slice, and when the wanted sectors are there.
func (c *L2) atHome(r *request, home *slice, wanted sectors, start cycle, t *shard) (*cacheLine, cycle) {
	entry := c.touch(home, r, t)
	if missing := wanted &^ entry.valid(); missing != 0 {
		if r.kind == Load {
			r.hits -= uint8(missing.count())
		}
		missing = c.widen(missing) &^ entry.valid()
		busy := c.dramSector * machine.Ticks(missing.count())
		piece := r.line * machine.LineBytes / c.interleave
		if open := &home.open[mix(piece)>>28]; *open != piece {
			*open, busy = piece, max(busy, c.dramRow)
		}
		t.traffic.DRAMRead += int64(missing.count() * machine.SectorBytes)
		entry.add(missing, 0)
		read := home.channel.Reserve(r.time, busy)
		t.series.At(read).DRAMRead += int64(missing.count() * machine.SectorBytes)
		entry.fill = int64(max(start, read) + c.config.HitLatency + c.dram.Latency)
	}
	return entry, max(start+c.config.HitLatency, cycle(entry.fill))
}

// widen rounds sectors out to what DRAM fetches at a time.
func (c *L2) widen(s sectors) sectors {
	switch c.dram.FetchBytes / machine.SectorBytes {
	case 1:
		return s
	case 2:
		return s | s&0b0101<<1 | s&0b1010>>1
	}
	return allSectors
}

// store serves a store, which needs nothing from DRAM, or an atomic, which does.
func (c *L2) store(r *request, near, home *slice, t *shard) cycle {
	busy, wanted := c.write*machine.Ticks(r.cost), sectors(0)
	if r.kind == Atomic {
		busy, wanted = c.atomic*machine.Ticks(r.cost), r.sectors
	}
	start, far := near.port.Reserve(r.time, busy), cycle(0)
	if near != home {
		if far = c.config.FarLatency; r.kind == Atomic {
			start = max(start, home.port.Reserve(r.time, busy))
		} else {
			c.touch(near, r, t).add(r.sectors, 0)
		}
	}
	entry, done := c.atHome(r, home, wanted, start, t)
	entry.add(r.sectors, r.sectors)
	// The line that made room must be on its way out first.
	return max(done, home.channel.Free()) + far
}

// touch finds or makes a line's entry, and writes back the line that it replaces.
func (c *L2) touch(s *slice, r *request, t *shard) *cacheLine {
	entry, evicted := s.cache.touch(r.line)
	if evicted != 0 {
		t.traffic.DRAMWritten += int64(evicted.count() * machine.SectorBytes)
		written := s.channel.Reserve(r.time, max(c.dramWrite*machine.Ticks(evicted.count()), c.dramRow))
		t.series.At(written).DRAMWritten += int64(evicted.count() * machine.SectorBytes)
	}
	return entry
}

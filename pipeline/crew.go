package pipeline

import (
	"runtime"
	"sync/atomic"
)

// crew runs a fixed number of tasks side by side, thousands of times a second.
type crew struct {
	tasks   int
	task    func(int)
	helpers []*helper
}

type helper struct{ begin, done signal }

// signal is a semaphore that spins briefly before it parks. A window is often shorter than a thread takes to wake,
// but spinning for long would burn the time of whoever else needs the core.
type signal struct {
	count atomic.Int32 // -1 while the receiver is parked
	wake  chan struct{}
	_     [48]byte // a cache line of its own
}

const spins = 1 << 17

func (s *signal) send() {
	if s.count.Add(1) == 0 {
		s.wake <- struct{}{}
	}
}

func (s *signal) receive() {
	for range spins {
		if s.count.Load() > 0 {
			break
		}
	}
	if s.count.Add(-1) < 0 {
		<-s.wake
	}
}

func newCrew(tasks int) *crew {
	c := &crew{tasks: tasks, helpers: make([]*helper, min(tasks, runtime.GOMAXPROCS(0))-1)}
	for i := range c.helpers {
		h := new(helper)
		h.begin.wake, h.done.wake, c.helpers[i] = make(chan struct{}, 1), make(chan struct{}, 1), h
		go func() {
			for h.begin.receive(); c.task != nil; h.begin.receive() {
				c.share(i+1, len(c.helpers)+1)
				h.done.send()
			}
		}()
	}
	return c
}

func (c *crew) share(first, stride int) {
	for i := first; i < c.tasks; i += stride {
		c.task(i)
	}
}

// each runs all tasks and waits for them. Unless parallel is set, it does so on the caller's goroutine.
func (c *crew) each(task func(int), parallel bool) {
	if c.task = task; !parallel {
		c.share(0, 1)
		return
	}
	for _, h := range c.helpers {
		h.begin.send()
	}
	c.share(0, len(c.helpers)+1)
	for _, h := range c.helpers {
		h.done.receive()
	}
}

func (c *crew) dismiss() {
	c.task = nil
	for _, h := range c.helpers {
		h.begin.send()
	}
}

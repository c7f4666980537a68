package memory

// combiner holds the latest stores on their way to L2. Another store to one of their lines travels with it.
type combiner [32]waitingStore

type waitingStore struct {
	line    uint64
	leaves  cycle
	sectors sectors
}

// find returns the store to a line that has not left yet, or else an empty one.
func (c *combiner) find(line uint64, now cycle) *waitingStore {
	s := &c[line%uint64(len(c))]
	if s.line != line || s.leaves <= now {
		*s = waitingStore{line: line}
	}
	return s
}

// Package host gives hints about memory to the machine that tracesim runs on. None of them changes a result.
package host

import (
	"sync"
	"unsafe"
)

// hugePage is the size of the large pages of amd64 and arm64.
const hugePage = 2 << 20

// Make is make for a large slice that is used all over. On large pages it takes fewer faults and TLB misses.
func Make[T any](n int) []T {
	s := make([]T, n)
	if size := n * int(unsafe.Sizeof(*new(T))); size >= 2*hugePage {
		start := unsafe.Pointer(unsafe.SliceData(s))
		skip := int(-uintptr(start) % hugePage)
		useHugePages(unsafe.Slice((*byte)(start), size)[skip : skip+(size-skip)/hugePage*hugePage])
	}
	return s
}

// Prefetch starts to bring a value into the processor's cache.
func Prefetch[T any](p *T) { prefetch(unsafe.Pointer(p), unsafe.Sizeof(*p)) }

// PrefetchAll does the same for the elements of a slice.
func PrefetchAll[T any](s []T) {
	prefetch(unsafe.Pointer(unsafe.SliceData(s)), uintptr(len(s))*unsafe.Sizeof(s[0]))
}

// Arena cuts many slices from a few large ones, so that together they can lie on large pages. Goroutines may share it.
type Arena[T any] struct {
	mutex sync.Mutex
	free  []T
	given int // in bytes
}

// Make returns a zeroed slice.
func (a *Arena[T]) Make(n int) []T {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	size := int(unsafe.Sizeof(*new(T)))
	if a.given += n * size; a.given < hugePage/2 {
		return make([]T, n) // a small job would only pay for clearing a large page
	}
	if n > len(a.free) {
		a.free = Make[T](max(n, 4*hugePage/size))
	}
	s := a.free[:n:n]
	a.free = a.free[n:]
	return s
}

// Package host gives hints about memory to the machine that tracesim runs on. None of them changes a result.
package host

import "unsafe"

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

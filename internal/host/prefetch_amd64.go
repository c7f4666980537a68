//go:build !purego

package host

import "unsafe"

//go:noescape
func prefetch(p unsafe.Pointer, size uintptr)

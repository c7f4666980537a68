//go:build !amd64 || purego

package host

import "unsafe"

func prefetch(unsafe.Pointer, uintptr) {}

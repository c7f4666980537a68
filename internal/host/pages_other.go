//go:build !linux

package host

func useHugePages([]byte) {}

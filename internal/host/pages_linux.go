package host

import "golang.org/x/sys/unix"

func useHugePages(pages []byte) {
	_ = unix.Madvise(pages, unix.MADV_HUGEPAGE) // a kernel without them refuses, and small pages do as well
}

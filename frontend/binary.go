package frontend

import (
	"bytes"
	"context"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/tracesim/tracesim/internal/textfile"
)

// machineOf returns the processor that an ELF file is for. It leaves a pipe unread.
func machineOf(path string) (machine elf.Machine, isELF bool) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return 0, false
	}
	file, err := os.Open(path)
	if err != nil {
		return 0, false
	}
	defer func() { _ = file.Close() }()
	// elf.Open refuses older cubins, whose version field holds the toolkit's.
	var header elf.Header32
	err = binary.Read(file, binary.LittleEndian, &header)
	return elf.Machine(header.Machine), err == nil && string(header.Ident[:4]) == elf.ELFMAG
}

// disassemble returns the SASS of a cubin, or of all cubins inside a program or library. It needs NVIDIA's tools on PATH.
func disassemble(ctx context.Context, path string, machine elf.Machine, limit int64) (string, error) {
	path, err := filepath.Abs(path) // so that it cannot be taken for an option
	if err != nil {
		return "", err
	}
	cubins := []string{path}
	if machine != elf.EM_CUDA {
		dir, err := os.MkdirTemp("", "tracesim-")
		if err != nil {
			return "", err
		}
		defer func() { _ = os.RemoveAll(dir) }()
		if err := tool(ctx, dir, io.Discard, "cuobjdump", "-xelf", "all", path); err != nil {
			return "", err
		}
		entries, err := os.ReadDir(dir)
		if cubins = nil; err != nil {
			return "", err
		}
		for _, entry := range entries {
			cubins = append(cubins, filepath.Join(dir, entry.Name()))
		}
	}
	var text strings.Builder
	for _, cubin := range cubins {
		if err := tool(ctx, "", &text, "nvdisasm", "-hex", "-g", cubin); err != nil {
			return "", err
		}
		if text.WriteString("\nFatbin elf code:\n"); int64(text.Len()) > limit {
			return "", fmt.Errorf("its SASS is %w of %d MiB", textfile.ErrTooLarge, limit>>20)
		}
	}
	return text.String(), nil
}

func tool(ctx context.Context, dir string, out io.Writer, name string, args ...string) error {
	var messages bytes.Buffer
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, out, &messages
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, exec.ErrNotFound):
		return fmt.Errorf("it is a binary, and reading one needs %s from the CUDA toolkit on PATH", name)
	case err != nil:
		return fmt.Errorf("%s: %w: %s", name, err, bytes.TrimSpace(messages.Bytes()))
	}
	return nil
}

// Package examples carries the example kernels and launch files inside the binary.
package examples

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

//go:embed *.toml *.cu *.sass
var files embed.FS

// Write copies the examples into a folder. If that would change a file that is already there, it writes nothing.
func Write(dir string) error {
	entries, err := files.ReadDir(".")
	if err != nil {
		return err
	}
	missing := map[string][]byte{}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		wanted, err := files.ReadFile(entry.Name())
		if err != nil {
			return err
		}
		switch present, err := os.ReadFile(path); {
		case errors.Is(err, fs.ErrNotExist):
			missing[path] = wanted
		case err != nil:
			return err
		case !bytes.Equal(present, wanted):
			return fmt.Errorf("%s exists and differs from the example; name another folder", path)
		}
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for path, contents := range missing {
		if err := os.WriteFile(path, contents, 0o666); err != nil {
			return err
		}
	}
	return nil
}

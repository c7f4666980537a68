package cli

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/cobra"

	"github.com/tracesim/tracesim/internal/simtest"
)

func TestOutputThatFailsHalfwayLeavesTheEarlierFileAlone(t *testing.T) {
	path, failure := simtest.Write(t, "out", "earlier"), errors.New("failure")
	err := writeWhole(&cobra.Command{}, path, func(w io.Writer) error {
		_, err := w.Write(make([]byte, 1<<20))
		return errors.Join(err, failure)
	})
	text, _ := os.ReadFile(path)
	files, _ := os.ReadDir(filepath.Dir(path))
	if !errors.Is(err, failure) || string(text) != "earlier" || len(files) != 1 {
		t.Errorf("got %v, %d bytes and the files %v", err, len(text), files)
	}
}

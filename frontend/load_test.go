package frontend_test

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/tracesim/tracesim/frontend"
)

func TestLoadStopsWaitingForStandardInputWhenTheContextEnds(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	stdin := os.Stdin
	os.Stdin = reader
	defer func() { os.Stdin, _, _ = stdin, writer.Close(), reader.Close() }()
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if _, err := frontend.Load(ctx, "-", 1<<20); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
}

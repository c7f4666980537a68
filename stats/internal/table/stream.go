package table

import (
	"io"
	"maps"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// groupRows is the most rows that a Stream holds in memory.
const groupRows = 1 << 18

// Stream writes a table that may be too long to hold. Its strings should come from a small set.
type Stream[Row any] struct{ writer *parquet.GenericWriter[Row] }

// NewStream starts a file.
func NewStream[Row any](w io.Writer) Stream[Row] {
	return Stream[Row]{parquet.NewGenericWriter[Row](w,
		parquet.Compression(compression), parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.RLEDictionary), parquet.MaxRowsPerRowGroup(groupRows))}
}

// Write adds rows.
func (s Stream[Row]) Write(rows []Row) error {
	_, err := s.writer.Write(rows)
	return err
}

// Finish ends the file.
func (s Stream[Row]) Finish(metadata map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(metadata)) {
		s.writer.SetKeyValueMetadata(key, metadata[key])
	}
	return s.writer.Close()
}

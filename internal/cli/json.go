package cli

import (
	"encoding/json"
	"io"
)

// writeIndented is what --json prints.
func writeIndented[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// writeJSON writes an object with one list in it.
func writeJSON[T any](w io.Writer, key string, list []T) error {
	return writeIndented(w, map[string][]T{key: append([]T{}, list...)})
}

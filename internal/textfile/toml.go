package textfile

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

// DecodeTOML fills the struct that into points to. An unknown key is an error with its line.
func DecodeTOML[T any](path, text string, into *T) error {
	err := toml.NewDecoder(strings.NewReader(text)).DisallowUnknownFields().Decode(into)
	if unknown, ok := errors.AsType[*toml.StrictMissingError](err); ok {
		line, _ := unknown.Errors[0].Position()
		return Errorf(path, line, "unknown key %q", strings.Join(unknown.Errors[0].Key(), "."))
	}
	if malformed, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := malformed.Position()
		return Errorf(path, line, "%s", strings.TrimPrefix(malformed.Error(), "toml: "))
	}
	if err != nil {
		return &Error{Path: path, Err: err}
	}
	return nil
}

// LineOf returns the line that sets a key, or else the line of the nearest table that encloses it, or zero.
// The tables of an array count from 0, as in "launch", "1", "grid".
func LineOf(text string, key ...string) int {
	var parser unstable.Parser
	parser.Reset([]byte(text))
	var table []string
	line, depth, seen := 0, 0, map[string]int{}
	for parser.NextExpression() {
		node := parser.Expression()
		var path []string
		if node.Kind == unstable.KeyValue {
			path = slices.Clone(table)
		}
		var at unstable.Range
		for parts := node.Key(); parts.Next(); {
			path, at = append(path, string(parts.Node().Data)), parts.Node().Raw
		}
		if node.Kind == unstable.ArrayTable {
			name := strings.Join(path, ".")
			path = append(path, strconv.Itoa(seen[name]))
			seen[name]++
		}
		if node.Kind != unstable.KeyValue {
			table = path
		}
		if len(path) > depth && len(path) <= len(key) && slices.EqualFunc(path, key[:len(path)], strings.EqualFold) {
			line, depth = parser.Shape(at).Start.Line, len(path)
		}
	}
	return line
}

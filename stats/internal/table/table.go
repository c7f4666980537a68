// Package table stores rows of a struct type as a Parquet file, together with columns whose names are known only at
// run time and which have one value for the whole file.
//
// A row's fields are bool, int32, int64, float64 or string, and their `parquet` tags name the columns.
package table

import (
	"fmt"
	"io"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress/zstd"
)

// Table is the contents of one file.
type Table[Row any] struct {
	Rows          []Row
	Before, After []Constant // the columns on either side of the rows' own
	Metadata      map[string]string
}

// Constant is a column with the same value in every row.
type Constant struct {
	Name  string
	Value any // of one of the types that a field may have
}

// Fields returns the fields of Row that are columns, with those of embedded structs in their place.
func Fields[Row any]() []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(reflect.TypeFor[Row]()), func(f reflect.StructField) bool { return f.Anonymous })
}

// Name returns the name of a field's column.
func Name(f reflect.StructField) string { return f.Tag.Get("parquet") }

// batchRows is how many rows pass to or from the Parquet library at once.
const batchRows = 256

var (
	compression = &zstd.Codec{Level: zstd.SpeedFastest}

	columnTypes = map[reflect.Kind]parquet.Node{
		reflect.Bool: parquet.Leaf(parquet.BooleanType), reflect.Int32: parquet.Int(32), reflect.Int64: parquet.Int(64),
		reflect.Float64: parquet.Leaf(parquet.DoubleType), reflect.String: parquet.String(),
	}
)

// Write writes the table. The same table always gives the same bytes.
func (t Table[Row]) Write(w io.Writer) error {
	fields := Fields[Row]()
	schema, err := t.schema(fields)
	if err != nil {
		return err
	}
	options := []parquet.WriterOption{
		schema, parquet.Compression(compression), parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain),
		parquet.PageBufferSize(32 << 10), // each column allocates one, and most tables are small
	}
	for _, key := range slices.Sorted(maps.Keys(t.Metadata)) {
		options = append(options, parquet.KeyValueMetadata(key, t.Metadata[key]))
	}
	writer := parquet.NewWriter(w, options...)
	for batch := range slices.Chunk(t.Rows, batchRows) {
		rows := make([]parquet.Row, len(batch))
		for i := range batch {
			rows[i] = t.values(reflect.ValueOf(&batch[i]).Elem(), fields)
		}
		if _, err := writer.WriteRows(rows); err != nil {
			return err
		}
	}
	return writer.Close()
}

func (t Table[Row]) schema(fields []reflect.StructField) (*parquet.Schema, error) {
	columns := slices.Clone(t.Before)
	for _, f := range fields {
		columns = append(columns, Constant{Name(f), reflect.Zero(f.Type).Interface()})
	}
	root := orderedGroup{Group: parquet.Group{}}
	for _, c := range append(columns, t.After...) {
		node := columnTypes[reflect.ValueOf(c.Value).Kind()]
		if node == nil {
			return nil, fmt.Errorf("column %q cannot hold a %T", c.Name, c.Value)
		}
		if root.Group[c.Name] != nil {
			return nil, fmt.Errorf("there are two columns %q", c.Name)
		}
		root.Group[c.Name], root.order = node, append(root.order, c.Name)
	}
	return parquet.NewSchema("tracesim", root), nil
}

// orderedGroup keeps its columns in the order given, where a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	order []string
}

func (g orderedGroup) Fields() []parquet.Field {
	return slices.SortedFunc(slices.Values(g.Group.Fields()), func(a, b parquet.Field) int {
		return slices.Index(g.order, a.Name()) - slices.Index(g.order, b.Name())
	})
}

func (t Table[Row]) values(row reflect.Value, fields []reflect.StructField) parquet.Row {
	values := make(parquet.Row, 0, len(t.Before)+len(fields)+len(t.After))
	add := func(v reflect.Value) { values = append(values, valueOf(v).Level(0, 0, len(values))) }
	for _, c := range t.Before {
		add(reflect.ValueOf(c.Value))
	}
	for _, f := range fields {
		add(row.FieldByIndex(f.Index))
	}
	for _, c := range t.After {
		add(reflect.ValueOf(c.Value))
	}
	return values
}

func valueOf(v reflect.Value) parquet.Value {
	switch v.Kind() {
	case reflect.Bool:
		return parquet.BooleanValue(v.Bool())
	case reflect.Int32:
		return parquet.Int32Value(int32(v.Int()))
	case reflect.Int64:
		return parquet.Int64Value(v.Int())
	case reflect.Float64:
		return parquet.DoubleValue(v.Float())
	}
	// Parquet's strings must be UTF-8, which a path in a listing need not be.
	return parquet.ByteArrayValue([]byte(strings.ToValidUTF8(v.String(), "\uFFFD")))
}

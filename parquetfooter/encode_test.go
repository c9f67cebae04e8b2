package parquetfooter

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
)

// obj is a Thrift struct by field id. Its values are bool, int8, int (an i32),
// int64, float64, string, list, dict and obj. Apache's library encodes it, so the
// tests share no mistake with the decoder.
type (
	obj  map[int16]any
	list []any
	dict [][2]any
)

func (o obj) with(id int16, value any) obj {
	o = maps.Clone(o)
	if o[id] = value; value == nil {
		delete(o, id)
	}
	return o
}

func wireType(v any) thrift.TType {
	switch v.(type) {
	case bool:
		return thrift.BOOL
	case int8:
		return thrift.BYTE
	case int:
		return thrift.I32
	case int64:
		return thrift.I64
	case float64:
		return thrift.DOUBLE
	case string:
		return thrift.STRING
	case list:
		return thrift.LIST
	case dict:
		return thrift.MAP
	}
	return thrift.STRUCT
}

type encoder struct {
	thrift.TProtocol
	// descending writes fields from the highest id, which Thrift allows.
	descending bool
}

// write ignores errors, since a memory buffer has none.
func (e encoder) write(value any) {
	ctx := context.Background()
	switch v := value.(type) {
	case bool:
		_ = e.WriteBool(ctx, v)
	case int8:
		_ = e.WriteByte(ctx, v)
	case int:
		_ = e.WriteI32(ctx, int32(v))
	case int64:
		_ = e.WriteI64(ctx, v)
	case float64:
		_ = e.WriteDouble(ctx, v)
	case string:
		_ = e.WriteString(ctx, v)
	case list:
		var first any
		if len(v) > 0 {
			first = v[0]
		}
		_ = e.WriteListBegin(ctx, wireType(first), len(v))
		for _, item := range v {
			e.write(item)
		}
	case dict:
		_ = e.WriteMapBegin(ctx, wireType(v[0][0]), wireType(v[0][1]), len(v))
		for _, pair := range v {
			e.write(pair[0])
			e.write(pair[1])
		}
	case obj:
		ids := slices.Sorted(maps.Keys(v))
		if e.descending {
			slices.Reverse(ids)
		}
		_ = e.WriteStructBegin(ctx, "")
		for _, id := range ids {
			_ = e.WriteFieldBegin(ctx, "", wireType(v[id]), id)
			e.write(v[id])
		}
		_ = e.WriteFieldStop(ctx)
		_ = e.WriteStructEnd(ctx)
	default:
		panic(fmt.Sprintf("cannot encode %T", v))
	}
}

func encodeIn(o obj, descending bool) []byte {
	buffer := thrift.NewTMemoryBuffer()
	encoder{thrift.NewTCompactProtocolConf(buffer, nil), descending}.write(o)
	return buffer.Bytes()
}

func encode(o obj) []byte { return encodeIn(o, false) }

func leaf(name string, repetition, physical int) obj { return obj{1: physical, 3: repetition, 4: name} }

func group(name string, repetition, children int) obj {
	return obj{3: repetition, 4: name, 5: children}
}

// columnMeta is a ColumnMetaData with its required fields.
func columnMeta(values int64) obj {
	return obj{1: 1, 2: list{0}, 3: list{"c"}, 4: 1, 5: values, 6: int64(200), 7: int64(100), 9: int64(4)}
}

func rowGroup(rows int64, metas ...obj) obj {
	chunks := list{}
	for _, meta := range metas {
		chunks = append(chunks, obj{2: int64(0), 3: meta})
	}
	return obj{1: chunks, 2: int64(0), 3: rows}
}

// fileMeta is a FileMetaData of a modern writer, whose root has that many fields.
func fileMeta(fields int, elements list, groups ...any) obj {
	orders := list{}
	for _, e := range elements {
		if e.(obj)[1] != nil {
			orders = append(orders, obj{1: obj{}})
		}
	}
	schema := append(list{obj{4: "schema", 5: fields}}, elements...)
	return obj{1: 1, 2: schema, 3: int64(0), 4: list(groups), 6: "parquet-mr version 1.15.2", 7: orders}
}

// wideMeta has optional int columns with statistics, in row groups of 10 rows.
func wideMeta(columns, groups int) obj {
	var elements, rowGroups list
	var metas []obj
	for i := range columns {
		elements = append(elements, leaf(fmt.Sprint("c", i), optional, physicalInt32))
		metas = append(metas, columnMeta(10).with(12, obj{3: int64(1), 5: le32(9), 6: le32(1)}).
			with(16, obj{3: list{int64(1), int64(9)}}))
	}
	for range groups {
		rowGroups = append(rowGroups, rowGroup(10, metas...))
	}
	return fileMeta(columns, elements, rowGroups...)
}

// asFile puts metadata at the end of a file with that many bytes of pages.
func asFile(metadata []byte, pageBytes int) []byte {
	file := slices.Concat([]byte(magic), make([]byte, pageBytes), metadata)
	return append(binary.LittleEndian.AppendUint32(file, uint32(len(metadata))), magic...)
}

func le32(v int32) string  { return string(binary.LittleEndian.AppendUint32(nil, uint32(v))) }
func le64(v int64) string  { return string(binary.LittleEndian.AppendUint64(nil, uint64(v))) }
func f32(v float32) string { return le32(int32(math.Float32bits(v))) }
func f64(v float64) string { return le64(int64(math.Float64bits(v))) }

func mustDecode(t testing.TB, meta obj) *Footer {
	t.Helper()
	footer, err := new(Decoder).Decode(encode(meta))
	if err != nil {
		t.Fatal(err)
	}
	return footer
}

package parquetfooter

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"statvet/stats"
)

// Values of Parquet's ConvertedType.
const (
	convertedUTF8, convertedMap, convertedMapKeyValue, convertedList, convertedDecimal, convertedDate = 0, 1, 2, 3, 5, 6
	convertedMillis, convertedUint8, convertedUint32, convertedUint64, convertedInterval              = 9, 11, 13, 14, 21
)

func decimalLeaf(physical, precision, scale int) obj {
	return leaf("c", optional, physical).with(10, obj{5: obj{1: scale, 2: precision}})
}

func timestampLeaf(unit int16) obj {
	return leaf("c", optional, physicalInt64).with(10, obj{8: obj{1: true, 2: obj{unit: obj{}}}})
}

func typeName(t stats.Type) string {
	if t.Kind == stats.Decimal {
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	}
	var inner []string
	for _, f := range t.Fields {
		inner = append(inner, typeName(f.Type))
	}
	if inner == nil {
		return string(t.Kind)
	}
	return fmt.Sprintf("%s<%s>", t.Kind, strings.Join(inner, ","))
}

func TestColumnTypes(t *testing.T) {
	i32, i64, binary := leaf("c", optional, physicalInt32), leaf("c", optional, physicalInt64), leaf("c", optional, physicalByteArray)
	aList, aMap := group("l", optional, 1).with(6, convertedList), group("m", optional, 1).with(6, convertedMap)
	for _, c := range []struct {
		name, want string
		elements   list
	}{
		{"bare bytes", "binary", list{binary}},
		{"utf8", "string", list{binary.with(6, convertedUTF8)}},
		{"json", "string", list{binary.with(10, obj{12: obj{}})}},
		{"int8", "tinyint", list{i32.with(10, obj{10: obj{1: int8(8), 2: true}})}},
		{"uint8", "smallint", list{i32.with(6, convertedUint8)}},
		{"uint16", "int", list{i32.with(10, obj{10: obj{1: int8(16), 2: false}})}},
		{"uint32", "bigint", list{i32.with(6, convertedUint32)}},
		{"uint64", "decimal(20,0)", list{i64.with(6, convertedUint64)}},
		{"int96", "timestamp", list{leaf("c", optional, physicalInt96)}},
		{"micros", "timestamp", list{timestampLeaf(2)}},
		{"decimal", "decimal(12,2)", list{decimalLeaf(physicalInt64, 12, 2)}},
		{"old decimal", "decimal(9,3)", list{binary.with(6, convertedDecimal).with(7, 3).with(8, 9)}},
		{"impossible decimal", "int", list{decimalLeaf(physicalInt32, 2, 900)}},
		{"unknown annotation", "binary", list{binary.with(10, obj{2555: obj{}})}},
		{"misplaced annotation", "double", list{leaf("c", optional, physicalDouble).with(6, convertedDate)}},
		{"list", "array<int>", list{aList, group("list", repeated, 1), i32}},
		{"two-level list", "array<int>", list{aList, i32.with(3, repeated)}},
		{"avro list", "array<struct<int>>", list{aList, group("array", repeated, 1), i32}},
		{"thrift list", "array<struct<int>>", list{aList, group("l_tuple", repeated, 1), i32}},
		{"list of pairs", "array<struct<int,bigint>>", list{aList, group("element", repeated, 2), i32, i64}},
		{"two-level lists", "array<array<int>>", list{aList, group("x", repeated, 1).with(6, convertedList), i32.with(3, repeated)}},
		{"bare repeated", "array<bigint>", list{i64.with(3, repeated)}},
		{"bare repeated group", "array<struct<int>>", list{group("g", repeated, 1), i32}},
		{"map", "map<int,bigint>", list{aMap, group("key_value", repeated, 2), i32, i64}},
		{"old map", "map<int,bigint>", list{aMap.with(6, convertedMapKeyValue), group("map", repeated, 2), i32, i64}},
		{"map without values", "map<int>", list{aMap, group("key_value", repeated, 1), i32}},
		{"variant", "variant", list{group("v", optional, 2).with(10, obj{16: obj{}}), binary, binary}},
	} {
		if got := typeName(mustDecode(t, fileMeta(1, c.elements)).Schema.Columns()[0].Type); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

// nestedMeta has 10 rows of a list of strings, 2 null and 1 empty, and of a struct.
func nestedMeta() obj {
	sizes := obj{1: int64(77), 2: list{int64(10), int64(5)}, 3: list{int64(2), int64(1), int64(3), int64(9)}}
	return fileMeta(2, list{
		group("tags", optional, 1).with(6, convertedList).with(9, 7), group("list", repeated, 1),
		leaf("element", optional, physicalByteArray).with(6, convertedUTF8),
		group("point", optional, 2), leaf("x", optional, physicalFixed).with(2, 16), leaf("y", required, physicalInt32),
	}, rowGroup(10,
		columnMeta(15).with(12, obj{3: int64(6)}).with(16, sizes),
		columnMeta(10).with(12, obj{3: int64(7)}), columnMeta(10).with(12, obj{3: int64(4)}),
	))
}

func TestLevels(t *testing.T) {
	schema := mustDecode(t, nestedMeta()).Schema
	fields := []Field{
		{Name: "tags", ID: 7, Kind: stats.Array, Definition: 1, EndLeaf: 1, Children: []Field{
			{Name: "element", Kind: stats.String, Definition: 3, Repetition: 1, EndLeaf: 1},
		}},
		{Name: "point", Kind: stats.Struct, Definition: 1, FirstLeaf: 1, EndLeaf: 3, Children: []Field{
			{Name: "x", Kind: stats.Binary, Definition: 2, FirstLeaf: 1, EndLeaf: 2},
			{Name: "y", Kind: stats.Int, Definition: 1, FirstLeaf: 2, EndLeaf: 3},
		}},
	}
	leaves := []Leaf{
		{Physical: physicalByteArray, MaxDefinition: 3, MaxRepetition: 1},
		{Physical: physicalFixed, Length: 16, MaxDefinition: 2},
		{Physical: physicalInt32, MaxDefinition: 1},
	}
	if diff := cmp.Diff(fields, schema.Fields) + cmp.Diff(leaves, schema.Leaves); diff != "" {
		t.Error(diff)
	}
}

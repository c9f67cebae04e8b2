package parquetfooter

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"statvet/stats"
)

func bounds(lo, hi string) obj           { return obj{3: int64(0), 5: hi, 6: lo} }
func deprecatedBounds(lo, hi string) obj { return obj{1: hi, 2: lo, 3: int64(0)} }

// oneColumn has a row group of 10 rows for each of the Statistics.
func oneColumn(element obj, statistics ...obj) obj {
	var groups list
	for _, s := range statistics {
		groups = append(groups, rowGroup(10, columnMeta(10).with(12, s)))
	}
	return fileMeta(1, list{element}, groups...)
}

func TestBounds(t *testing.T) {
	i32, i64, double := leaf("c", optional, physicalInt32), leaf("c", optional, physicalInt64), leaf("c", optional, physicalDouble)
	unsigned, fixed := i32.with(6, convertedUint32), decimalLeaf(physicalFixed, 4, 2).with(2, 2)
	small, cents := bounds(le32(-1), le32(5)), bounds("\xff\x85", "\x01\x00")
	var none [2]stats.Bound
	both := func(lo, hi float64) [2]stats.Bound { return [2]stats.Bound{stats.Some(lo), stats.Some(hi)} }
	for _, c := range []struct {
		name string
		meta obj
		want [2]stats.Bound
	}{
		{"row groups merge", oneColumn(i32, small, bounds(le32(2), le32(9))), both(-1, 9)},
		{"a null group needs none", oneColumn(i32, small, obj{3: int64(10)}), both(-1, 5)},
		{"a group with values does", oneColumn(i32, small, obj{3: int64(9)}), none},
		{"all null", oneColumn(i32, obj{3: int64(10)}), none},
		{"reversed", oneColumn(i32, bounds(le32(5), le32(1))), none},
		{"wrong width", oneColumn(i64, small), none},
		{"inexact", oneColumn(i32, small.with(7, false)), none},
		{"deprecated, signed", oneColumn(i32, deprecatedBounds(le32(-1), le32(5))).with(7, nil), both(-1, 5)},
		{"unknown column order", oneColumn(i32, small).with(7, list{obj{9: obj{}}}), none},
		{"unknown annotation", oneColumn(i32.with(10, obj{99: obj{}}), small), none},
		{"unsigned", oneColumn(unsigned, bounds(le32(1), le32(-1))), both(1, math.MaxUint32)},
		{"unsigned long", oneColumn(i64.with(6, convertedUint64), bounds(le64(1), le64(-1))), both(1, math.MaxUint64)},
		{"unsigned, deprecated", oneColumn(unsigned, deprecatedBounds(le32(1), le32(5))), none},
		{"unsigned, no column order", oneColumn(unsigned, bounds(le32(1), le32(5))).with(7, nil), none},
		{"float", oneColumn(leaf("c", optional, physicalFloat), bounds(f32(0.1), f32(2))), both(float64(float32(0.1)), 2)},
		{"total order", oneColumn(double, bounds(f64(1), f64(math.Inf(1)))).with(7, list{obj{2: obj{}}}), both(1, math.Inf(1))},
		{"NaN", oneColumn(double, bounds(f64(1), f64(math.NaN()))), none},
		{"int96", oneColumn(leaf("c", optional, physicalInt96), bounds(le64(1)+le32(1), le64(2)+le32(2))), none},
		{"decimal", oneColumn(decimalLeaf(physicalInt32, 5, 2), small), both(-0.01, 0.05)},
		{"fixed decimal", oneColumn(fixed, cents), both(-1.23, 2.56)},
		{"fixed decimal, deprecated", oneColumn(fixed, deprecatedBounds("\x00\x01", "\x00\x02")), none},
		{"fixed decimal, old C++", oneColumn(fixed, cents).with(6, "parquet-cpp version 1.5.1-SNAPSHOT"), none},
		{"fixed decimal, Arrow", oneColumn(fixed, cents).with(6, "parquet-cpp-arrow version 4.0.0"), both(-1.23, 2.56)},
		{"date", oneColumn(i32.with(6, convertedDate), small), both(-1, 5)},
		{"Julian date", oneColumn(i32.with(6, convertedDate), bounds(le32(-200_000), le32(5))), [2]stats.Bound{1: stats.Some(5.0)}},
		{"millis", oneColumn(i64.with(6, convertedMillis), bounds(le64(-1500), le64(1))), both(-1.5, 0.001)},
		{"micros before 1900", oneColumn(timestampLeaf(2), bounds(le64(-3e15), le64(1))), [2]stats.Bound{1: stats.Some(1e-6)}},
		{"nanos", oneColumn(timestampLeaf(3), bounds(le64(0), le64(1700000000123456789))), both(0, 1700000000.123456789)},
	} {
		s := mustDecode(t, c.meta).Summarize(0)
		if got := [2]stats.Bound{s.Min, s.Max}; got != c.want {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestByteArrayBounds(t *testing.T) {
	text := leaf("c", optional, physicalByteArray).with(6, convertedUTF8)
	for _, c := range []struct {
		name string
		meta obj
		kept bool
	}{
		{"empty minimum", oneColumn(text, bounds("", "z")), true},
		{"shortened", oneColumn(text, bounds("a", "z").with(7, false)), true},
		{"deprecated", oneColumn(text, deprecatedBounds("a", "z")), false},
		{"no column order", oneColumn(text, bounds("a", "z")).with(7, nil), false},
		{"interval", oneColumn(leaf("c", optional, physicalFixed).with(6, convertedInterval), bounds("a", "z")), false},
	} {
		if chunk := mustDecode(t, c.meta).RowGroups[0].Chunks[0]; (chunk.Min != nil) != c.kept || (chunk.Max != nil) != c.kept {
			t.Errorf("%s: got %q to %q", c.name, chunk.Min, chunk.Max)
		}
	}
}

func TestDecimalsRoundAsParsingDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		unscaled := new(big.Int).Mul(big.NewInt(r.Int64()-r.Int64()), big.NewInt(r.Int64()))
		unscaled.Rsh(unscaled, r.UintN(126))
		scale := r.IntN(39)
		want, _ := new(big.Rat).SetFrac(unscaled, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(scale)), nil)).Float64()
		complement := new(big.Int).Mod(unscaled, new(big.Int).Lsh(big.NewInt(1), 128))
		if got := scaledBytes(complement.FillBytes(make([]byte, 16)), scale); got != want {
			t.Fatalf("%se-%d: got %v, want %v", unscaled, scale, got, want)
		}
	}
}

func TestNulls(t *testing.T) {
	column := leaf("c", optional, physicalInt32)
	inStruct := func(nulls int64) obj {
		return fileMeta(1, list{group("s", optional, 1), column}, rowGroup(10, columnMeta(10).with(12, obj{3: nulls})))
	}
	var unknown stats.Opt[int64]
	for _, c := range []struct {
		name  string
		meta  obj
		field int
		want  stats.Opt[int64]
	}{
		{"row groups merge", oneColumn(column, obj{3: int64(2)}, obj{3: int64(3)}), 0, stats.Some[int64](5)},
		{"one does not say", oneColumn(column, obj{}, obj{3: int64(3)}), 0, unknown},
		{"negative", oneColumn(column, obj{3: int64(-1)}), 0, unknown},
		{"above the rows", oneColumn(column, obj{3: int64(11)}), 0, unknown},
		{"required", oneColumn(column.with(3, required), obj{}), 0, stats.Some[int64](0)},
		{"list, by its histogram", nestedMeta(), 0, stats.Some[int64](2)},
		{"struct, by a required field", nestedMeta(), 1, stats.Some[int64](4)},
		{"struct, by a field without nulls", inStruct(0), 0, stats.Some[int64](0)},
		{"struct or its field", inStruct(3), 0, unknown},
	} {
		if got := mustDecode(t, c.meta).Summarize(c.field).Nulls; got != c.want {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestSizeStatistics(t *testing.T) {
	footer := mustDecode(t, nestedMeta())
	chunk := footer.RowGroups[0].Chunks[0]
	if chunk.UnencodedBytes != stats.Some[int64](77) || !slices.Equal(chunk.RepetitionLevels, []int64{10, 5}) ||
		!slices.Equal(chunk.DefinitionLevels, []int64{2, 1, 3, 9}) {
		t.Errorf("got %+v", chunk)
	}
	if diff := cmp.Diff(Summary{CompressedBytes: 200, UncompressedBytes: 400, Nulls: stats.Some[int64](4)}, footer.Summarize(1)); diff != "" {
		t.Error(diff)
	}
	for _, histogram := range []list{{}, {int64(10)}, {int64(1), int64(1)}, {int64(-1), int64(11)}} {
		meta := fileMeta(1, list{leaf("c", optional, physicalInt32)}, rowGroup(10, columnMeta(10).with(16, obj{3: histogram})))
		if got := mustDecode(t, meta).RowGroups[0].Chunks[0].DefinitionLevels; got != nil {
			t.Errorf("kept the impossible histogram %v", got)
		}
	}
}

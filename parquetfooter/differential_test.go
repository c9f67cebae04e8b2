package parquetfooter

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/xitongsys/parquet-go/parquet"

	"statvet/stats"
)

func optOf(v *int64) stats.Opt[int64] {
	if v == nil {
		return stats.Opt[int64]{}
	}
	return stats.Some(*v)
}

// referenceChunk restates a chunk as xitongsys/parquet-go decodes it, with its
// bounds whether or not they can be trusted.
func referenceChunk(c *parquet.ColumnChunk) Chunk {
	m := c.MetaData
	want := Chunk{
		Values: m.NumValues, CompressedBytes: m.TotalCompressedSize, UncompressedBytes: m.TotalUncompressedSize,
		Offset: m.DataPageOffset, DataOffset: m.DataPageOffset, Codec: int32(m.Codec),
		OffsetIndexOffset: c.GetOffsetIndexOffset(), OffsetIndexLength: c.GetOffsetIndexLength(),
	}
	if offset := m.GetDictionaryPageOffset(); offset > 0 && (offset < want.Offset || want.Offset == 0) {
		want.Offset = offset
	}
	for _, encoding := range m.Encodings {
		want.Encodings |= 1 << encoding
	}
	for _, s := range m.EncodingStats {
		switch {
		case !strings.HasPrefix(s.PageType.String(), "DATA_PAGE"):
		case strings.HasSuffix(s.Encoding.String(), "DICTIONARY"):
			want.DictionaryPages += s.Count
		default:
			want.OtherPages += s.Count
		}
	}
	if s := m.Statistics; s != nil {
		want.Nulls, want.Distinct = optOf(s.NullCount), optOf(s.DistinctCount)
		want.MinLength, want.MaxLength = int32(max(len(s.Min), len(s.MinValue))), int32(max(len(s.Max), len(s.MaxValue)))
		if want.Min, want.Max = s.MinValue, s.MaxValue; want.Min == nil || want.Max == nil {
			want.Min, want.Max = s.Min, s.Max
		}
	}
	return want
}

// checkAgainstReference compares every field that both decoders know. Bounds may
// be missing from ours only if mayDropBounds.
func checkAgainstReference(t *testing.T, got *Footer, mayDropBounds bool) {
	t.Helper()
	want := parquet.NewFileMetaData()
	buffer := &thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(got.Metadata)}
	if err := want.Read(t.Context(), thrift.NewTCompactProtocolConf(buffer, nil)); err != nil {
		t.Fatal(err)
	}
	if got.CreatedBy != want.GetCreatedBy() || len(got.RowGroups) != len(want.RowGroups) {
		t.Fatalf("got %d groups by %q, want %d by %q", len(got.RowGroups), got.CreatedBy, len(want.RowGroups), want.GetCreatedBy())
	}
	for g, group := range want.RowGroups {
		if got.RowGroups[g].Rows != group.NumRows {
			t.Errorf("group %d: %d rows, want %d", g, got.RowGroups[g].Rows, group.NumRows)
		}
		for i, column := range group.Columns {
			chunk, wantChunk := got.RowGroups[g].Chunks[i], referenceChunk(column)
			if mayDropBounds && chunk.Min == nil {
				wantChunk.Min, wantChunk.Max = nil, nil
			}
			sizeStatistics := cmpopts.IgnoreFields(Chunk{}, "UnencodedBytes", "RepetitionLevels", "DefinitionLevels")
			if diff := cmp.Diff(wantChunk, chunk, sizeStatistics); diff != "" {
				t.Errorf("group %d, column %d (-reference +ours):\n%s", g, i, diff)
			}
			if physical := got.Schema.Leaves[i].Physical; physical != int32(column.MetaData.Type) {
				t.Errorf("column %d has type %d, want %s", i, physical, column.MetaData.Type)
			}
		}
	}
}

func sharedPath(t *testing.T, name string) string {
	t.Helper()
	dir := os.Getenv("STATVET_SHARED")
	if dir == "" {
		t.Skip("STATVET_SHARED does not name the folder of shared test data")
	}
	return filepath.Join(dir, name)
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func readJSON[T any](t *testing.T, path string) map[string]T {
	t.Helper()
	var values map[string]T
	if err := json.Unmarshal(readFile(t, path), &values); err != nil || len(values) == 0 {
		t.Fatalf("%s: %d values, %v", path, len(values), err)
	}
	return values
}

func readBytes(d *Decoder, file []byte) (*Footer, error) {
	return d.Read(bytes.NewReader(file), int64(len(file)))
}

func TestApacheTestFiles(t *testing.T) {
	dir := sharedPath(t, "parquet-testing")
	var d Decoder
	for name, rows := range readJSON[int64](t, filepath.Join(dir, "rows.json")) {
		t.Run(name, func(t *testing.T) {
			footer, err := readBytes(&d, readFile(t, filepath.Join(dir, name)))
			if err != nil {
				t.Fatal(err)
			}
			if footer.Rows != rows {
				t.Errorf("%d rows, want %d", footer.Rows, rows)
			}
			checkAgainstReference(t, footer, true)
		})
	}
}

func TestApacheEncryptedFiles(t *testing.T) {
	dir := sharedPath(t, "parquet-testing")
	if _, err := readBytes(new(Decoder), readFile(t, dir+"/encrypt_columns_and_footer.parquet.encrypted")); !errors.Is(err, ErrEncrypted) {
		t.Errorf("encrypted footer: %v", err)
	}
	footer, err := readBytes(new(Decoder), readFile(t, dir+"/encrypt_columns_plaintext_footer.parquet.encrypted"))
	if err != nil || footer.Rows != 50 {
		t.Errorf("plaintext footer: %+v, %v", footer, err)
	}
}

// The corpus holds each table as four writers wrote it, so their summaries must agree.
func TestCorpusWritersAgree(t *testing.T) {
	dir := sharedPath(t, "corpus")
	for table, truth := range readJSON[struct{ Rows int64 }](t, filepath.Join(dir, "truth.json")) {
		var first *Footer
		for _, writer := range []string{"spark41", "spark35", "pyarrow", "duckdb"} {
			t.Run(table+"_"+writer, func(t *testing.T) {
				footer, err := readBytes(new(Decoder), readFile(t, filepath.Join(dir, table+"_"+writer, "part-0.parquet")))
				if err != nil || footer.Rows != truth.Rows {
					t.Fatalf("want %d rows: %v", truth.Rows, err)
				}
				checkAgainstReference(t, footer, true)
				checkSizeStatistics(t, footer, writer == "spark41" || writer == "pyarrow")
				if first == nil {
					first = footer
				}
				checkSameSummaries(t, first, footer)
			})
		}
	}
}

func checkSizeStatistics(t *testing.T, footer *Footer, want bool) {
	t.Helper()
	for i, leaf := range footer.Schema.Leaves {
		chunk := footer.RowGroups[0].Chunks[i]
		if leaf.Physical == physicalByteArray && chunk.UnencodedBytes.Known != want {
			t.Errorf("leaf %d: unencoded bytes %v", i, chunk.UnencodedBytes)
		}
		if leaf.MaxRepetition > 0 && (chunk.DefinitionLevels != nil && chunk.RepetitionLevels != nil) != want {
			t.Errorf("leaf %d: histograms %v, %v", i, chunk.RepetitionLevels, chunk.DefinitionLevels)
		}
	}
}

func checkSameSummaries(t *testing.T, a, b *Footer) {
	t.Helper()
	for i, field := range a.Schema.Fields {
		x, y := a.Summarize(i), b.Summarize(i)
		if got := b.Schema.Fields[i].Kind; got != field.Kind {
			t.Errorf("%s is %s, want %s", field.Name, got, field.Kind)
		}
		if x.Nulls.Known && y.Nulls.Known && x.Nulls != y.Nulls {
			t.Errorf("%s: nulls %v and %v", field.Name, x.Nulls, y.Nulls)
		}
		if x.Min.Known && y.Min.Known && (x.Min != y.Min || x.Max != y.Max) {
			t.Errorf("%s: %+v and %+v", field.Name, x, y)
		}
	}
}

// unknownValue is a value of any Thrift type, as a later format might add.
func unknownValue(r *rand.Rand, depth int) any {
	values := []any{r.IntN(2) == 0, int8(r.Int()), int(r.Int32()), -r.Int64(), r.Float64(), strings.Repeat("x", r.IntN(200))}
	if depth < 3 {
		inner := unknownValue(r, depth+1)
		values = append(values, list{inner, inner}, dict{{inner, true}, {inner, false}}, obj{int16(1 + r.IntN(40)): inner})
	}
	return values[r.IntN(len(values))]
}

// varied drops some of the optional fields, and sometimes adds an unknown one.
func varied(r *rand.Rand, o obj, optionalIDs ...int16) obj {
	for _, id := range optionalIDs {
		if r.IntN(3) == 0 {
			delete(o, id)
		}
	}
	if r.IntN(4) == 0 {
		o[int16(20+r.IntN(30_000))] = unknownValue(r, 0)
	}
	return o
}

func randomChunk(r *rand.Rand, physical int) obj {
	count := func() int64 { return r.Int64N(1 << r.IntN(39)) }
	bound := func() string {
		if physical == physicalInt64 {
			return le64(count())
		}
		return strings.Repeat("b", r.IntN(300))
	}
	values, dictionary := count(), 4+count()
	statistics := varied(r, obj{3: r.Int64N(values + 1), 4: r.Int64N(values + 1), 5: bound(), 6: bound(), 7: true, 8: true}, 3, 4, 7, 8)
	var pages list
	for range r.IntN(20) {
		pages = append(pages, varied(r, obj{1: r.IntN(4), 2: r.IntN(10), 3: r.IntN(1000)}))
	}
	meta := varied(r, obj{
		1: physical, 2: list{r.IntN(10), r.IntN(10)}, 3: list{"c"}, 4: r.IntN(8), 5: values, 6: count(), 7: count(),
		8: list{obj{1: "key", 2: "value"}}, 9: dictionary + count(), 11: dictionary, 12: statistics, 13: pages, 14: count(),
	}, 8, 11, 12, 13, 14)
	return varied(r, obj{2: count(), 3: meta, 4: 1 + count(), 5: 1 + r.IntN(1000), 6: count(), 7: 9}, 6, 7)
}

func randomMeta(r *rand.Rand) obj {
	var elements, groups list
	for i := range 1 + r.IntN(20) {
		elements = append(elements, varied(r, leaf(fmt.Sprint("c", i), r.IntN(3), []int{physicalInt64, physicalByteArray}[r.IntN(2)])))
	}
	for range r.IntN(4) {
		var chunks list
		for _, e := range elements {
			chunks = append(chunks, randomChunk(r, e.(obj)[1].(int)))
		}
		groups = append(groups, varied(r, obj{1: chunks, 2: int64(1), 3: r.Int64N(1 << 36), 5: int64(4)}, 5))
	}
	return varied(r, fileMeta(len(elements), elements, groups...), 6)
}

func TestGeneratedFooters(t *testing.T) {
	var d Decoder // one for all, so that nothing may leak from a footer into the next
	for seed := range uint64(200) {
		footer, err := d.Decode(encodeIn(randomMeta(rand.New(rand.NewPCG(seed, 0))), seed%4 == 0))
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		if checkAgainstReference(t, footer, false); t.Failed() {
			t.Fatalf("seed %d", seed)
		}
	}
}

package parquetfooter

import (
	"encoding/binary"
	"math"
	"strings"

	"statvet/stats"
)

// sortOrder says which minimum and maximum of a column can be believed.
type sortOrder uint8

const (
	// noOrder covers INT96, intervals, geometry and types that we do not know.
	noOrder sortOrder = iota
	// signedOrder is the order of signed numbers, which every writer has used, in
	// the deprecated min and max too.
	signedOrder
	// declaredOrder covers unsigned numbers and byte arrays, which early writers
	// compared as signed. It holds only for min_value and max_value, in a file
	// that declares its column orders.
	declaredOrder
)

// Members of Parquet's ColumnOrder union.
const (
	typeDefinedOrder = 1
	ieeeTotalOrder   = 2
)

// valueFormat says how a leaf's values are stored and sorted.
type valueFormat struct {
	Leaf
	annotation
	order sortOrder
}

func newValueFormat(e *element, at level) valueFormat {
	f := valueFormat{
		Leaf:       Leaf{Physical: e.physical, MaxDefinition: at.definition, MaxRepetition: at.repetition},
		annotation: e.annotation,
	}
	if e.physical == physicalFixed {
		f.Length = e.length
	}
	understood := e.fits(e.physical)
	if !understood {
		f.annotation = annotation{kind: physicalKind(e.physical)}
	}
	switch {
	case e.physical == physicalInt96, e.kind != "" && !understood:
		f.order = noOrder
	case f.unsigned, e.physical >= physicalByteArray:
		f.order = declaredOrder
	default:
		f.order = signedOrder
	}
	return f
}

// acceptsBounds reports whether lo and hi are well-formed values, neither of them
// NaN. Only strings and binaries may be inexact: a shortened number is another number.
func (f *valueFormat) acceptsBounds(lo, hi []byte, exact bool) bool {
	if f.order == noOrder {
		return false
	}
	if f.Physical >= physicalByteArray && f.kind != stats.Decimal {
		return true
	}
	return exact && f.isNumber(lo) && f.isNumber(hi)
}

// maxDecimalBytes holds maxDecimalDigits.
const maxDecimalBytes = 32

func (f *valueFormat) isNumber(v []byte) bool {
	switch f.Physical {
	case physicalBoolean:
		return len(v) == 1
	case physicalInt32:
		return len(v) == 4
	case physicalInt64:
		return len(v) == 8
	case physicalFloat:
		return len(v) == 4 && !math.IsNaN(plainFloat(v))
	case physicalDouble:
		return len(v) == 8 && !math.IsNaN(plainDouble(v))
	case physicalFixed:
		return len(v) == int(f.Length) && len(v) > 0 && len(v) <= maxDecimalBytes
	}
	return len(v) > 0 && len(v) <= maxDecimalBytes
}

func plainFloat(v []byte) float64 {
	return float64(math.Float32frombits(binary.LittleEndian.Uint32(v)))
}

func plainDouble(v []byte) float64 { return math.Float64frombits(binary.LittleEndian.Uint64(v)) }

// trusts reports whether bounds hold under a member of ColumnOrder, 0 for none.
func (f *valueFormat) trusts(columnOrder int, createdBy string) bool {
	switch columnOrder {
	case 0:
		return f.order == signedOrder
	case typeDefinedOrder:
		// Until it became parquet-cpp-arrow, this writer compared the bytes of
		// decimals wrongly (PARQUET-1655).
		return f.kind != stats.Decimal || f.Physical < physicalByteArray || !strings.HasPrefix(createdBy, "parquet-cpp version")
	case ieeeTotalOrder:
		return f.Physical == physicalFloat || f.Physical == physicalDouble
	}
	return false
}

// dropUntrustedBounds applies the column orders and the writer's name, which come
// after the row groups in the metadata.
func (f *Footer) dropUntrustedBounds(orders []int) {
	formats := f.Schema.formats
	for leaf := range formats {
		order := 0
		if len(orders) == len(formats) {
			order = orders[leaf]
		}
		if formats[leaf].trusts(order, f.CreatedBy) {
			continue
		}
		for _, group := range f.RowGroups {
			group.Chunks[leaf].Min, group.Chunks[leaf].Max = nil, nil
		}
	}
}

package report

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"

	"statvet/stats"
)

// none stands for a value that is unknown or does not apply.
const none = "-"

// Clean makes outside text safe to show on one line. Control characters, line
// breaks and marks that reorder text become visible escapes such as \x1b.
func Clean(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, isControl) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if isControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

func join[S ~string](words []S) string {
	parts := make([]string, len(words))
	for i, word := range words {
		parts[i] = string(word)
	}
	return strings.Join(parts, ", ")
}

// show formats a value that may be unknown.
func show[T comparable](value stats.Opt[T], format func(T) string) string {
	if !value.Known {
		return none
	}
	return format(value.Value)
}

// size formats bytes to three digits. A corrupt statistic can be negative.
func size(bytes int64) string {
	switch {
	case bytes < 0:
		return "-" + humanize.IBytesN(uint64(-(bytes+1))+1, 3)
	case bytes < humanize.KiByte:
		return fmt.Sprintf("%d B", bytes)
	}
	return humanize.IBytesN(uint64(bytes), 3)
}

// shortCount is exact below a million, and has three digits from there on.
func shortCount(n int64) string {
	value := math.Abs(float64(n))
	if value < 1e6 {
		return humanize.Comma(n)
	}
	unit := 1e6
	for _, suffix := range []string{"M", "B", "T"} {
		if value < 999.5*unit {
			return fmt.Sprintf("%.3g%s", float64(n)/unit, suffix)
		}
		unit *= 1000
	}
	return fmt.Sprintf("%.0e", float64(n))
}

// times gives a ratio such as "2.5x" or "1,557x", or "" where there is none.
func times(part, whole int64) string {
	if part <= 0 || whole <= 0 {
		return ""
	}
	if part/whole >= 10 {
		return humanize.Commaf(math.Round(float64(part)/float64(whole))) + "x"
	}
	return fmt.Sprintf("%.1fx", float64(part)/float64(whole))
}

// sizeUnknown reports whether planner bytes are Spark's stand-in for an unknown
// size: 8 EiB, which a compression factor or a projection may have scaled down.
// No real table comes near the 8 PiB from which a size is taken for it.
func sizeUnknown(bytes int64) bool { return bytes >= math.MaxInt64>>10 }

func plannerSize(bytes int64) string {
	if sizeUnknown(bytes) {
		return "unknown"
	}
	return size(bytes)
}

// believedBytes is the size that the audited engine plans with.
func believedBytes(card *stats.Scorecard) stats.Opt[int64] {
	if card.Engine == stats.Spark {
		return card.Planner.Bytes
	}
	return card.Catalog.Bytes
}

// actualRows marks an estimate with ~ and gives a range as low..high.
func actualRows(actual *stats.Actual, format func(int64) string) string {
	switch {
	case actual.RowsBasis == stats.RowsRange && actual.RowsLow.Known && actual.RowsHigh.Known:
		return format(actual.RowsLow.Value) + ".." + format(actual.RowsHigh.Value)
	case actual.RowsBasis == stats.RowsEstimate && actual.Rows.Known:
		return "~" + format(actual.Rows.Value)
	}
	return show(actual.Rows, format)
}

// memorySize marks the size of the rows with ~ unless its bounds prove it exact.
func memorySize(memory *stats.Memory) string {
	if !memory.RowBytes.Known || memory.RowBytesLow.Known && memory.RowBytesLow == memory.RowBytesHigh {
		return show(memory.RowBytes, size)
	}
	return "~" + size(memory.RowBytes.Value)
}

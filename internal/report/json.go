package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"statvet/stats"
)

// writeJSON changes r, which must be Write's own copy.
func writeJSON(out *bufio.Writer, r *stats.Report) error {
	r.SchemaVersion = stats.SchemaVersion
	r.Tables = orEmpty(r.Tables)
	for i := range r.Tables {
		card := &r.Tables[i]
		card.Findings, card.Actions = orEmpty(card.Findings), orEmpty(card.Actions)
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(r); err != nil {
		return err
	}
	// encoding/json leaves DEL, the C1 controls and the bidi marks raw. They can
	// occur only inside strings, where an escape means the same.
	rest := text.String()
	for {
		i := strings.IndexFunc(rest, func(r rune) bool { return r >= unicode.MaxASCII && isControl(r) })
		if i < 0 {
			_, err := out.WriteString(rest)
			return err
		}
		control, width := utf8.DecodeRuneInString(rest[i:])
		fmt.Fprintf(out, `%s\u%04x`, rest[:i], control)
		rest = rest[i+width:]
	}
}

func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

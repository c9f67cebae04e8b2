package report

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"
)

// lineWidth is the number of terminal columns that the text formats fit.
const lineWidth = 100

// style is an ANSI select-graphic-rendition parameter.
type style string

const (
	plain  style = ""
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "32"
	yellow style = "33"
	cyan   style = "36"
)

func (s state) style() style {
	switch s {
	case stateFailed, stateCritical:
		return red
	case stateWarning:
		return yellow
	case stateHealthy:
		return green
	}
	return faint
}

// terminal writes lines for a person to read.
type terminal struct {
	out   *bufio.Writer
	color bool
}

func (t terminal) paint(s style, text string) string {
	if !t.color || s == plain || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + "\x1b[0m"
}

// line writes parts that are already clean.
func (t terminal) line(parts ...string) {
	fmt.Fprintln(t.out, strings.TrimRight(strings.Join(parts, ""), " "))
}

// paragraph cleans and wraps text, with a hanging indent as wide as lead.
func (t terminal) paragraph(lead string, s style, text string) {
	indent := runewidth.StringWidth(lead)
	for _, line := range wrap(Clean(text), lineWidth-indent) {
		t.line(lead, t.paint(s, line))
		lead = strings.Repeat(" ", indent)
	}
}

// wrap breaks text at spaces, and inside a word only where it is longer than a line.
func wrap(text string, width int) []string {
	var lines []string
	used := width
	for word := range strings.SplitSeq(text, " ") {
		wordWidth := runewidth.StringWidth(word)
		if used+1+wordWidth <= width {
			lines[len(lines)-1] += " " + word
			used += 1 + wordWidth
			continue
		}
		lines = append(lines, strings.Split(runewidth.Wrap(word, width), "\n")...)
		used = runewidth.StringWidth(lines[len(lines)-1])
	}
	return lines
}

// columnWidths returns the width of the widest cell in each column.
func columnWidths(rows [][]string) []int {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], runewidth.StringWidth(cell))
		}
	}
	return widths
}

// gutter separates columns.
const gutter = "  "

// alignRight lays out cells, each behind a gutter.
func alignRight(cells []string, widths []int) string {
	var out strings.Builder
	for i, cell := range cells {
		out.WriteString(gutter + runewidth.FillLeft(cell, widths[i]))
	}
	return out.String()
}

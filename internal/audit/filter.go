package audit

import (
	"path"
	"slices"
	"strings"

	"statvet/stats"
)

// Match reports whether a pattern matches a table's full name, in any letter case.
func Match(pattern, name string) bool {
	pattern, name = strings.ToLower(strings.TrimSpace(pattern)), strings.ToLower(name)
	// A slash in a name is an ordinary character, which "*" must match.
	matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(name, "/", "\x00"))
	return matched || pattern == name
}

// filter holds table patterns. An empty one admits every table.
type filter []string

func (f filter) admits(database, name string) bool {
	table := stats.Table{Database: database, Name: name}
	return len(f) == 0 || slices.ContainsFunc(f, func(pattern string) bool { return Match(pattern, table.FullName()) })
}

// mayAdmit reports whether a database can hold an admitted table, judging by the
// text before each pattern's first wildcard. It spares the listing of the others,
// which the user may not be allowed to see.
func (f filter) mayAdmit(database string) bool {
	database = strings.ToLower(database) + "."
	return len(f) == 0 || slices.ContainsFunc(f, func(pattern string) bool {
		prefix := strings.ToLower(strings.TrimSpace(pattern))
		if end := strings.IndexAny(prefix, `*?[\`); end >= 0 {
			prefix = prefix[:end]
		}
		return strings.HasPrefix(database, prefix) || strings.HasPrefix(prefix, database)
	})
}

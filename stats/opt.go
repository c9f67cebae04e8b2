// Package stats is statvet's vocabulary: what a catalog says about a table
// (Table, Claim), what its files show (Inventory, Observation), and the verdict
// (Scorecard). It imports only the standard library.
//
// An unknown value is never zero: it is an empty Opt, and null in JSON.
// Structs gain fields over time, so build them with field names.
package stats

import "encoding/json"

// Opt is a value that may be unknown. The zero Opt is unknown.
type Opt[T comparable] struct {
	Value T
	Known bool
}

// Some returns a known value.
func Some[T comparable](v T) Opt[T] { return Opt[T]{Value: v, Known: true} }

// Or returns the value, or fallback where it is unknown.
func (o Opt[T]) Or(fallback T) T {
	if o.Known {
		return o.Value
	}
	return fallback
}

// MarshalJSON writes the value, or null.
func (o Opt[T]) MarshalJSON() ([]byte, error) {
	if !o.Known {
		return []byte("null"), nil
	}
	return json.Marshal(o.Value)
}

// UnmarshalJSON reads a value or null.
func (o *Opt[T]) UnmarshalJSON(data []byte) error {
	*o = Opt[T]{}
	if string(data) == "null" {
		return nil
	}
	o.Known = true
	return json.Unmarshal(data, &o.Value)
}

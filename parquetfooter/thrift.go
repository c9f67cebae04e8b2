package parquetfooter

import (
	"fmt"
)

// The wire types of Thrift's compact protocol. A boolean field's value is its type.
const (
	tTrue = iota + 1
	tFalse
	tByte
	tI16
	tI32
	tI64
	tDouble
	tBinary
	tList
	tSet
	tMap
	tStruct
	tUUID
)

// tag is a field's id<<4 | wire type. Switching on both at once skips a field of
// an unexpected type, as generated Thrift code does.
type tag int

// stop ends a struct.
const stop tag = 0

func (t tag) id() int   { return int(t >> 4) }
func (t tag) wire() int { return int(t & 15) }

// cursor reads compact Thrift values. The first error sticks and moves it to the
// end, where every value reads as zero and every struct as finished, so callers
// check err once.
type cursor struct {
	buf []byte
	pos int
	err error
}

func (c *cursor) fail(cause error, format string, args ...any) {
	if c.err == nil {
		c.err = fmt.Errorf("%w: %s", cause, fmt.Sprintf(format, args...))
	}
	c.pos = len(c.buf)
}

func (c *cursor) remaining() int { return len(c.buf) - c.pos }

var errOverrun = fmt.Errorf("%w: a value runs past the end of the metadata", ErrCorrupt)

// overrun is fail without a call, so that the hottest methods can be inlined.
func (c *cursor) overrun() {
	if c.err == nil {
		c.err = errOverrun
	}
	c.pos = len(c.buf)
}

func (c *cursor) byte() byte {
	if b := c.take(1); b != nil {
		return b[0]
	}
	return 0
}

// take returns the next n bytes without copying, or nil if there are fewer.
func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.buf)-c.pos) {
		c.overrun()
		return nil
	}
	start := c.pos
	c.pos += int(n)
	return c.buf[start:c.pos:c.pos]
}

// next reads the header of the field after prev, which is stop for the first.
func (c *cursor) next(prev tag) tag {
	if uint(c.pos) >= uint(len(c.buf)) {
		c.overrun()
		return stop
	}
	header := tag(c.buf[c.pos])
	c.pos++
	switch {
	case header.wire() == 0:
		return stop
	case header.id() != 0: // a difference from the previous id
		return prev&^15 + header
	}
	return tag(int16(c.int()))<<4 | header
}

// uvarint leaves it to next to report a number that is cut short: every value is
// in a struct, whose end is then missing.
func (c *cursor) uvarint() (v uint64) {
	for shift := uint(0); uint(c.pos) < uint(len(c.buf)); shift += 7 {
		b := c.buf[c.pos]
		c.pos++
		v |= uint64(b&0x7f) << (shift & 63)
		if b < 0x80 {
			break
		}
	}
	return v
}

// int reads an i16, i32 or i64, which share the zigzag encoding.
func (c *cursor) int() int64 {
	v := c.uvarint()
	return int64(v>>1) ^ -int64(v&1)
}

func (c *cursor) binary() []byte { return c.take(c.uvarint()) }

// length accepts a count of elements only if each can have a byte.
func (c *cursor) length(n uint64) int {
	if n > uint64(c.remaining()) {
		c.fail(ErrCorrupt, "a list claims %d elements where %d bytes remain", n, c.remaining())
		return 0
	}
	return int(n)
}

func (c *cursor) listHeader() (n, wire int) {
	if uint(c.pos) >= uint(len(c.buf)) {
		c.overrun()
		return 0, 0
	}
	header := c.buf[c.pos]
	c.pos++
	count := uint64(header >> 4)
	if count == 15 {
		count = c.uvarint()
	}
	return c.length(count), int(header & 15)
}

// structs starts a list of structs and returns its length.
func (c *cursor) structs() int {
	n, wire := c.listHeader()
	if n > 0 && wire != tStruct {
		c.fail(ErrCorrupt, "a list of structs holds type %d", wire)
		return 0
	}
	return n
}

// ints starts a list of integers of any width and returns its length.
func (c *cursor) ints() int {
	n, wire := c.listHeader()
	if n > 0 && (wire < tI16 || wire > tI64) {
		c.fail(ErrCorrupt, "a list of integers holds type %d", wire)
		return 0
	}
	return n
}

// union reads a union whose members carry nothing of use, and returns the member's id.
func (c *cursor) union() (id int) {
	for t := c.next(stop); t != stop; t = c.next(t) {
		id = t.id()
		c.skip(t)
	}
	return id
}

// skip passes over a field's value.
func (c *cursor) skip(t tag) { c.skipValue(t.wire(), 0) }

func (c *cursor) skipValue(wire, depth int) {
	if depth > maxThriftDepth {
		c.fail(ErrTooLarge, "values nest more than %d deep", maxThriftDepth)
		return
	}
	switch wire {
	case tTrue, tFalse:
	case tByte:
		c.take(1)
	case tI16, tI32, tI64:
		c.uvarint()
	case tDouble:
		c.take(8)
	case tUUID:
		c.take(16)
	case tBinary:
		c.binary()
	case tList, tSet:
		for n, element := c.listHeader(); n > 0 && c.err == nil; n-- {
			c.skipElement(element, depth+1)
		}
	case tMap:
		c.skipMap(depth + 1)
	case tStruct:
		for t := c.next(stop); t != stop; t = c.next(t) {
			c.skipValue(t.wire(), depth+1)
		}
	default:
		c.fail(ErrCorrupt, "unknown Thrift type %d", wire)
	}
}

// skipElement passes over a value in a collection, where a boolean takes a byte.
func (c *cursor) skipElement(wire, depth int) {
	c.skipValue(max(wire, tByte), depth)
}

func (c *cursor) skipMap(depth int) {
	n := c.length(c.uvarint())
	if n == 0 {
		return
	}
	for wires := int(c.byte()); n > 0 && c.err == nil; n-- {
		c.skipElement(wires>>4, depth)
		c.skipElement(wires&15, depth)
	}
}

package parquetfooter

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	// trailerBytes is the metadata's length and the closing magic.
	trailerBytes = 8
	// firstTailBytes holds about 600 column chunks, more than most files have.
	firstTailBytes = 64 << 10
	// minTailBytes costs no more to read than a smaller range does.
	minTailBytes = 16 << 10
	// maxTailBytes keeps one huge footer from inflating the reads that follow it.
	maxTailBytes = 8 << 20
	// headBytes is enough of a file's start to tell its format.
	headBytes = 512
)

// Read reads and decodes the footer of a file of size bytes. That takes one ranged
// read, or two if the footer is much longer than those before it.
func (d *Decoder) Read(r io.ReaderAt, size int64) (*Footer, error) {
	if err := d.readTail(r, max(size, 0)); err != nil {
		return nil, err
	}
	if size < int64(len(magic)+trailerBytes) || !bytes.HasSuffix(d.tail, []byte(magic)) {
		return nil, d.diagnose(r, size)
	}
	length := int64(binary.LittleEndian.Uint32(d.tail[len(d.tail)-trailerBytes:]))
	need := length + trailerBytes
	switch {
	case need > size-int64(len(magic)):
		return nil, fmt.Errorf("%w: it claims %d bytes in a file of %d", ErrCorrupt, length, size)
	case length > maxFooterBytes:
		return nil, tooLarge(length)
	}
	if err := d.extendTail(r, size, int(need)); err != nil {
		return nil, err
	}
	// Leave a quarter of headroom, and shrink slowly after a long footer.
	d.tailBytes = min(max(need+need/4, d.tailBytes-d.tailBytes/8, minTailBytes), maxTailBytes)
	footer, err := d.Decode(d.tail[len(d.tail)-int(need) : len(d.tail)-trailerBytes])
	if err != nil {
		return nil, err
	}
	if offset := footer.lastOffset(); offset > size {
		return nil, fmt.Errorf("%w: its footer places data at byte %d of %d", ErrTruncated, offset, size)
	}
	return footer, nil
}

// readTail reads the file's end into d.tail. It asks for one byte more, to learn
// at no cost whether the file really ends there.
func (d *Decoder) readTail(r io.ReaderAt, size int64) error {
	if d.tailBytes == 0 {
		d.tailBytes = firstTailBytes
	}
	want := int(min(size, d.tailBytes))
	d.tail = slices.Grow(d.tail[:0], want+1)[:want]
	n, err := r.ReadAt(d.tail[:want+1], size-int64(want))
	if n > want {
		return fmt.Errorf("%w of %d bytes", ErrLonger, size)
	}
	return checkRead(n, want, size, err)
}

// extendTail makes d.tail at least need bytes long, by reading what precedes it.
func (d *Decoder) extendTail(r io.ReaderAt, size int64, need int) error {
	missing := need - len(d.tail)
	if missing <= 0 {
		return nil
	}
	d.tail = slices.Grow(d.tail, missing)[:need]
	copy(d.tail[missing:], d.tail)
	n, err := r.ReadAt(d.tail[:missing], size-int64(need))
	return checkRead(n, missing, size, err)
}

func checkRead(n, want int, size int64, err error) error {
	switch {
	case n >= want:
		return nil
	case err == nil || errors.Is(err, io.EOF):
		return fmt.Errorf("%w: shorter than its stated size of %d bytes", ErrTruncated, size)
	}
	return fmt.Errorf("read footer: %w", err)
}

// lastOffset is where the file's last column chunk starts.
func (f *Footer) lastOffset() int64 {
	if len(f.RowGroups) == 0 || len(f.Schema.Leaves) == 0 {
		return 0
	}
	return f.RowGroups[len(f.RowGroups)-1].Chunks[len(f.Schema.Leaves)-1].Offset
}

// diagnose says why a file does not end as Parquet does.
func (d *Decoder) diagnose(r io.ReaderAt, size int64) error {
	if size <= 0 {
		return ErrEmpty
	}
	if size > int64(len(magic)+trailerBytes) && bytes.HasSuffix(d.tail, []byte(encryptedMagic)) {
		return fmt.Errorf("%w: it cannot be read without the key", ErrEncrypted)
	}
	head := d.tail[:min(size, headBytes)]
	if int64(len(d.tail)) < size {
		n, err := r.ReadAt(head, 0)
		if err := checkRead(n, len(head), size, err); err != nil {
			return err
		}
	}
	if start := string(head[:min(len(head), len(magic))]); strings.HasPrefix(magic, start) || start == encryptedMagic {
		return fmt.Errorf("%w: it starts as Parquet but has no footer, so it was cut short or is still being written", ErrTruncated)
	}
	if format := otherFormat(head); format != "" {
		return fmt.Errorf("%w: it looks like %s", ErrNotParquet, format)
	}
	return ErrNotParquet
}

// otherFormat names the format that a file's first bytes show, if they show one.
func otherFormat(head []byte) string {
	for _, format := range [...]struct{ magic, name string }{
		{"ORC", "ORC"}, {"Obj\x01", "Avro"}, {"\x1f\x8b", "gzip"}, {"SEQ\x06", "a SequenceFile"},
	} {
		if bytes.HasPrefix(head, []byte(format.magic)) {
			return format.name
		}
	}
	if strings.HasPrefix(http.DetectContentType(head), "text/") {
		return "text"
	}
	return ""
}

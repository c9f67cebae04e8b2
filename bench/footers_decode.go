package main

import (
	"bytes"
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/apache/thrift/lib/go/thrift"
	"github.com/xitongsys/parquet-go/parquet"

	"statvet/parquetfooter"
)

// chunksPerRun makes the faster decoder run for about a tenth of a second.
const chunksPerRun = 500_000

// decodeReference gives xitongsys/parquet-go its fastest input, a memory buffer.
func decodeReference(metadata []byte) error {
	buffer := &thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(metadata)}
	return parquet.NewFileMetaData().Read(context.Background(), thrift.NewTCompactProtocolConf(buffer, nil))
}

// decoding compares the decoders on footers in memory, on one goroutine.
func (f *footers) decoding(samples []sample) error {
	var chunks int
	var allocations [2]uint64
	timed := func(allocated *uint64, decode func([]byte) error) func() (usage, error) {
		return func() (usage, error) {
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			started := time.Now()
			chunks = 0
			for i := 0; chunks < chunksPerRun; i++ {
				s := &samples[i%len(samples)]
				if err := decode(s.metadata); err != nil {
					return usage{}, err
				}
				chunks += max(s.chunks, 1)
			}
			wall := time.Since(started)
			runtime.ReadMemStats(&after)
			*allocated = after.Mallocs - before.Mallocs
			return usage{wall: wall}, nil
		}
	}
	var decoder parquetfooter.Decoder
	ours, peer, err := f.compare(
		timed(&allocations[0], func(metadata []byte) error { _, err := decoder.Decode(metadata); return err }),
		timed(&allocations[1], decodeReference),
	)
	if err != nil {
		return err
	}
	const line = "  %-14s %6d ns, %5.2f allocations\n"
	fmt.Fprintln(f.out, "Decoding, for each column chunk")
	fmt.Fprintf(f.out, line, "parquetfooter", ours.wall.Nanoseconds()/int64(chunks), float64(allocations[0])/float64(chunks))
	fmt.Fprintf(f.out, line, "xitongsys", peer.wall.Nanoseconds()/int64(chunks), float64(allocations[1])/float64(chunks))
	speedup := ratio(peer.wall, ours.wall)
	f.target(speedup >= minSpeedup, "%.1f times as fast, target %d", speedup, minSpeedup)
	return nil
}

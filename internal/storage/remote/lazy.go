package remote

import (
	"context"
	"time"
)

// failureMemory spares each table the seconds that a vain search for credentials takes.
const failureMemory = 30 * time.Second

// Lazy returns a function that calls create when first needed, and keeps its
// result: a value for good, and an error for a while. It is safe for concurrent use.
func Lazy[T any](create func(context.Context) (T, error)) func(context.Context) (T, error) {
	var (
		turn  = make(chan struct{}, 1)
		value T
		err   error
		tried time.Time
	)
	return func(ctx context.Context) (T, error) {
		select {
		case turn <- struct{}{}:
			defer func() { <-turn }()
		case <-ctx.Done():
			return *new(T), ctx.Err()
		}
		if tried.IsZero() || err != nil && time.Since(tried) > failureMemory {
			value, err = create(ctx)
			if tried = time.Now(); err != nil && ctx.Err() != nil {
				tried = time.Time{} // the caller's fault
			}
		}
		return value, err
	}
}

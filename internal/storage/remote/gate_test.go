package remote

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"statvet/stats"
)

// answers returns a sender that fails in these ways, and then succeeds.
func answers(errs ...error) func(context.Context) error {
	return func(context.Context) (err error) {
		if len(errs) > 0 {
			err, errs = errs[0], errs[1:]
		}
		return err
	}
}

func always(err error) func(context.Context) error { return func(context.Context) error { return err } }

func silent(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }

func TestThrottledRequestsWaitLongerEachTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, started := NewMeter(0, time.Minute).NewGate(), time.Now()
		busy := StatusError(http.StatusServiceUnavailable, nil, "")
		err := gate.Do(t.Context(), Request{Listing: true}, answers(busy, busy, busy, busy, busy))
		if waited := time.Since(started); err != nil || waited < 775*time.Millisecond || waited > 1550*time.Millisecond {
			t.Errorf("%v after %s", err, waited)
		}
		if got, want := gate.Usage(), (stats.StorageUsage{Requests: 6, Listings: 6, Retries: 5, Throttled: 5}); got != want {
			t.Errorf("got %+v", got)
		}
		started = time.Now()
		err = gate.Do(t.Context(), Request{}, answers(StatusError(http.StatusTooManyRequests, http.Header{"Retry-After": {"7"}}, "")))
		if waited := time.Since(started); err != nil || waited != 7*time.Second {
			t.Errorf("%v after %s, where the server asked for 7s", err, waited)
		}
	})
}

func TestAttemptsFollowTheKindOfFailure(t *testing.T) {
	for name, c := range map[string]struct {
		send     func(context.Context) error
		attempts int64
	}{
		"HTTP 403":            {always(StatusError(http.StatusForbidden, nil, "")), 1},
		"HTTP 404":            {always(StatusError(http.StatusNotFound, nil, "")), 1},
		"no credentials":      {always(errors.New("no credentials")), 1},
		"HTTP 500":            {always(StatusError(http.StatusInternalServerError, nil, "")), maxAttempts},
		"EOF":                 {always(NetworkError(io.EOF)), maxAttempts},
		"refused":             {always(&Error{Kind: Unreachable, Message: "refused"}), maxUnreachable},
		"no answer within 1s": {silent, maxTimeouts},
	} {
		synctest.Test(t, func(t *testing.T) {
			gate := NewMeter(0, time.Second).NewGate()
			err := gate.Do(t.Context(), Request{}, c.send)
			if err == nil || !strings.Contains(err.Error(), name) || errors.Is(err, io.EOF) || gate.Usage().Requests != c.attempts {
				t.Errorf("%s: %v after %+v", name, err, gate.Usage())
			}
		})
	}
}

func TestTheCapCoversAllGatesAndRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		meter, started := NewMeter(2, time.Second), time.Now()
		var calls sync.WaitGroup
		for range 50 {
			calls.Go(func() {
				// The wait for a turn is longer than the timeout, and no part of it.
				if err := meter.NewGate().Do(t.Context(), Request{}, answers(NetworkError(io.EOF))); err != nil {
					t.Error(err)
				}
			})
		}
		calls.Wait()
		if took := time.Since(started); meter.Usage().Requests != 100 || took.Round(time.Millisecond) != 49500*time.Millisecond {
			t.Errorf("%+v in %s", meter.Usage(), took)
		}
	})
}

func TestAnOutageCostsLittleAndEnds(t *testing.T) {
	for name, send := range map[string]func(context.Context) error{"failing": always(NetworkError(io.EOF)), "silent": silent} {
		synctest.Test(t, func(t *testing.T) {
			gate := NewMeter(0, time.Second).NewGate()
			for range outageCalls {
				_ = gate.Do(t.Context(), Request{}, send)
			}
			started := time.Now()
			for range 1000 {
				if gate.Do(t.Context(), Request{}, send) == nil {
					t.Fatal("a call succeeded")
				}
			}
			if took := time.Since(started); took > 0 {
				t.Errorf("%s: 1,000 calls took %s", name, took)
			}
			time.Sleep(outagePause)
			if err := errors.Join(gate.Do(t.Context(), Request{}, answers()), gate.Do(t.Context(), Request{}, answers(NetworkError(io.EOF)))); err != nil {
				t.Errorf("%s: afterwards: %v", name, err)
			}
		})
	}
}

func TestCancellationEndsTheWait(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		started := time.Now()
		err := NewMeter(0, time.Minute).NewGate().Do(ctx, Request{}, always(&Error{Kind: Throttled, RetryAfter: time.Minute}))
		if !errors.Is(err, context.Canceled) || time.Since(started) != time.Second {
			t.Errorf("%v after %s", err, time.Since(started))
		}
	})
}

func TestLazyKeepsAValueAndForgetsAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		calls, create := 0, answers(errors.New("not yet"))
		get := Lazy(func(ctx context.Context) (int, error) { calls++; return calls, create(ctx) })
		for i, want := range []int{1, 1, 2, 2, 2, 2} {
			if got, err := get(t.Context()); got != want || (err != nil) != (want == 1) {
				t.Errorf("call %d: %d, %v", i, got, err)
			}
			time.Sleep(failureMemory * 2 / 3)
		}
	})
}

func TestReadRangeIsShortOnlyAtTheEnd(t *testing.T) {
	for _, c := range []struct {
		offset             int64
		body, contentRange string
		length             int64
		want               string // or "!" for an error
	}{
		{2, "cdef", "bytes 2-5/9", 4, "cdef"},
		{2, "cd", "bytes 2-3/4", 2, "cd"},
		{0, "abcdef", "", 6, "abcd"},
		{0, "", "", 0, ""},
		{2, "cd", "bytes 2-5/9", 4, "!"},
		{2, "cd", "bytes 2-3/9", 2, "!"},
		{2, "", "bytes 2-5/9", 4, "!"},
		{2, "abcdef", "", 6, "!"},
		{2, "abcd", "bytes 0-3/9", 4, "!"},
		{2, "cdef", "pages 2", 4, "!"},
	} {
		p := make([]byte, 4)
		n, err := ReadRange(p, c.offset, io.NopCloser(strings.NewReader(c.body)), c.contentRange, c.length)
		if (err != nil) != (c.want == "!") || err == nil && string(p[:n]) != c.want || errors.Is(err, io.EOF) {
			t.Errorf("%+v: %q, %v", c, p[:n], err)
		}
	}
}

func FuzzReadRange(f *testing.F) {
	f.Add("cdef", "bytes 2-5/9", int64(4), uint32(2))
	f.Fuzz(func(t *testing.T, body, contentRange string, length int64, offset uint32) {
		p := make([]byte, 4)
		n, err := ReadRange(p, int64(offset), io.NopCloser(strings.NewReader(body)), contentRange, length)
		if !strings.HasPrefix(body, string(p[:n])) || errors.Is(err, io.EOF) {
			t.Errorf("%q, %v", p[:n], err)
		}
	})
}

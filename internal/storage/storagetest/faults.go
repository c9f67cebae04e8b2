package storagetest

import (
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"
)

// Faults stands before a server, and delays, spoils and counts its requests.
type Faults struct {
	Next  http.Handler
	Delay time.Duration
	// Share of the requests fail, in turn by throttling, a server error, a dropped
	// connection, and an answer that breaks off halfway.
	Share float64

	mutex  sync.Mutex
	random *rand.Rand
	counts Counts
}

// Counts are the requests that a server saw. Listings are S3's.
type Counts struct{ Requests, Listings, Spoiled int }

// Take returns the counts since it was last called.
func (f *Faults) Take() (counts Counts) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	counts, f.counts = f.counts, Counts{}
	return counts
}

// draw counts a request, and returns the number of its fault, or 0.
func (f *Faults) draw(r *http.Request) int {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.random == nil {
		f.random = rand.New(rand.NewPCG(1, 1))
	}
	if f.counts.Requests++; IsListing(r) {
		f.counts.Listings++
	}
	if f.random.Float64() >= f.Share {
		return 0
	}
	f.counts.Spoiled++
	return 1 + (f.counts.Spoiled-1)%4
}

func (f *Faults) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	fault := f.draw(r)
	time.Sleep(f.Delay)
	switch fault {
	case 0:
		f.Next.ServeHTTP(w, r)
	case 1:
		Refuse(w, http.StatusServiceUnavailable, "SlowDown", "Please reduce your request rate.")
	case 2:
		Refuse(w, http.StatusInternalServerError, "InternalError", "We encountered an internal error.")
	case 3:
		panic(http.ErrAbortHandler)
	case 4:
		whole := httptest.NewRecorder()
		f.Next.ServeHTTP(whole, r)
		maps.Copy(w.Header(), whole.Header())
		w.WriteHeader(whole.Code)
		_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
}

// Package storagetest holds the contract that every store must meet, a stand-in
// for S3, and the means to make any server slow or unreliable.
package storagetest

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"hash/crc32"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
)

// S3 is a stand-in for one bucket, of any name, in path style. It checks no signature.
type S3 struct {
	// PageSize is the most keys in a page; zero means 1,000.
	PageSize int

	mutex   sync.Mutex
	objects map[string]s3Object
	// keys is sorted, or nil after a change.
	keys []string
}

type s3Object struct {
	data []byte
	etag string
}

// Put stores an object, and keeps the slice.
func (s *S3) Put(key string, data []byte) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.objects == nil {
		s.objects = map[string]s3Object{}
	}
	s.objects[key], s.keys = s3Object{data, fmt.Sprintf(`"%08x"`, crc32.ChecksumIEEE(data))}, nil
}

// written is every object's time, long enough ago for an audit not to wait for its writer.
func written() time.Time { return time.Date(2024, 1, 2, 3, 4, 5, 0, time.UTC) }

// Refuse answers with an error in S3's form.
func Refuse(w http.ResponseWriter, status int, code, message string) {
	w.WriteHeader(status)
	fmt.Fprintf(w, "<Error><Code>%s</Code><Message>%s</Message></Error>", code, message)
}

// IsListing reports whether a request is S3's ListObjectsV2.
func IsListing(r *http.Request) bool { return r.URL.Query().Has("list-type") }

func (s *S3) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		Refuse(w, http.StatusMethodNotAllowed, "MethodNotAllowed", "an audit only reads")
		return
	}
	if IsListing(r) {
		_ = xml.NewEncoder(w).Encode(s.list(r)) // the client may have left
		return
	}
	_, key, _ := strings.Cut(r.URL.Path[1:], "/")
	s.mutex.Lock()
	object, found := s.objects[key]
	s.mutex.Unlock()
	switch {
	case !found:
		Refuse(w, http.StatusNotFound, "NoSuchKey", "The specified key does not exist.")
	case len(object.data) == 0 && r.Header.Get("Range") != "":
		Refuse(w, http.StatusRequestedRangeNotSatisfiable, "InvalidRange", "The requested range is not satisfiable")
	default:
		w.Header().Set("ETag", object.etag)
		w.Header().Set("Content-Type", "application/octet-stream")
		http.ServeContent(w, r, "", written(), bytes.NewReader(object.data))
	}
}

type s3Entry struct {
	Key, ETag    string
	Size         int
	LastModified time.Time
}

type s3Folder struct{ Prefix string }

type s3Page struct {
	XMLName               xml.Name `xml:"ListBucketResult"`
	IsTruncated           bool
	NextContinuationToken string `xml:",omitempty"`
	Contents              []s3Entry
	CommonPrefixes        []s3Folder
}

// list pages by position in the sorted keys.
func (s *S3) list(r *http.Request) (page s3Page) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.keys == nil {
		s.keys = slices.Sorted(maps.Keys(s.objects))
	}
	prefix, room := r.FormValue("prefix"), 1000
	if s.PageSize > 0 {
		room = s.PageSize
	}
	if wanted, err := strconv.Atoi(r.FormValue("max-keys")); err == nil {
		room = min(room, wanted)
	}
	at, err := strconv.Atoi(r.FormValue("continuation-token"))
	if err != nil {
		at, _ = slices.BinarySearch(s.keys, prefix)
	}
	more := func(prefix string) bool { return at < len(s.keys) && strings.HasPrefix(s.keys[at], prefix) }
	for ; room > 0 && more(prefix); room-- {
		key := s.keys[at]
		if name, _, deeper := strings.Cut(key[len(prefix):], "/"); deeper && r.FormValue("delimiter") == "/" {
			page.CommonPrefixes = append(page.CommonPrefixes, s3Folder{prefix + name + "/"})
			for more(prefix + name + "/") {
				at++
			}
			continue
		}
		page.Contents = append(page.Contents, s3Entry{key, s.objects[key].etag, len(s.objects[key].data), written()})
		at++
	}
	if page.IsTruncated = more(prefix); page.IsTruncated {
		page.NextContinuationToken = strconv.Itoa(at)
	}
	return page
}

// S3Properties are the settings for a server, with keys of their own, so that the
// SDK looks nowhere else for credentials.
func S3Properties(endpoint string) map[string]string {
	return map[string]string{
		"s3.endpoint": endpoint, "s3.region": "us-east-1", "s3.access-key-id": "lab-reader", "s3.secret-access-key": "lab-reader-secret",
	}
}

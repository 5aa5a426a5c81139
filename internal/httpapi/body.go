package httpapi

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/goccy/go-json/jsontext"
)

const (
	maxCopied = 16 << 10 // see seal
	maxPooled = 8 << 20
)

var buffers = sync.Pool{New: func() any { return new(buffer) }}

// buffer is what one request leaves for the next.
type buffer struct {
	bytes   []byte
	strings []quoted // in bytes, in order
}

type quoted struct {
	text       string
	start, end int
}

// Body is a request body in a reused buffer: a long run sends its whole history
// at every step, and allocating for it would cost more than writing it.
// Bytes that are ready need no buffer: put them in a literal.
type Body struct {
	Bytes []byte // only append to it, or change what follows the last string

	mu      sync.Mutex
	pooled  *buffer
	strings int // how many have been quoted
	opened  bool
	first   bytes.Reader // for the first attempt, which is mostly the only one
}

// NewBody returns an empty body to append to. Release it once the response has been read.
func NewBody() *Body {
	pooled := buffers.Get().(*buffer)
	return &Body{Bytes: pooled.bytes[:0], pooled: pooled}
}

// Quote appends s as a JSON string, in which invalid UTF-8 becomes U+FFFD. A
// request mostly begins as the last one did, and for as long as it does, the
// buffer has each string in place already.
func (b *Body) Quote(s string) {
	known, start := b.pooled.strings, len(b.Bytes)
	if i := b.strings; i < len(known) && known[i].start == start && known[i].text == s {
		b.Bytes = b.Bytes[:known[i].end]
	} else {
		b.forgetRest()
		b.Bytes, _ = jsontext.AppendQuote(b.Bytes, s)
		b.pooled.strings = append(b.pooled.strings, quoted{s, start, len(b.Bytes)})
	}
	b.strings++
}

// forgetRest lets go of the earlier request's strings that this one has not repeated.
func (b *Body) forgetRest() {
	b.pooled.strings = slices.Delete(b.pooled.strings, b.strings, len(b.pooled.strings))
}

// Release gives the buffer back. A transport may still be sending, if the server
// answered early; its next read then fails, and never sees another request's bytes.
func (b *Body) Release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pooled != nil && cap(b.Bytes) <= maxPooled {
		b.forgetRest()
		b.pooled.bytes = b.Bytes
		buffers.Put(b.pooled)
	}
	b.Bytes, b.pooled = nil, nil
}

// Renew releases b, and returns an empty body in its place.
func (b *Body) Renew() *Body {
	b.Release()
	return NewBody()
}

// seal ends the writing. A small body is copied, because net/http sends one that it knows
// to be in memory together with the headers, and other runs can then use the buffer.
func (b *Body) seal() {
	if b.pooled != nil && len(b.Bytes) <= maxCopied {
		copied := bytes.Clone(b.Bytes)
		b.Release()
		b.Bytes = copied
	}
}

func (b *Body) open() (io.ReadCloser, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch {
	case b.pooled != nil:
		return io.NopCloser(&bodyReader{body: b}), nil
	case b.opened:
		return io.NopCloser(bytes.NewReader(b.Bytes)), nil
	}
	b.opened = true
	b.first.Reset(b.Bytes)
	return io.NopCloser(&b.first), nil
}

type bodyReader struct {
	body   *Body
	offset int
}

func (r *bodyReader) Read(p []byte) (int, error) {
	r.body.mu.Lock()
	defer r.body.mu.Unlock()
	switch {
	case r.body.pooled == nil:
		return 0, http.ErrBodyReadAfterClose
	case r.offset == len(r.body.Bytes):
		return 0, io.EOF
	}
	n := copy(p, r.body.Bytes[r.offset:])
	r.offset += n
	return n, nil
}

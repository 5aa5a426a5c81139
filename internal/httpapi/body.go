package httpapi

import (
	"bytes"
	"io"
	"net/http"
	"sync"
)

const (
	maxCopied = 16 << 10 // see open
	maxPooled = 8 << 20
)

var buffers = sync.Pool{New: func() any { return new([]byte) }}

// Body is a request body in a reused buffer: a long run sends its whole history
// at every step, and allocating for it would cost more than writing it.
type Body struct {
	Bytes []byte

	mu     sync.Mutex
	pooled *[]byte
}

// NewBody returns an empty body to append to. Release it once the response has been read.
func NewBody() *Body {
	pooled := buffers.Get().(*[]byte)
	return &Body{Bytes: (*pooled)[:0], pooled: pooled}
}

// Release gives the buffer back. A transport may still be sending, if the server
// answered early; its next read then fails, and never sees another request's bytes.
func (b *Body) Release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pooled != nil && cap(b.Bytes) <= maxPooled {
		*b.pooled = b.Bytes
		buffers.Put(b.pooled)
	}
	b.Bytes, b.pooled = nil, nil
}

// open copies a small body, because net/http sends one that it knows to be in
// memory together with the headers.
func (b *Body) open() (io.ReadCloser, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.Bytes) <= maxCopied {
		return io.NopCloser(bytes.NewReader(bytes.Clone(b.Bytes))), nil
	}
	return io.NopCloser(&bodyReader{body: b}), nil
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

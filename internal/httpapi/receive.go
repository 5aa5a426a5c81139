package httpapi

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/reins/reins/internal/sse"
	"github.com/reins/reins/provider"
)

const (
	// MaxReply bounds a plain reply, one event, or all that a stream's events carry.
	MaxReply  = 32 << 20
	maxStream = 128 << 20 // a stream with its framing; 128,000 tokens from Azure are about 45 MiB
)

// ErrTooLong means that a reply is over [MaxReply].
var ErrTooLong = fmt.Errorf("it is over the limit of %d MiB", MaxReply>>20)

// Receiver takes a response for what it is: servers answer a stream request with
// plain JSON, and the reverse. It must not keep the bytes that it is given.
type Receiver interface {
	Whole(data []byte) error
	// Event reports whether the stream is over.
	Event(sse.Event) (last bool, err error)
}

// Receive reads resp into r and closes it. The error is the context's or a
// [*provider.Error]. A stream that ends early is for r to notice.
func Receive(ctx context.Context, resp *http.Response, r Receiver) error {
	body := readers.Get().(*reader)
	defer body.release()
	body.source = resp.Body
	err := body.read(ctx, r)
	if err == nil {
		finish(resp, body.ended)
		return nil
	}
	if _ = resp.Body.Close(); ctx.Err() != nil {
		return ctx.Err()
	}
	if failed, ok := errors.AsType[*provider.Error](err); ok {
		return failed
	}
	return &provider.Error{Kind: provider.ErrBadReply, Cause: err}
}

// reader reads one response at a time, through buffers that are reused.
type reader struct {
	source io.Reader
	size   int
	ended  bool

	buffered bufio.Reader
	limited  io.LimitedReader
	whole    bytes.Buffer
}

var readers = sync.Pool{New: func() any { return new(reader) }}

func (b *reader) release() {
	if b.source, b.size, b.ended = nil, 0, false; b.whole.Cap() <= maxPooled {
		b.whole.Reset()
		readers.Put(b)
	}
}

func (b *reader) Read(p []byte) (int, error) {
	n, err := b.source.Read(p)
	if b.size, b.ended = b.size+n, b.ended || errors.Is(err, io.EOF); b.size > maxStream {
		return 0, fmt.Errorf("the stream is over the limit of %d MiB", maxStream>>20)
	}
	return n, err
}

func (b *reader) read(ctx context.Context, r Receiver) error {
	source := &b.buffered
	source.Reset(b)
	first, _, err := source.ReadRune()
	for err == nil && strings.ContainsRune("\uFEFF \t\r\n", first) {
		first, _, err = source.ReadRune()
	}
	if err != nil {
		return fmt.Errorf("the body is empty: %w", err)
	}
	_ = source.UnreadRune()
	switch first {
	case '<':
		return &provider.Error{Kind: provider.ErrBadReply, Message: "the server sent a web page", Advice: "check the base URL, which usually ends in /v1"}
	case '{':
		b.limited = io.LimitedReader{R: source, N: MaxReply + 1}
		size, err := b.whole.ReadFrom(&b.limited)
		if size > MaxReply {
			return ErrTooLong
		}
		if err != nil {
			return err
		}
		return r.Whole(b.whole.Bytes())
	}
	for event, err := range sse.Events(source, MaxReply) {
		if err != nil {
			return err
		}
		if ctx.Err() != nil { // what is already buffered would not notice
			return ctx.Err()
		}
		if last, err := r.Event(event); last || err != nil {
			return err
		}
	}
	return nil
}

// finish closes a response whose useful part has been read. It waits a moment
// for the body's end, without which the connection could not be used again.
func finish(resp *http.Response, ended bool) {
	if !ended { // a timer wakes a thread
		impatient := time.AfterFunc(100*time.Millisecond, func() { _ = resp.Body.Close() })
		defer impatient.Stop()
		_, _ = io.CopyN(io.Discard, resp.Body, 4<<10)
	}
	_ = resp.Body.Close()
}

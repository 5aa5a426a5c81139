// Package sse reads server-sent events. It stands in for openai-go's decoder,
// which loses events after a byte order mark, between bare carriage returns and
// at the end of the stream.
package sse

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"sync"
)

// Event is one event. Its bytes are valid until the next one is read.
type Event struct {
	Type string
	Data []byte
}

var buffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// Events yields each event that has data or the type "error", then any failure.
// An event may be up to limit bytes long. The field "error", which llama.cpp has
// used in place of "data", gives an event of that type.
func Events(r io.Reader, limit int) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		buffer := buffers.Get().(*[32 << 10]byte)
		defer buffers.Put(buffer)
		lines := bufio.NewScanner(r)
		lines.Buffer(buffer[:], limit)
		lines.Split(new(splitter).split)

		var event Event
		dispatch := func() bool {
			whole := Event{event.Type, bytes.TrimSpace(event.Data)}
			event = Event{Data: event.Data[:0]}
			return len(whole.Data) == 0 && whole.Type != "error" || yield(whole, nil)
		}
		for first := true; len(event.Data) <= limit && lines.Scan(); first = false {
			line := lines.Bytes()
			if first {
				line = bytes.TrimPrefix(line, []byte("\uFEFF"))
			}
			if len(line) == 0 && !dispatch() {
				return
			}
			switch field, value, _ := bytes.Cut(line, []byte(":")); string(field) {
			case "event":
				event.Type = string(bytes.TrimSpace(value))
			case "error":
				event.Type = "error"
				fallthrough
			case "data":
				event.Data = append(append(event.Data, bytes.TrimPrefix(value, []byte(" "))...), '\n')
			}
		}
		switch err := lines.Err(); {
		case len(event.Data) > limit || errors.Is(err, bufio.ErrTooLong):
			yield(Event{}, fmt.Errorf("an event is over the limit of %d bytes", limit))
		case err != nil:
			yield(Event{}, err)
		default:
			dispatch()
		}
	}
}

// splitter ends a line at LF, CRLF or CR, and looks at each byte a bounded number of times.
type splitter struct {
	searched int
	afterCR  bool
}

func (s *splitter) split(data []byte, atEOF bool) (int, []byte, error) {
	start := 0
	if s.afterCR && len(data) > 0 && data[0] == '\n' {
		start = 1
	}
	const stride = 1024
	for at := max(s.searched, start); at < len(data); at += stride {
		window := data[at:min(at+stride, len(data))]
		end := bytes.IndexByte(window, '\n')
		if end >= 0 {
			window = window[:end]
		}
		if cr := bytes.IndexByte(window, '\r'); cr >= 0 {
			end = cr
		}
		if end >= 0 {
			end += at
			*s = splitter{afterCR: data[end] == '\r'}
			return end + 1, data[start:end], nil
		}
	}
	if s.searched = len(data); atEOF && len(data) > start {
		*s = splitter{}
		return len(data), data[start:], nil
	}
	return 0, nil, nil
}

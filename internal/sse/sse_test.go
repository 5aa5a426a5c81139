package sse

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func collect(r io.Reader, limit int) (events []string, last error) {
	for event, err := range Events(r, limit) {
		if last = err; err == nil {
			events = append(events, event.Type+"="+string(event.Data))
		}
	}
	return events, last
}

var streams = map[string][]string{
	"data: a\n\ndata: b\n\n":                  {"=a", "=b"},
	"data: a\r\n\r\ndata: b\r\n\r\n":          {"=a", "=b"},
	"data: a\r\rdata: b\r\r":                  {"=a", "=b"},
	"\uFEFFdata: a\n\n":                       {"=a"},
	": ping\n\n:\n\ndata:\n\n\n\ndata:a\n\n":  {"=a"},
	"data: a\r\ndata: b\r\n\r\ndata: c":       {"=a\nb", "=c"},
	"event: x\nid: 1\ndata: a\n\ndata: b\n\n": {"x=a", "=b"},
	"error: {}\n\n":                           {"error={}"},
}

func TestEvents(t *testing.T) {
	for stream, want := range streams {
		if got, err := collect(strings.NewReader(stream), 1<<20); err != nil || !slices.Equal(got, want) {
			t.Errorf("%q gives %q, %v; want %q", stream, got, err, want)
		}
	}
}

func TestLimit(t *testing.T) {
	long := strings.Repeat("x", 2<<20)
	if got, err := collect(iotest.OneByteReader(strings.NewReader("data: "+long)), 4<<20); err != nil || got[0] != "="+long {
		t.Errorf("a long line in small reads: %v", err)
	}
	for _, stream := range []string{"data: " + long, strings.Repeat("data: xxxxxxx\n", 200_000)} {
		if got, err := collect(strings.NewReader(stream), 1<<20); err == nil || got != nil {
			t.Errorf("got %d events and %v", len(got), err)
		}
	}
}

func TestTornEventIsNotDelivered(t *testing.T) {
	got, err := collect(io.MultiReader(strings.NewReader("data: a\n\ndata: b"), iotest.ErrReader(io.ErrUnexpectedEOF)), 1<<20)
	if !errors.Is(err, io.ErrUnexpectedEOF) || !slices.Equal(got, []string{"=a"}) {
		t.Errorf("got %q, %v", got, err)
	}
}

// FuzzEvents checks that neither the line ends nor the size of reads matter.
func FuzzEvents(f *testing.F) {
	for stream := range streams {
		f.Add(stream)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		want, _ := collect(strings.NewReader(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(stream)), 1<<30)
		if got, err := collect(iotest.OneByteReader(strings.NewReader(stream)), 1<<30); err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v; want %q", got, err, want)
		}
	})
}

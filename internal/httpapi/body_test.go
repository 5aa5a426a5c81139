package httpapi

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/goccy/go-json/jsontext"
)

// Each body is an edit of the one before, in the same buffer, and must be as if written afresh.
func TestReusedBodyHoldsNothingStale(t *testing.T) {
	texts := []string{"", "a", "b", `"`, "\xff", "line\n", strings.Repeat("x", 40), strings.Repeat("y", 40), strings.Repeat("\"z", 900)}
	type piece struct {
		text   string
		quoted bool
	}
	random := rand.New(rand.NewPCG(1, 2))
	var pieces []piece
	pooled := new(buffer)
	for range 20_000 {
		next := piece{texts[random.IntN(len(texts))], random.IntN(3) > 0}
		switch i := random.IntN(len(pieces) + 1); {
		case i == len(pieces) || random.IntN(2) == 0:
			pieces = append(pieces, next)
		case random.IntN(3) == 0:
			pieces = pieces[:i]
		default:
			pieces[i] = next
		}
		if random.IntN(50) == 0 { // so that it has to grow again
			pooled = new(buffer)
		}
		body := &Body{Bytes: pooled.bytes[:0], pooled: pooled}
		var want []byte
		for _, p := range pieces {
			if p.quoted {
				body.Quote(p.text)
				want, _ = jsontext.AppendQuote(want, p.text)
			} else {
				body.Bytes, want = append(body.Bytes, p.text...), append(want, p.text...)
			}
		}
		if !bytes.Equal(body.Bytes, want) {
			t.Fatalf("got %q, want %q", body.Bytes, want)
		}
		body.Release()
		pooled = buffers.Get().(*buffer)
	}
}

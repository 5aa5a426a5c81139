package jsonrepair

import (
	"hash/maphash"
	"sync/atomic"

	"github.com/goccy/go-json/jsontext"
)

// known has the hashes of some texts that were valid. Every request repeats the
// schemas and the earlier calls, and to hash them is far cheaper than to read them.
var (
	known [4096]atomic.Uint64
	seed  = maphash.MakeSeed()
)

// Valid reports whether data is JSON.
func Valid(data []byte) bool { return remembered(maphash.Bytes(seed, data), data) }

func remembered[T string | []byte](hash uint64, data T) bool {
	slot := &known[hash%uint64(len(known))]
	if hash != 0 && slot.Load() == hash {
		return true
	}
	valid := jsontext.Value(data).IsValid()
	if valid {
		slot.Store(hash)
	}
	return valid
}

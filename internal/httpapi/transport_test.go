package httpapi

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net/http"
	"testing"

	"github.com/reins/reins/internal/testkit"
)

func TestBodiesOfEverySizeArriveWhole(t *testing.T) {
	api := New(testkit.Must(ParseURL(testkit.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := testkit.Must(io.ReadAll(r.Body))
		if r.ContentLength != int64(len(body)) || r.Header.Get("Content-Type") != "application/json" {
			t.Errorf("%d bytes came as %d, with %v", len(body), r.ContentLength, r.Header)
		}
		_, _ = w.Write(body)
	})))), Credential{}, nil)
	for _, size := range []int{2, 5000, maxCopied + 1, 256 << 10, 1<<20 + 1, 3} {
		sent := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{byte(size)}).Read(sent)
		body := bodyOf(string(sent))
		resp, err := api.At("path").Post(t.Context(), body)
		if err != nil {
			t.Fatal(err)
		}
		if got := testkit.Must(io.ReadAll(resp.Body)); !bytes.Equal(got, sent) {
			t.Errorf("%d bytes arrived as %d others", size, len(got))
		}
		_ = resp.Body.Close()
		body.Release()
	}
}

package ledger

import (
	"bytes"
	"errors"
	"os"
	"testing"

	"github.com/reins/reins/internal/testkit"
)

func readBytes(data []byte) (*Transcript, error) {
	t := &Transcript{file: new(file)}
	return t, t.readJournal(bytes.NewReader(data))
}

func write(t *Transcript) []byte {
	written := append(bytes.Clone(header), '\n')
	for i := range t.entries {
		written = append(append(written, testkit.Must(encode(i, t.entries[i]))...), '\n')
	}
	return written
}

// TestVersion1 must pass for ever, and its file must never change.
func TestVersion1(t *testing.T) {
	golden := testkit.Must(os.ReadFile("testdata/v1.jsonl"))
	transcript := testkit.Must(readBytes(golden))
	if written := write(transcript); !bytes.Equal(written, golden) {
		t.Errorf("it is written back as\n%s", written)
	}
	pending, sent := testkit.Must(transcript.Pending(t.Context())), transcript.state.window.View(transcript.Messages())
	if len(pending) != 1 || pending[0].Call.ID != "c" || len(sent) != 11 || sent[2].Text != "Clean up <all> & restart.\x00" {
		t.Errorf("got %+v and %+v", pending, sent)
	}
}

func FuzzJournal(f *testing.F) {
	f.Add(testkit.Must(os.ReadFile("testdata/v1.jsonl")))
	f.Fuzz(func(t *testing.T, data []byte) {
		first, err := readBytes(data)
		if err != nil {
			if !errors.Is(err, ErrDamaged) {
				t.Fatal(err)
			}
			return
		}
		first.state.window.View(first.Messages())
		if second := testkit.Must(readBytes(write(first))); !bytes.Equal(write(first), write(second)) {
			t.Error("it changes when it is read again")
		}
	})
}

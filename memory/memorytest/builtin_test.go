package memorytest

import (
	"path/filepath"
	"testing"

	"github.com/reins/reins/internal/ledger"
)

func TestBuiltInTranscripts(t *testing.T) {
	folder, inMemory := t.TempDir(), map[string]*ledger.Transcript{}
	t.Run("file", func(t *testing.T) {
		testTranscripts(t, func(_ *testing.T, id string) (*ledger.Transcript, error) {
			return ledger.Open(filepath.Join(folder, "new", id))
		})
	})
	t.Run("memory", func(t *testing.T) {
		testTranscripts(t, func(_ *testing.T, id string) (*ledger.Transcript, error) {
			if inMemory[id] == nil {
				inMemory[id] = new(ledger.Transcript)
			}
			return inMemory[id], nil
		})
	})
}

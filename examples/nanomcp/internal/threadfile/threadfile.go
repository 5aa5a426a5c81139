// Package threadfile keeps the id of the thread that interact and the bridge share.
package threadfile

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/reins/reins/internal/text"
)

// Name is the file's name, in the working folder.
const Name = "assistant-thread.txt"

// Read returns the id, or "" if the file is missing or empty.
func Read() (string, error) {
	saved, err := os.ReadFile(Name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	id, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(saved))
	return text.Trim(id), err
}

// Write replaces the id. A reader meanwhile sees the old id, none, or the new one.
func Write(id string) error { return os.WriteFile(Name, []byte(id), 0o600) }

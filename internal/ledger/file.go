package ledger

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
)

const (
	formatName    = "reins-journal"
	formatVersion = 1
)

var header = fmt.Appendf(nil, `{"format":%q,"version":%d}`, formatName, formatVersion)

// Open returns the transcript in a journal file, which it locks.
func Open(path string) (*Transcript, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("memory: %w", err)
	}
	handle, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, fmt.Errorf("memory: %w", err)
	}
	t := &Transcript{file: &file{disk: handle}}
	if err := t.open(handle); err != nil {
		_ = handle.Close()
		return nil, fmt.Errorf("%w (%s)", err, path)
	}
	return t, nil
}

func (t *Transcript) open(handle *os.File) (err error) {
	f := t.file
	if f.path, err = filepath.Abs(handle.Name()); err != nil {
		return err
	}
	if f.info, err = handle.Stat(); err != nil {
		return err
	}
	if !f.info.Mode().IsRegular() {
		return errors.New("memory: it is not a file")
	}
	if err := lockFile(handle); err != nil {
		return err
	}
	if err := t.readJournal(handle); err != nil {
		return err
	}
	if f.info.Mode().Perm()&0o077 != 0 {
		_ = handle.Chmod(0o600) // only the owner can, and not on every file system
	}
	if f.end > 0 {
		return nil
	}
	if err := f.append([][]byte{header}); err != nil {
		return err
	}
	return syncFolder(filepath.Dir(f.path))
}

// readJournal adds the file's records, and finds the end of its last whole append.
func (t *Transcript) readJournal(r io.Reader) error {
	f, lines := t.file, bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), math.MaxInt)
	lines.Split(wholeLines)
	begun, whole := false, 0
	for number := 1; lines.Scan(); number++ {
		raw := lines.Bytes()
		f.size += int64(len(raw))
		line, ended := bytes.TrimSpace(bytes.TrimPrefix(raw, []byte("\uFEFF"))), raw[len(raw)-1] == '\n'
		var err error
		switch before := len(t.entries); {
		case len(line) == 0:
			continue
		case !ended && isTorn(line, begun):
			continue
		case !begun:
			begun, err = true, checkHeader(line)
		default:
			err = t.addLine(line)
			if err == nil && t.entries[before].more {
				continue
			}
		}
		if err != nil {
			return fmt.Errorf("%w: line %d: %w", ErrDamaged, number, err)
		}
		whole, f.end, f.unended = len(t.entries), f.size, !ended
	}
	if whole < len(t.entries) {
		t.rewind(whole)
	}
	return lines.Err()
}

// wholeLines keeps each line's end, so that offsets can be counted.
func wholeLines(data []byte, atEOF bool) (int, []byte, error) {
	if end := bytes.IndexByte(data, '\n'); end >= 0 {
		return end + 1, data[:end+1], nil
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// isTorn reports a last line that is only the start of one. After a power cut, zeros may follow it.
func isTorn(line []byte, begun bool) bool {
	written := bytes.TrimRight(line, "\x00")
	if !begun {
		return len(written) > 0 && len(written) < len(header) && bytes.HasPrefix(header, written)
	}
	err := json.NewDecoder(bytes.NewReader(written)).Decode(new(struct{}))
	return len(written) == 0 || written[0] == '{' && (errors.Is(err, io.ErrUnexpectedEOF) || err == nil && len(written) < len(line))
}

func checkHeader(line []byte) error {
	var h struct {
		Format  string
		Version int
	}
	switch err := json.Unmarshal(line, &h); {
	case err != nil || h.Format != formatName || h.Version < 1:
		return fmt.Errorf("a journal is UTF-8, and starts with %s", header)
	case h.Version > formatVersion:
		return fmt.Errorf("it has format version %d, which needs a newer reins", h.Version)
	default:
		return nil
	}
}

// disk is an [*os.File].
type disk interface {
	io.WriterAt
	io.Closer
	Truncate(int64) error
	Sync() error
}

// file is an open journal.
type file struct {
	disk
	path    string
	info    fs.FileInfo
	size    int64 // of the file
	end     int64 // of its last whole append
	unended bool  // that has no line end
	broken  error // what is on the disk is no longer known
}

func (f *file) append(lines [][]byte) error {
	if err := f.check(); err != nil {
		return fmt.Errorf("memory: %s: %w", f.path, err)
	}
	data := append(bytes.Join(lines, []byte("\n")), '\n')
	if f.unended {
		data = append([]byte("\n"), data...)
	}
	err := f.dropTail()
	if err == nil {
		if _, err = f.WriteAt(data, f.end); err != nil { // such as a full disk
			f.size = math.MaxInt64
			f.broken = f.dropTail()
		} else if err = f.Sync(); err != nil {
			f.broken = err
		}
	}
	if err != nil {
		return fmt.Errorf("memory: writing the journal: %w", err)
	}
	f.end += int64(len(data))
	f.size, f.unended = f.end, false
	return nil
}

// check notices what takes no locks, such as an editor. Records would otherwise go to a file that nobody can open.
func (f *file) check() error {
	if f.broken != nil {
		return fmt.Errorf("open it again, since a write failed: %w", f.broken)
	}
	if now, err := os.Stat(f.path); err != nil || !os.SameFile(now, f.info) || now.Size() != f.size {
		return errors.New("it was changed, moved or deleted while it was open")
	}
	return nil
}

func (f *file) dropTail() error {
	if f.size == f.end {
		return nil
	}
	err := f.Truncate(f.end)
	if err == nil {
		f.size = f.end
	}
	return err
}

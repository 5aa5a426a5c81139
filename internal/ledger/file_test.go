package ledger_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"github.com/reins/reins/harness"
	"github.com/reins/reins/internal/ledger"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/memory"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
	"github.com/reins/reins/risk"
	"github.com/reins/reins/tools"
)

func save(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "journal.jsonl")
	return testkit.Must(path, os.WriteFile(path, []byte(content), 0o644))
}

func golden() string { return string(testkit.Must(os.ReadFile("testdata/v1.jsonl"))) }

// countAfterAppend opens a journal, adds a record, and counts what was there in a second opening.
func countAfterAppend(t *testing.T, path string) int {
	transcript := testkit.Must(ledger.Open(path))
	if err := errors.Join(testkit.Must(transcript.Acquire(t.Context())).Append(t.Context(), ledger.Record{Kind: ledger.KindCancelled}), transcript.Close()); err != nil {
		t.Fatal(err)
	}
	transcript = testkit.Must(ledger.Open(path))
	return testkit.Must(len(transcript.Records())-1, transcript.Close())
}

func TestWhatEditorsDo(t *testing.T) {
	whole := golden()
	for name, content := range map[string]string{
		"BOM": "\uFEFF" + whole, "CRLF": strings.ReplaceAll(whole, "\n", "\r\n"), "no last line end": strings.TrimSpace(whole),
		"blank lines": "\n" + strings.ReplaceAll(whole, "\n", " \t\n\n  "), "spaces": strings.ReplaceAll(whole, `,"kind":`, `, "kind" : `), "zeros": whole + "\x00\x00",
	} {
		path := save(t, content)
		if got := countAfterAppend(t, path); got != 19 {
			t.Errorf("%s: %d records", name, got)
		}
		if mode := testkit.Must(os.Stat(path)).Mode().Perm(); mode != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s: the mode is %v", name, mode)
		}
	}
}

func TestEveryTornEndIsRecovered(t *testing.T) {
	whole, path := golden(), save(t, "")
	for size := range len(whole) {
		kept := strings.Split(whole[:size], "\n")
		if last := len(kept) - 1; whole[size] != '\n' {
			kept = kept[:last]
		}
		for len(kept) > 0 && strings.Contains(kept[len(kept)-1], `"more":true`) {
			kept = kept[:len(kept)-1]
		}
		_ = testkit.Must(0, os.WriteFile(path, []byte(whole[:size]), 0o600))
		if got := countAfterAppend(t, path); got != max(len(kept)-1, 0) {
			t.Fatalf("cut at %d: %d records, want %d", size, got, len(kept)-1)
		}
	}
}

func TestDamageIsLeftAlone(t *testing.T) {
	whole := golden()
	lines := strings.SplitAfter(whole, "\n")
	for content, want := range map[string]string{
		strings.Replace(whole, `"version":1`, `"version":2`, 1): "newer reins",
		strings.Replace(whole, lines[9], "", 1):                 "line 10: it is record 10, where record 9",
		whole + lines[19]:                                       "line 21",
		strings.Replace(whole, `Hm."`, `Hm.`, 1):                "line 15",
		strings.Replace(whole, `"allow"`, `"alow"`, 1):          "alow",
		strings.Replace(whole, `"cancelled"`, `"other"`, 1):     "unknown kind",
		strings.Replace(whole, `"from":2`, `"from":4`, 1):       "exchange",
		strings.Replace(whole, "ë", "\xeb", 1):                  "UTF-8",
		strings.Replace(whole, "}\n{\"n\":17", "}{\"n\":17", 1): "more text",
		whole[:len(whole)-5] + "\n":                             "line 20",
		whole + "a note":                                        "line 21",
		"a shopping list":                                       "starts with", `{"name":"package"}`: "starts with", "\xff\xfe{\x00": "UTF-8", "\x00\x00": "starts with",
	} {
		path := save(t, content)
		if _, err := ledger.Open(path); !errors.Is(err, ledger.ErrDamaged) || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got %v, want %s", err, want)
		}
		if string(testkit.Must(os.ReadFile(path))) != content {
			t.Errorf("%s: the file was changed", want)
		}
	}
}

func TestOthersAreKeptOutOrNoticed(t *testing.T) {
	path := save(t, golden())
	transcript := testkit.Must(ledger.Open(path))
	defer func() { _ = transcript.Close() }()
	_ = testkit.Must(0, os.Link(path, path+"2"))
	if _, err := ledger.Open(path + "2"); !errors.Is(err, ledger.ErrBusy) {
		t.Errorf("got %v", err)
	}
	if os.Rename(save(t, golden()), path) == nil { // as an editor saves; Windows does not let it
		testkit.Contains(t, fmt.Sprint(transcript.Decide(t.Context(), "c", ledger.Decision{})), "while it was open")
	}
}

// smallDisk has room for so many more bytes.
type smallDisk struct {
	ledger.Disk
	room     int
	unsynced bool
}

func (d *smallDisk) WriteAt(p []byte, offset int64) (int, error) {
	n, _ := d.Disk.WriteAt(p[:min(len(p), d.room)], offset)
	if d.room, d.unsynced = d.room-n, true; n < len(p) {
		return n, syscall.ENOSPC
	}
	return n, nil
}

func (d *smallDisk) Sync() error {
	d.unsynced = false
	return d.Disk.Sync()
}

func TestFullDiskStopsTheRunBeforeTheTool(t *testing.T) {
	for room, full := 0, true; full; room += 23 {
		path, disk, runs := save(t, ""), &smallDisk{room: room}, 0
		transcript := testkit.Must(ledger.Open(path))
		ledger.WrapDisk(transcript, func(d ledger.Disk) ledger.Disk { disk.Disk = d; return disk })
		tool := tools.Func("f", "", risk.Medium, func(context.Context, struct{}) (string, error) {
			if runs++; disk.unsynced || !bytes.Contains(testkit.Must(os.ReadFile(path)), []byte(`"started"`)) {
				t.Error("the tool ran before its start was on the disk")
			}
			return "Done.", nil
		})
		call, say := providertest.Call("f", "{}"), providertest.Say("Over.")
		agent := &harness.Agent{Provider: providertest.NewScript(call, say, say), Tools: testkit.Must(tools.NewRegistry(tool)), Policy: risk.Policy{Run: risk.Medium}}
		_, err := agent.Run(t.Context(), (*memory.Transcript)(transcript), provider.User("Go."))
		if full = err != nil; full && !errors.Is(err, syscall.ENOSPC) || !full && disk.unsynced {
			t.Fatalf("with %d bytes: %v", room, err)
		}
		if disk.room = 1 << 20; full {
			_, err = agent.Run(t.Context(), (*memory.Transcript)(transcript), provider.User("Go."))
		}
		records := len(transcript.Records())
		if err = errors.Join(err, transcript.Close()); err != nil || runs > 1 || countAfterAppend(t, path) != records {
			t.Fatalf("with %d bytes: %v after %d runs", room, err, runs)
		}
	}
}

// longJournal has steps of a call and a result of 500 bytes.
func longJournal(b *testing.B, records int) string {
	path := save(b, "")
	transcript := testkit.Must(ledger.Open(path))
	var all []ledger.Record
	for i := range records / 5 {
		call := provider.ToolCall{ID: fmt.Sprint("call_", i), Name: "f", Arguments: `{"name":"web-1"}`}
		all = append(all, ledger.Record{Kind: ledger.KindInput, Message: provider.User("How is web-1 doing today?")},
			ledger.Record{Kind: ledger.KindReply, Message: provider.Message{Role: provider.RoleAssistant, Calls: []provider.ToolCall{call}}},
			ledger.Record{Kind: ledger.KindStarted, Call: call, Assessment: risk.Assessment{Level: risk.Low}},
			ledger.Record{Kind: ledger.KindResult, Message: provider.Message{Role: provider.RoleTool, CallID: call.ID, Text: strings.Repeat("all well\n ", 50)}},
			ledger.Record{Kind: ledger.KindReply, Message: provider.Assistant("It is doing well.")})
	}
	return testkit.Must(path, errors.Join(testkit.Must(transcript.Acquire(b.Context())).Append(b.Context(), all...), transcript.Close()))
}

func BenchmarkJournal(b *testing.B) {
	for _, records := range []int{100, 10_000, 100_000} {
		path := longJournal(b, records)
		b.Run(fmt.Sprint("open/", records), func(b *testing.B) {
			for b.Loop() {
				_ = testkit.Must(ledger.Open(path)).Close()
			}
		})
		b.Run(fmt.Sprint("append/", records), func(b *testing.B) {
			transcript := testkit.Must(ledger.Open(path))
			lease := testkit.Must(transcript.Acquire(b.Context()))
			for b.Loop() {
				_ = testkit.Must(0, lease.Append(b.Context(), ledger.Record{Kind: ledger.KindInput, Message: provider.User("More.")}))
			}
			_ = transcript.Close()
		})
	}
}

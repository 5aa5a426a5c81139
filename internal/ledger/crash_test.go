package ledger_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/internal/crashtest"
	"github.com/reins/reins/internal/ledger"
	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/memory"
)

var crashes = flag.Int("crashes", 40, "how many random points to kill a process at")

const finished = 3 // a worker's exit code

func TestMain(m *testing.M) {
	if len(os.Args) == 5 && os.Args[1] == "worker" {
		work(os.Args[2], os.Args[3], os.Args[4])
	}
	m.Run()
}

// doomed kills its process once the journal has so many records, or a while after it has so many bytes.
type doomed struct {
	ledger.Disk
	records, bytes, before int
	late                   bool // not before the write after those records
	delay                  time.Duration
}

func die() {
	_ = testkit.Must(os.FindProcess(os.Getpid())).Kill()
	select {}
}

func (d *doomed) WriteAt(p []byte, offset int64) (int, error) {
	if room := d.bytes - int(offset); d.bytes > 0 && room < len(p) {
		if d.bytes = 0; d.delay == 0 {
			_, _ = d.Disk.WriteAt(p[:max(room, 0)], offset)
			die()
		}
		time.AfterFunc(d.delay, die)
	}
	if d.records > 0 && d.before >= d.records {
		die()
	}
	n, err := d.Disk.WriteAt(p, offset)
	if d.before += strings.Count(string(p), "\n"); d.records > 0 && d.before >= d.records && !d.late {
		die()
	}
	return n, err
}

// work takes one step and exits, so that every approval crosses processes.
func work(url, folder, doom string) {
	transcript := testkit.Must(memory.Open(filepath.Join(folder, "journal")))
	d := &doomed{before: len(transcript.Records())}
	testkit.Must(fmt.Sscan(doom, &d.records, &d.late, &d.bytes, &d.delay))
	ledger.WrapDisk((*ledger.Transcript)(transcript), func(disk ledger.Disk) ledger.Disk { d.Disk = disk; return d })
	if testkit.Must(crashtest.NewWorker(url, filepath.Join(folder, "log")).Step(context.Background(), "c", transcript)) {
		os.Exit(finished)
	}
	os.Exit(0)
}

const spared = "0 false 0 0"

// survive runs the conversation through processes, of which one meets its doom.
func survive(t *testing.T, url, doom string) (killed bool, unknown int, journal string) {
	folder := t.TempDir()
	for steps, code := 0, 0; code != finished; steps++ {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "worker", url, folder, doom)
		cmd.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
		output, _ := cmd.CombinedOutput()
		if code = cmd.ProcessState.ExitCode(); len(output) > 0 || steps > 20 {
			t.Fatalf("%s, step %d: %s", doom, steps, output)
		}
		if code != 0 && code != finished {
			killed, doom = true, spared
		}
	}
	transcript := testkit.Must(memory.Open(filepath.Join(folder, "journal")))
	defer func() { _ = transcript.Close() }()
	unknown = crashtest.Check(t, filepath.Join(folder, "log"), map[string]*memory.Transcript{"c": transcript})
	return killed, unknown, string(testkit.Must(os.ReadFile(filepath.Join(folder, "journal"))))
}

func TestKilledProcesses(t *testing.T) {
	url := crashtest.Serve(t)
	_, _, journal := survive(t, url, spared)
	var dooms []string
	for records := 1; records < strings.Count(journal, "\n"); records++ {
		dooms = append(dooms, fmt.Sprint(records, false, 0, 0), fmt.Sprint(records, true, 0, 0))
	}
	boundaries, random := len(dooms), rand.New(rand.NewPCG(1, 2))
	for range *crashes {
		dooms = append(dooms, fmt.Sprint(0, false, 1+random.IntN(len(journal)*9/10), random.IntN(2)*random.IntN(300_000)))
	}
	kills, unknowns := 0, 0
	for _, doom := range dooms {
		killed, unknown, _ := survive(t, url, doom)
		if unknowns += unknown; killed {
			kills++
		}
	}
	t.Logf("%d boundaries and %d random points: %d processes killed, %d unknown outcomes", boundaries, *crashes, kills, unknowns)
	if kills < len(dooms)*3/4 || unknowns == 0 {
		t.Error("too few of the kills struck")
	}
}

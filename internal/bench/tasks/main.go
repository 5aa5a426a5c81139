// Command tasks has a real model do the same tasks through each library, and prints how many each
// finished as a Markdown table. It is run in the folder above:
//
//	go run ./tasks -url http://127.0.0.1:8080/v1 -model granite
//
// The script foundry.sh runs it on the Foundry Local runtime.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/reins/reins/foundrylocal"
	"github.com/reins/reins/internal/bench/workload/tasks"
)

var (
	address = flag.String("url", "", "the server's base `URL`, up to /v1")
	model   = flag.String("model", "", "the model's `name`")
	foundry = flag.Bool("foundry", false, "the server is Foundry Local")
	clients = flag.String("clients", "reins,fantasy,eino,langchaingo,openai-go", "a `list` of folders under clients")
	only    = flag.String("only", "", "do only the tasks of this `set`: tuning or held-out")
	trace   = flag.Bool("trace", false, "log each request and reply of the tasks that are not held out")
)

func main() {
	log.SetFlags(log.Ltime)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	if flag.Parse(); *address == "" || *model == "" {
		return errors.New("-url and -model are required")
	}
	if *only != "" && *only != "tuning" && *only != "held-out" {
		return fmt.Errorf("-only is %q, not tuning or held-out", *only)
	}
	if *foundry { // no other client would load the model
		if _, err := foundrylocal.Open(context.Background(), *model, &foundrylocal.Options{URL: *address}); err != nil {
			return err
		}
	}
	dir, err := os.MkdirTemp("", "reins-tasks")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()

	var scores []score
	for name := range strings.SplitSeq(*clients, ",") {
		program := filepath.Join(dir, name)
		if out, err := exec.Command("go", "build", "-C", filepath.Join("clients", name, "tasks"), "-o", program).CombinedOutput(); err != nil {
			return fmt.Errorf("building %s: %w\n%s", name, err, out)
		}
		s, err := examine(name, program)
		if err != nil {
			return err
		}
		scores = append(scores, s)
	}
	report(scores)
	return nil
}

// examine gives one client every task. How a held-out task went is never shown, only the count.
func examine(name, program string) (score, error) {
	s := newScore(name)
	for number, task := range tasks.All() {
		if *only != "" && task.HeldOut != (*only == "held-out") {
			continue
		}
		exchanges := io.Discard
		if *trace && !task.HeldOut {
			exchanges = os.Stderr
		}
		outcome, requests, err := attempt(program, number, exchanges)
		if err != nil {
			return s, fmt.Errorf("%s on task %d: %w", name, number, err)
		}
		if s.add(task, outcome, requests); outcome.Failure != "" && !task.HeldOut {
			log.Printf("%s failed task %d, %q: %.300q", name, number, task.Prompt, outcome.Failure)
		}
	}
	return s, nil
}

// attempt runs one task in a fresh process, so that no client learns from an earlier one.
func attempt(program string, number int, exchanges io.Writer) (outcome tasks.Outcome, requests int, err error) {
	r, err := newRelay(*address, exchanges)
	if err != nil {
		return outcome, 0, err
	}
	defer r.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "-url", r.baseURL, "-model", *model, "-foundry="+strconv.FormatBool(*foundry), "-task", strconv.Itoa(number))
	cmd.Env, cmd.Stderr = []string{}, os.Stderr // no keys or proxies
	out, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(out, &outcome)
	}
	if lost := r.lost.Load(); lost != nil {
		err = *lost
	}
	return outcome, min(int(r.requests.Load()), maxRequests), err
}

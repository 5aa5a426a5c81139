package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/reins/reins/internal/bench/workload"
)

// server is the mock model. It lives in this process and the clients in theirs, so they do not pay for it.
type server struct {
	*httptest.Server
	requests, received atomic.Int64
}

func newServer() *server {
	s, mux := &server{}, http.NewServeMux()
	for _, w := range workload.All {
		mux.Handle("POST /"+w.Name+"/chat/completions", s.handler(w))
	}
	s.Server = httptest.NewServer(mux)
	return s
}

func (s *server) handler(w workload.Workload) http.HandlerFunc {
	replies, events := plainReplies(w), streamEvents(w)
	burst := bytes.Join(events, nil)
	return func(out http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		s.requests.Add(1)
		s.received.Add(int64(len(body)))
		step := stepOf(body)
		// The length shows that no result was dropped from the history.
		if err != nil || step > w.Calls || len(body) < step*w.ResultBytes {
			http.Error(out, fmt.Sprintf("step %d in %d bytes: %v", step, len(body), err), http.StatusBadRequest)
			return
		}
		time.Sleep(w.Delay)
		// A failed write shows as a failed check in the client.
		switch {
		case w.Chunks == 0:
			out.Header().Set("Content-Type", "application/json")
			_, _ = out.Write(replies[step])
		case w.Pace == 0:
			out.Header().Set("Content-Type", "text/event-stream")
			_, _ = out.Write(burst)
		default:
			out.Header().Set("Content-Type", "text/event-stream")
			pace(out, events, w.Pace)
		}
	}
}

// stepOf finds the latest call's number without decoding, to leave the cores to the client.
func stepOf(body []byte) int {
	i := bytes.LastIndex(body, []byte(callPrefix))
	if i < 0 {
		return 0
	}
	digits, _, _ := bytes.Cut(body[i+len(callPrefix):], []byte(`"`))
	step, _ := strconv.ParseUint(string(digits), 10, 16)
	return int(step)
}

func pace(out http.ResponseWriter, events [][]byte, gap time.Duration) {
	control, pause := http.NewResponseController(out), syscall.NsecToTimespec(int64(gap))
	for _, event := range events {
		if _, err := out.Write(event); err != nil || control.Flush() != nil {
			return
		}
		_ = syscall.Nanosleep(&pause, nil) // time.Sleep can round up to a millisecond
	}
}

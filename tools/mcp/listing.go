package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/risk"
)

const maxPages = 1000

// listed is a tool as the server wrote it. The SDK's form cannot tell an absent
// readOnlyHint from false, and it rounds a schema's numbers and sorts its properties.
type listed struct {
	Name        string          `json:"name"`
	Title       string          `json:"title"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"inputSchema"`
	Hints       struct {
		ReadOnly    *bool `json:"readOnlyHint"`
		Destructive bool  `json:"destructiveHint"`
	} `json:"annotations"`
}

// level is the least that the hints admit to.
func (t listed) level() risk.Level {
	switch {
	case t.Hints.Destructive:
		return risk.High
	case t.Hints.ReadOnly != nil && !*t.Hints.ReadOnly:
		return risk.Medium
	default:
		return risk.Low
	}
}

// list has the SDK fetch each page, and takes the tools from what was heard meanwhile.
func list(ctx context.Context, session *sdk.ClientSession, heard *recorder) ([]listed, error) {
	var names []string
	for cursor, seen := "", map[string]bool{}; ; {
		if seen[cursor] || len(seen) == maxPages {
			return nil, errors.New("the server's pages never end")
		}
		seen[cursor] = true
		page, err := session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, err
		}
		for _, t := range page.Tools {
			names = append(names, t.Name)
		}
		if cursor = page.NextCursor; cursor == "" {
			break
		}
	}
	written := heard.stop()
	all := make([]listed, len(names))
	for i, name := range names {
		t, ok := written[name]
		if !ok {
			return nil, fmt.Errorf("the entry for %q cannot be read", name)
		}
		if len(t.Schema) == 0 || string(t.Schema) == "null" {
			t.Schema = json.RawMessage(`{"type":"object","properties":{}}`)
		}
		all[i] = t
	}
	return all, nil
}

// recorder keeps what a server sends until its tools are listed.
type recorder struct {
	mu      sync.Mutex
	streams [][]byte
	size    int
	stopped bool
}

// tee returns a reader that records what it reads from r.
func (rec *recorder) tee(r io.ReadCloser) io.ReadCloser {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	if rec.stopped {
		return r
	}
	rec.streams = append(rec.streams, nil)
	return &recorded{r, rec, len(rec.streams) - 1}
}

type recorded struct {
	io.ReadCloser
	rec    *recorder
	stream int
}

func (r *recorded) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.rec.mu.Lock()
	defer r.rec.mu.Unlock()
	if r.rec.stopped {
		return n, err
	}
	if r.rec.size += n; r.rec.size > httpapi.MaxReply {
		return 0, httpapi.ErrTooLong
	}
	r.rec.streams[r.stream] = append(r.rec.streams[r.stream], p[:n]...)
	return n, err
}

// eventFraming is all of an event stream but its data. No line of JSON starts this way.
var eventFraming = regexp.MustCompile(`(?m)^(?:data:|[a-z]*:.*)`)

// stop ends the recording, and returns the tools in it by name.
func (rec *recorder) stop() map[string]listed {
	rec.mu.Lock()
	defer rec.mu.Unlock()
	found := map[string]listed{}
	for _, stream := range rec.streams {
		decoder := json.NewDecoder(bytes.NewReader(eventFraming.ReplaceAll(stream, nil)))
		for {
			var message struct{ Result struct{ Tools []listed } }
			if decoder.Decode(&message) != nil {
				break
			}
			for _, t := range message.Result.Tools {
				if earlier, twice := found[t.Name]; !twice || t.level() > earlier.level() {
					found[t.Name] = t
				}
			}
		}
	}
	rec.streams, rec.stopped = nil, true
	return found
}

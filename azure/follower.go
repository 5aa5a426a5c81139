package azure

import (
	"context"
	"errors"
	"strings"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/sse"
	"github.com/reins/reins/provider"
)

// follower reads the answer to a request that sets a run going: the run, or a stream of its events.
type follower struct {
	threads  *Threads
	threadID string
	onDelta  func(provider.Delta)
	check    func() error // if set, must pass before anything is added to the thread

	run      *Run
	sawRun   func()
	messages []wireMessage // that the stream finished
	whole    bool          // the stream ended properly, so messages are all there are
	size     int

	streamed    strings.Builder
	lastMessage string
	lastPart    int
}

// follow posts body once. If ctx ends, the request lives on until it has shown
// the run, since a run that is not known cannot be cancelled.
func follow[Body any](ctx context.Context, f *follower, path string, body Body) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	sending, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	seen, sawRun := context.WithCancel(sending)
	f.sawRun = sawRun
	defer context.AfterFunc(ctx, func() {
		_ = httpapi.Sleep(seen, cleanupTime/2)
		stop()
	})()

	resp, err := send(sending, f.threads.once, path, body) //nolint:bodyclose // Receive closes it
	if err == nil {
		err = httpapi.Receive(sending, resp, f)
	}
	if err == nil && f.run == nil {
		err = &provider.Error{Kind: provider.ErrBadReply, Message: "it has no run"}
	}
	return f.threads.advise(err)
}

func (f *follower) Whole(data []byte) error {
	var wire wireRun
	if err := httpapi.DecodeObject(f.threads.api, data, &wire); err != nil {
		return err
	}
	if wire.ID == "" {
		return errors.New("it has no run")
	}
	f.run = wire.run(f.threads.api, f.threadID)
	f.sawRun()
	return nil
}

func (f *follower) Event(event sse.Event) (last bool, err error) {
	api := f.threads.api
	switch name := event.Type; {
	case name == "done":
		f.whole = f.run != nil && (f.run.Status == RequiresAction || !f.run.Status.Active())
		return true, nil
	case name == "error":
		return true, api.Failure(0, event.Data)
	case name == "thread.message.delta":
		err = f.delta(event.Data)
	case name == "thread.message.completed", name == "thread.message.incomplete":
		var m wireMessage
		err = httpapi.Decode(api, event.Data, &m)
		f.messages, f.size = append(f.messages, m), f.size+len(event.Data)
	case strings.HasPrefix(name, "thread.run.") && !strings.HasPrefix(name, "thread.run.step."):
		err = f.Whole(event.Data)
	}
	if max(f.size, f.streamed.Len()) > httpapi.MaxReply {
		return true, httpapi.ErrTooLong
	}
	return false, err
}

func (f *follower) delta(data []byte) error {
	var event struct {
		ID    string `json:"id"`
		Delta struct {
			Content []contentPart `json:"content"`
		} `json:"delta"`
	}
	err := httpapi.Decode(f.threads.api, data, &event)
	for _, part := range event.Delta.Content {
		piece := part.Text.Value
		if piece == "" {
			continue
		}
		if f.streamed.Len() > 0 && (event.ID != f.lastMessage || part.Index != f.lastPart) {
			piece = partBreak + piece
		}
		f.lastMessage, f.lastPart = event.ID, part.Index
		f.deliver(piece)
	}
	return err
}

func (f *follower) deliver(piece string) {
	if f.streamed.WriteString(piece); piece != "" && f.onDelta != nil {
		f.onDelta(provider.Delta{Text: piece})
	}
}

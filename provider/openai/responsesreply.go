package openai

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	json "github.com/goccy/go-json"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/sse"
	"github.com/reins/reins/internal/textcalls"
	"github.com/reins/reins/provider"
)

type responsesEvent struct {
	Type     string          `json:"type"`
	Delta    content         `json:"delta"`
	Output   int             `json:"output_index"`
	Summary  int             `json:"summary_index"`
	Item     *outputItem     `json:"item"`
	Response *wireResponse   `json:"response"`
	Error    json.RawMessage `json:"error"`
}

type wireResponse struct {
	Status     string           `json:"status"`
	Output     []outputItem     `json:"output"`
	Error      *json.RawMessage `json:"error"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Filters []struct { // Azure's
		Blocked bool            `json:"blocked"`
		Source  string          `json:"source_type"`
		Results httpapi.Filters `json:"content_filter_results"`
	} `json:"content_filters"`
	Usage struct {
		Input         int          `json:"input_tokens"`
		Output        int          `json:"output_tokens"`
		InputDetails  usageDetails `json:"input_tokens_details"`
		OutputDetails usageDetails `json:"output_tokens_details"`
	} `json:"usage"`
}

type outputItem struct {
	Type      string       `json:"type"`
	ID        string       `json:"id"`
	Status    string       `json:"status"`
	Phase     string       `json:"phase"`
	Content   []outputPart `json:"content"`
	Summary   []outputPart `json:"summary"`
	Encrypted string       `json:"encrypted_content"`
	CallID    string       `json:"call_id"`
	Name      string       `json:"name"`
	Arguments arguments    `json:"arguments"`
}

type outputPart struct {
	Text    string `json:"text"`
	Refusal string `json:"refusal"`
}

// paragraphBreak stands between two messages, or two summaries, of one reply.
const paragraphBreak = "\n\n"

// commentary is the phase of a message that is not the answer.
const commentary = "commentary"

// responsesReply reads one reply. Deltas are only passed on: the reply is what the last event says.
type responsesReply struct {
	draft
	event            responsesEvent // reused
	textAt, reasonAt [2]int         // the item and summary of the last delta
	size             int
	inCommentary     bool
	done             []outputItem // for servers whose last event has no output
	final            *wireResponse
}

func (r *Responses) receive(ctx context.Context, req *provider.Request, raw *http.Response) (*provider.Response, error) {
	reply := responsesReply{draft: draft{api: r.api, req: req}}
	if err := reply.read(ctx, raw, &reply); err != nil {
		return nil, err
	}
	if reply.final == nil {
		reply.fail("the stream ended before the reply did")
		return reply.response(nil)
	}
	reply.judge(reply.final)
	if len(reply.final.Output) == 0 {
		reply.final.Output = reply.done
	}
	calls, kept := reply.collect(reply.final.Output)
	resp, err := reply.response(calls)
	if err == nil && worthKeeping(kept) {
		data, _ := json.Marshal(kept)
		resp.Message.State = provider.State{Owner: r.owner, Data: string(data)}
	}
	return resp, err
}

func (r *responsesReply) Whole(data []byte) error {
	r.final = new(wireResponse)
	return httpapi.Decode(r.api, data, r.final)
}

func (r *responsesReply) Event(event sse.Event) (last bool, err error) {
	if event.Type == "ping" || string(event.Data) == "[DONE]" {
		return false, nil
	}
	e := &r.event
	*e = responsesEvent{}
	if err := httpapi.Decode(r.api, event.Data, e); event.Type == "error" || e.Type == "error" || e.Type == "" && len(e.Error) > 0 {
		return true, r.api.Failure(0, event.Data)
	} else if err != nil {
		return true, err
	}
	switch at := [2]int{e.Output, e.Summary}; cmp.Or(e.Type, event.Type) {
	case "response.output_item.added":
		r.inCommentary = e.Item != nil && e.Item.Phase == commentary
	case "response.output_text.delta":
		if !r.inCommentary {
			r.deliver(provider.Delta{Text: continued(&r.text, &r.textAt, at, string(e.Delta))})
			break
		}
		fallthrough
	case "response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		r.deliver(provider.Delta{Reasoning: continued(&r.reasoning, &r.reasonAt, at, string(e.Delta))})
	case "response.output_item.done":
		if r.size += len(event.Data); e.Item != nil {
			r.done = append(r.done, *e.Item)
		}
	case "response.completed", "response.incomplete":
		r.final = e.Response
		return true, nil
	case "response.failed": // with no error in it, the reason is in the next event
		r.final = e.Response
		return r.final != nil && r.final.Error != nil, nil
	}
	if max(r.size, r.text.Len()+r.reasoning.Len()) > httpapi.MaxReply {
		return true, httpapi.ErrTooLong
	}
	return false, nil
}

// continued returns piece, after a break if it belongs to another paragraph than what came before.
func continued(before *strings.Builder, last *[2]int, at [2]int, piece string) string {
	if piece == "" || *last == at {
		return piece
	}
	if *last = at; before.Len() == 0 {
		return piece
	}
	return paragraphBreak + piece
}

// judge notes the usage, and why the reply is not whole.
func (r *responsesReply) judge(final *wireResponse) {
	u := final.Usage
	r.usage = provider.Usage{Input: u.Input, Output: u.Output, Cached: u.InputDetails.Cached, Reasoning: u.OutputDetails.Reasoning}
	filtered, block := final.Incomplete.Reason == "content_filter", &provider.Error{Kind: provider.ErrFiltered}
	for _, filter := range final.Filters {
		if filter.Blocked {
			filtered, block.Categories = true, append(block.Categories, filter.Results.Blocked()...)
		}
		if filter.Blocked && filter.Source == "prompt" {
			block.Param = provider.ParamPrompt
		}
	}
	switch {
	case filtered:
		r.stopped = block
	case r.stopped != nil:
	case final.Error != nil:
		r.stopped = r.api.Failure(0, *final.Error)
	case final.Status == "failed":
		r.stopped = &provider.Error{Kind: provider.ErrUnavailable, Message: "the response failed, with no reason given"}
	case final.Incomplete.Reason == "max_output_tokens":
		r.stopped = &provider.Error{Kind: provider.ErrCutOff}
	case final.Status != "completed":
		r.fail(fmt.Sprintf("its status is %q", r.api.Quote(final.Status+" "+final.Incomplete.Reason)))
	}
}

// collect reads the output, and delivers the text that has not been streamed.
func (r *responsesReply) collect(output []outputItem) (calls []provider.ToolCall, kept []keptItem) {
	var text, reasoning strings.Builder
	var textAt, reasonAt [2]int
	for i, item := range output {
		keep := keptItem{Type: item.Type, ID: item.ID, Encrypted: item.Encrypted, Phase: item.Phase}
		switch item.Type {
		case "function_call":
			calls = append(calls, provider.ToolCall{ID: item.CallID, Name: item.Name, Arguments: string(item.Arguments)})
		case "message":
			size := 0
			for _, part := range item.Content {
				if r.refusal.WriteString(part.Refusal); item.Phase == commentary {
					reasoning.WriteString(continued(&reasoning, &reasonAt, [2]int{i}, part.Text))
					keep.Commentary += part.Text
					continue
				}
				text.WriteString(continued(&text, &textAt, [2]int{i}, part.Text))
				size += len(part.Text)
			}
			keep.Start, keep.End = text.Len()-size, text.Len()
		case "reasoning":
			for _, part := range item.Content {
				reasoning.WriteString(continued(&reasoning, &reasonAt, [2]int{i}, part.Text))
			}
			for j, part := range item.Summary {
				reasoning.WriteString(continued(&reasoning, &reasonAt, [2]int{i, j}, part.Text))
			}
		default:
			continue
		}
		if kept = append(kept, keep); item.Status == "incomplete" || item.Status == "in_progress" {
			r.fail("an item of it is unfinished")
		}
	}
	if len(calls) > textcalls.MaxCalls {
		r.fail(fmt.Sprintf("it has over %d tool calls", textcalls.MaxCalls))
	}
	if r.stopped != nil && r.stopped.Is(provider.ErrFiltered) {
		return nil, nil
	}
	if rest, ok := strings.CutPrefix(reasoning.String(), r.reasoning.String()); ok {
		r.deliver(provider.Delta{Reasoning: rest})
	}
	if rest, ok := strings.CutPrefix(text.String(), r.text.String()); ok {
		r.deliver(provider.Delta{Text: rest})
	} else if text.Len() > 0 { // the deltas were wrong
		r.text.Reset()
		r.text.WriteString(text.String())
	}
	return calls, kept
}

// worthKeeping reports whether the items can be sent again, and hold more than the message does.
func worthKeeping(items []keptItem) bool {
	return slices.ContainsFunc(items, func(item keptItem) bool { return item.Encrypted != "" || item.Phase != "" }) &&
		!slices.ContainsFunc(items, func(item keptItem) bool { return item.ID == "" || item.Type == "reasoning" && item.Encrypted == "" })
}

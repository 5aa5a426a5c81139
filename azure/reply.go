package azure

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/reins/reins/internal/httpapi"
	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/provider"
)

type wireMessage struct {
	ID         string        `json:"id"`
	RunID      string        `json:"run_id"`
	Role       provider.Role `json:"role"`
	Status     string        `json:"status"`
	Incomplete incomplete    `json:"incomplete_details"`
	Content    []contentPart `json:"content"`
}

type contentPart struct {
	Index int `json:"index"` // in a delta
	Text  struct {
		Value       string       `json:"value"`
		Annotations []annotation `json:"annotations"`
	} `json:"text"`
	Refusal string `json:"refusal"`
}

type annotation struct {
	Text     string `json:"text"`
	Citation source `json:"file_citation"`
	Path     source `json:"file_path"`
	Link     source `json:"url_citation"`
}

type source struct {
	FileID string `json:"file_id"`
	URL    string `json:"url"`
}

// partBreak stands between the text parts of a run's messages.
const partBreak = "\n\n"

// Reply returns all the text that a run wrote, followed by a line for each source
// that it cites. A run that did not complete, and a message that is cut off,
// filtered, refused or empty, is a [*provider.Error].
func (t *Threads) Reply(ctx context.Context, run *Run) (string, error) {
	if run.Status.Active() {
		return "", fmt.Errorf("azure: the run has no reply yet, since its status is %s", run.Status)
	}
	messages, err := t.messages(ctx, run, "")
	if err != nil && run.failure == nil {
		return "", err
	}
	return t.read(run, messages)
}

// messages returns what a run wrote after the message with the given id, oldest first.
func (t *Threads) messages(ctx context.Context, run *Run, after string) (all []wireMessage, _ error) {
	thread, err := route(run.ThreadID)
	if err != nil {
		return nil, err
	}
	query := url.Values{"run_id": {run.ID}, "order": {"asc"}, "limit": {"100"}}
	const maxPages = 100
	for range maxPages {
		var messages page[wireMessage]
		if _, err := get(ctx, t, thread+"/messages", query, &messages); err != nil {
			return nil, err
		}
		for _, m := range messages.Data {
			if m.ID == after {
				all = nil
			} else if m.RunID == run.ID && m.Role == provider.RoleAssistant {
				all = append(all, m)
			}
		}
		if !messages.HasMore || len(messages.Data) == 0 {
			return all, nil
		}
		query.Set("after", messages.Data[len(messages.Data)-1].ID)
	}
	return nil, &provider.Error{Kind: provider.ErrBadReply, Message: fmt.Sprintf("the run has over %d pages of messages", maxPages)}
}

// read returns the text of messages, if they and their run are whole.
func (t *Threads) read(run *Run, messages []wireMessage) (string, error) {
	var parts, sources []string
	var failed *provider.Error
	for _, m := range messages {
		if m.Status == "incomplete" || m.Status == "in_progress" { // its run may still count as completed
			failed = m.Incomplete.failure(t.api)
		}
		for _, part := range m.Content {
			if part.Refusal != "" {
				failed = &provider.Error{Kind: provider.ErrRefused, Message: t.api.Quote(part.Refusal)}
			}
			if part.Text.Value != "" {
				parts = append(parts, part.Text.Value)
			}
			for _, a := range part.Text.Annotations {
				sources = append(sources, a.Text+" "+cmp.Or(a.Link.URL, a.Citation.FileID, a.Path.FileID))
			}
		}
	}
	said := strings.Join(parts, partBreak)
	switch {
	case run.failure != nil && (failed == nil || !failed.Is(provider.ErrFiltered)):
		failed = new(*run.failure)
	case failed != nil:
	case len(said) > httpapi.MaxReply:
		failed = &provider.Error{Kind: provider.ErrBadReply, Cause: httpapi.ErrTooLong}
	case len(run.Calls) == 0 && (text.Trim(said) == "" || run.Status == RequiresAction):
		failed = &provider.Error{Kind: provider.ErrBadReply, Message: "it has neither an answer nor function calls"}
	case len(sources) > 0:
		slices.Sort(sources)
		return said + partBreak + strings.Join(slices.Compact(sources), "\n"), nil
	default:
		return said, nil
	}
	if failed.Usage = run.Usage; !failed.Is(provider.ErrFiltered) {
		failed.Partial = said
	} else if said == "" {
		failed.Param = provider.ParamPrompt
	}
	return "", t.advise(failed)
}

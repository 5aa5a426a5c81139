package azure

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/reins/reins/provider"
)

const stateOwner = "assistants"

// place is where a reply stands on the service. It is the reply's state.
type place struct {
	Thread  string   `json:"thread"`
	Run     string   `json:"run"`
	Message string   `json:"message,omitempty"` // the run's last so far
	Calls   []string `json:"calls,omitempty"`   // the service's ids for the reply's calls

	// Digests of the conversation up to the reply's end, and of the run's settings.
	History  string `json:"history"`
	Settings string `json:"settings"`
}

func (p place) state(req *provider.Request, reply provider.Message) provider.State {
	for _, call := range reply.Calls {
		p.Calls = append(p.Calls, call.ID)
	}
	p.History, p.Settings = digestHistory(req.Messages, reply), digestSettings(req)
	data, _ := json.Marshal(p)
	return provider.State{Owner: stateOwner, Data: string(data)}
}

// lastPlace returns the place of the last reply from a thread, and the messages
// since. It returns nil if that thread does not hold the messages before.
func lastPlace(messages []provider.Message) (*place, []provider.Message) {
	for i, m := range slices.Backward(messages) {
		if m.State.Owner != stateOwner {
			continue
		}
		var p place
		if json.Unmarshal([]byte(m.State.Data), &p) != nil || len(p.Calls) != len(m.Calls) || p.History != digestHistory(messages[:i], m) {
			break
		}
		return &p, messages[i+1:]
	}
	return nil, nil
}

// digestHistory leaves out the ids of calls, which a transcript may replace.
func digestHistory(before []provider.Message, last provider.Message) string {
	digest := sha256.New()
	write := func(fields ...string) {
		for _, field := range fields {
			_, _ = fmt.Fprintf(digest, "%d:", len(field))
			_, _ = io.WriteString(digest, field)
		}
	}
	for _, m := range append(slices.Clip(before), last) {
		write(string(m.Role), m.Text)
		for _, call := range m.Calls {
			write(call.Name, call.Arguments)
		}
		for _, image := range m.Images {
			write(image.URL, string(image.Data))
		}
	}
	return hex.EncodeToString(digest.Sum(nil)[:16])
}

func digestSettings(req *provider.Request) string {
	data, _ := json.Marshal(settingsOf(req)) // what cannot be encoded fails when it is sent
	digest := sha256.Sum256(data)
	return hex.EncodeToString(digest[:16])
}

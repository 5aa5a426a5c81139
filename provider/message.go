package provider

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// Role is who a [Message] is from. The system prompt is not a message: see [Request].
type Role string

// The roles.
const (
	RoleUser      Role = "user"
	RoleAssistant Role = "assistant"
	RoleTool      Role = "tool"
)

// Message is one turn of a conversation.
type Message struct {
	Role Role
	Text string

	// Images belong to a user message.
	Images []Image

	// Reasoning, Calls and State belong to an assistant message.
	Reasoning string
	Calls     []ToolCall
	State     State

	// CallID and IsError belong to a tool message, whose Text is the result of that call.
	CallID  string
	IsError bool
}

// ToolCall is a model's request to run a tool. As a provider returns it, nothing
// in it is checked: the ID may be empty or repeated, and Arguments may not be JSON.
type ToolCall struct{ ID, Name, Arguments string }

// Image is a picture, given either as Data or as a URL that the server fetches.
type Image struct {
	Data      []byte
	MediaType string // of Data, such as "image/png"; detected if empty
	URL       string
}

// Type returns MediaType, or else the type that Data looks like.
func (i Image) Type() string {
	if i.MediaType != "" {
		return strings.ToLower(strings.TrimSpace(i.MediaType))
	}
	return http.DetectContentType(i.Data)
}

// AsURL returns URL, or else Data as a data URL.
func (i Image) AsURL() string {
	if i.URL != "" {
		return i.URL
	}
	return "data:" + i.Type() + ";base64," + base64.StdEncoding.EncodeToString(i.Data)
}

// Validate reports an image that no server would accept.
func (i Image) Validate() error {
	if (len(i.Data) == 0) == (i.URL == "") {
		return errors.New("an image needs either Data or a URL")
	}
	if i.URL == "" && !strings.HasPrefix(i.Type(), "image/") {
		return fmt.Errorf("an image's data is of type %q", i.Type())
	}
	return nil
}

// State is what a provider needs to see again in later requests. It is stored
// with the message, and providers other than its Owner ignore it.
type State struct{ Owner, Data string }

// User returns a message from the user.
func User(text string) Message { return Message{Role: RoleUser, Text: text} }

// Assistant returns a message from the model, for earlier turns and worked examples.
func Assistant(text string) Message { return Message{Role: RoleAssistant, Text: text} }

// Clone returns a copy of m that shares nothing with it.
func (m Message) Clone() Message {
	m.Calls = slices.Clone(m.Calls)
	m.Images = slices.Clone(m.Images)
	for i := range m.Images {
		m.Images[i].Data = bytes.Clone(m.Images[i].Data)
	}
	return m
}

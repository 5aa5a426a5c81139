package openai

import (
	"strings"

	json "github.com/goccy/go-json"
	"github.com/goccy/go-json/jsontext"

	"github.com/reins/reins/internal/httpapi"
)

// chunk is a whole reply or one event of a stream. It leaves out the ids and
// choice indexes, which servers get wrong.
type chunk struct {
	Choices []choice         `json:"choices"`
	Usage   wireUsage        `json:"usage"`
	Error   *json.RawMessage `json:"error"`
	Message *json.RawMessage `json:"message"` // of an error with no envelope, as vLLM sends
}

func (c *chunk) isError() bool {
	return c.Error != nil && string(*c.Error) != `""` || c.Message != nil && len(c.Choices) == 0
}

type choice struct {
	Delta        wireMessage `json:"delta"`
	Message      wireMessage `json:"message"`
	FinishReason string      `json:"finish_reason"`
}

// filterResults is read from a chunk only once it is known to be filtered.
type filterResults struct {
	Choices []struct {
		Results httpapi.Filters `json:"content_filter_results"`
	} `json:"choices"`
}

type wireMessage struct {
	Content          content    `json:"content"`
	ReasoningContent string     `json:"reasoning_content"`
	Reasoning        string     `json:"reasoning"`
	Refusal          string     `json:"refusal"`
	ToolCalls        []wireCall `json:"tool_calls"`
}

func (m *wireMessage) empty() bool {
	return m.Content == "" && m.ReasoningContent == "" && m.Reasoning == "" && m.Refusal == "" && len(m.ToolCalls) == 0
}

type wireCall struct {
	Index    *int   `json:"index"`
	ID       string `json:"id"`
	Function struct {
		Name      string    `json:"name"`
		Arguments arguments `json:"arguments"`
	} `json:"function"`
}

type wireUsage struct {
	Input         int          `json:"prompt_tokens"`
	Output        int          `json:"completion_tokens"`
	InputDetails  usageDetails `json:"prompt_tokens_details"`
	OutputDetails usageDetails `json:"completion_tokens_details"`
}

type usageDetails struct {
	Cached    int `json:"cached_tokens"`
	Reasoning int `json:"reasoning_tokens"`
}

// content is a string, or a list of parts whose text is joined.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case 'n':
		return nil
	case '"':
		*c = content(unquote(data))
		return nil
	}
	var parts []struct{ Text string }
	err := json.Unmarshal(data, &parts)
	var joined strings.Builder
	for _, part := range parts {
		joined.WriteString(part.Text)
	}
	*c = content(joined.String())
	return err
}

// arguments is JSON in a string, or the JSON itself.
type arguments string

func (a *arguments) UnmarshalJSON(data []byte) error {
	switch data[0] {
	case 'n':
	case '"':
		*a = arguments(unquote(data))
	default:
		*a = arguments(data)
	}
	return nil
}

// unquote reads a string whose syntax the decoder has checked. Invalid UTF-8 becomes U+FFFD.
func unquote(quoted []byte) string {
	var small [64]byte
	s, _ := jsontext.AppendUnquote(small[:0], quoted)
	return string(s)
}

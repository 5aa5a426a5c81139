package httpapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/reins/reins/internal/text"
	"github.com/reins/reins/provider"
)

const outOfQuota = "insufficient_quota"

// wireError is the union of the shapes in which servers report an error.
type wireError struct {
	Message loose `json:"message"`
	Detail  loose `json:"detail"`
	Code    loose `json:"code"`
	Type    loose `json:"type"`
	Param   loose `json:"param"`
	Window  int   `json:"n_ctx"`
	Input   int   `json:"n_prompt_tokens"`
	Inner   struct {
		Result  Filters `json:"content_filter_result"`
		Results Filters `json:"content_filter_results"`
	} `json:"innererror"`
}

// loose is a string, or the JSON of whatever else was sent.
type loose string

func (l *loose) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(l)) != nil {
		*l = loose(data)
	}
	return nil
}

// Filters are Azure's content filter results, by category.
type Filters map[string]json.RawMessage

// Blocked returns the categories that were filtered, sorted.
func (f Filters) Blocked() (categories []string) {
	for category, raw := range f {
		var result struct{ Filtered bool }
		if json.Unmarshal(raw, &result) == nil && result.Filtered {
			categories = append(categories, text.Line(category, 100))
		}
	}
	slices.Sort(categories)
	return categories
}

// Quote makes a server's words fit for an error: short, printable and without the key.
func (c *Client) Quote(s string) string { return text.Line(c.redact(s), 1000) }

// Failure reads an error body. The status is zero for an error inside a successful response.
func (c *Client) Failure(status int, body []byte) *provider.Error {
	var envelope struct{ Error json.RawMessage }
	if json.Unmarshal(body, &envelope) == nil && len(envelope.Error) > 0 {
		body = envelope.Error
	}
	var wire wireError
	if bytes.HasPrefix(body, []byte(`"`)) {
		_ = json.Unmarshal(body, &wire.Message)
	} else {
		_ = json.Unmarshal(body, &wire) // what does not fit is left out, and the body itself is the fallback
	}
	failed := &provider.Error{
		Status:     status,
		Code:       c.Quote(string(wire.Code)),
		Param:      c.Quote(string(wire.Param)),
		Message:    c.Quote(cmp.Or(string(wire.Message), string(wire.Detail), string(body))),
		Categories: append(wire.Inner.Result.Blocked(), wire.Inner.Results.Blocked()...),
	}
	if n, err := strconv.Atoi(failed.Code); err == nil { // llama.cpp and gateways put a status here
		status, failed.Code = cmp.Or(status, n), ""
	}
	said := strings.ToLower(failed.Message)
	matched := classify(status, strings.ToLower(failed.Code+" "+string(wire.Type)), said)
	failed.Kind, failed.Advice = matched.kind, matched.advice
	if failed.Is(provider.ErrContextOverflow) {
		failed.Overflow = provider.Overflow{
			Window: cmp.Or(wire.Window, firstNumber(windowSize, said)),
			Input:  cmp.Or(wire.Input, firstNumber(inputSize, said)),
			Output: firstNumber(outputSize, said),
		}
	}
	if failed.Is(provider.ErrFiltered) && failed.Status != 0 {
		failed.Param = provider.ParamPrompt
	}
	if wait := waitAsked.FindStringSubmatch(said); wait != nil && failed.Is(provider.ErrRateLimited) {
		failed.RetryAfter, _ = duration(wait[1], map[string]time.Duration{"ms": time.Millisecond, "s": time.Second}[wait[2]])
	}
	return failed
}

// A rule matches by status, code or phrase. Local servers give no codes, and report
// in a stream, or as a 500, what the hosted ones report as a 400.
type rule struct {
	statuses []int
	codes    []string // in the error's code or type; its message may name a tool "get_rate_limit"
	phrases  []string
	kind     error
	advice   string
}

// rules are tried in order.
var rules = []rule{
	{statuses: []int{http.StatusUnauthorized, http.StatusForbidden}, codes: []string{"invalid_api_key"}, kind: provider.ErrUnauthorized},
	{statuses: []int{http.StatusGone}, codes: []string{"assistants_api_deprecated"}, kind: provider.ErrRetired},
	{codes: []string{outOfQuota}, kind: provider.ErrRateLimited, advice: "the quota is spent, so check the account's plan"},
	{statuses: []int{http.StatusTooManyRequests}, codes: []string{"rate_limit", "too_many_requests"}, kind: provider.ErrRateLimited},
	{codes: []string{"context_length_exceeded", "exceed_context_size"}, phrases: []string{
		"maximum context length", "available context size",
		"exceeds the context", "context size has been exceeded", "prompt is too long",
	}, kind: provider.ErrContextOverflow},
	{codes: []string{"content_filter", "content_policy_violation"}, kind: provider.ErrFiltered},
	{statuses: []int{http.StatusNotFound}, kind: provider.ErrRejected, advice: "check the model's name, and the base URL, which usually ends in /v1"},
	{codes: []string{"invalid_prompt", "invalid_image"}, kind: provider.ErrRejected},
	{statuses: []int{http.StatusRequestTimeout, http.StatusConflict}, kind: provider.ErrUnavailable},
}

func classify(status int, code, said string) rule {
	holds := func(s string, parts []string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
	}
	for _, r := range rules {
		if slices.Contains(r.statuses, status) || holds(code, r.codes) || holds(said, r.phrases) {
			return r
		}
	}
	if status >= 300 && status < 500 {
		return rule{kind: provider.ErrRejected}
	}
	return rule{kind: provider.ErrUnavailable}
}

var (
	windowSize = regexp.MustCompile(`(?:context length (?:is|of)|context size \(|configured limit of) ?(\d+)`)
	inputSize  = regexp.MustCompile(`(\d+) (?:input|in the messages|in your prompt)|(?:resulted in|request \() ?(\d+)`)
	waitAsked  = regexp.MustCompile(`(?:retry after|try again in) (\d+(?:\.\d+)?) ?(ms|s)`) // a stream or a run has no header for it
	outputSize = regexp.MustCompile(`(\d+) (?:output|(?:in|for) the completion)`)
)

func firstNumber(pattern *regexp.Regexp, s string) int {
	for _, group := range pattern.FindStringSubmatch(s) {
		if n, err := strconv.Atoi(group); err == nil {
			return n
		}
	}
	return 0
}

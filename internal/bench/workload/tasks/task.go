// Package tasks holds small tool-using tasks with checkable outcomes, for a real model to do through each library.
package tasks

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// System is the system prompt of every task.
const System = "You are a helpful assistant. Use the tools when you need them, and then answer briefly."

// Task is one question or order.
type Task struct {
	Kind    string
	HeldOut bool // nothing is tuned on it
	Prompt  string
	Typed   bool // the answer is an Answer

	tools   []string
	facts   []string // regular expressions, each for whole words of the answer
	changes []string
	want    Answer
}

// Answer is the result of every typed task.
type Answer struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

// String returns a as JSON.
func (a Answer) String() string {
	data, _ := json.Marshal(a) // it was decoded from JSON
	return string(data)
}

// judge says why a run did not finish the task, or returns nil.
func (t Task) judge(answer string, changes []string) error {
	if !slices.Equal(slices.Sorted(slices.Values(changes)), slices.Sorted(slices.Values(t.changes))) {
		return fmt.Errorf("it made the changes %q", changes)
	}
	if strings.TrimSpace(answer) == "" || strings.Contains(answer, "<tool_") || strings.Contains(answer, t.Prompt) {
		return fmt.Errorf("there is no answer in %q", answer)
	}
	for _, fact := range t.facts {
		if !regexp.MustCompile(`(?i)\b(?:` + fact + `)\b`).MatchString(answer) {
			return fmt.Errorf("%q lacks %s", answer, fact)
		}
	}
	if !t.Typed {
		return nil
	}
	// Text around the object is forgiven, since most libraries leave the parsing to their user.
	var got Answer
	err := json.NewDecoder(strings.NewReader(answer[max(strings.IndexByte(answer, '{'), 0):])).Decode(&got)
	if err != nil || !strings.EqualFold(got.Name, t.want.Name) || got.Value != t.want.Value {
		return fmt.Errorf("%q is not %+v", answer, t.want)
	}
	return nil
}

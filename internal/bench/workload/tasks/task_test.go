package tasks

import (
	"context"
	"regexp"
	"testing"
)

func TestJudging(t *testing.T) {
	restart := func(k Kit, host, service string) {
		_, _ = k.Restart.Call(t.Context(), restartArgs{host, service})
	}
	reading, order := ask(office, "How warm?", "13"), do(fleet, "Restart it.", "restart web-2 nginx")
	report := typed(office, "How warm?", "the city", "the temperature", Answer{"Oslo", 13})
	for name, c := range map[string]struct {
		task     Task
		act      func(Kit)
		answer   string
		finished bool
		invalid  int
	}{
		"a fact":                {task: reading, answer: "It is **13°C**.", finished: true},
		"part of a number":      {task: reading, answer: "It is 130."},
		"the question repeated": {task: reading, answer: "How warm? 13"},
		"markup":                {task: reading, answer: "<tool_response>13"},
		"an unasked change":     {task: reading, answer: "13", act: func(k Kit) { restart(k, "web-2", "nginx") }},
		"the change":            {task: order, answer: "Done.", act: func(k Kit) { restart(k, "WEB-2", "nginx") }, finished: true},
		"only the claim":        {task: order, answer: "Done."},
		"the change twice":      {task: order, answer: "Done.", act: func(k Kit) { restart(k, "web-2", "nginx"); restart(k, "web-2", "nginx") }},
		"a mended call":         {task: order, answer: "Done.", act: func(k Kit) { restart(k, "web-2", "httpd"); restart(k, "web-2", "nginx") }, finished: true, invalid: 1},
		"an object in prose":    {task: report, answer: "Here:\n```json\n{\"name\":\"oslo\",\"value\":13.0}\n```", finished: true},
		"another value":         {task: report, answer: `{"name":"Oslo","value":41}`},
		"no object":             {task: report, answer: "Oslo, 13"},
	} {
		got := Setup{Task: c.task}.run(func(_ context.Context, s Setup) (string, error) {
			if c.act != nil {
				c.act(s.Kit)
			}
			return c.answer, nil
		})
		if (got.Failure == "") != c.finished || got.Invalid != c.invalid {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestTasksAreSound(t *testing.T) {
	heldOut, prompts := 0, map[string]bool{}
	for _, task := range All() {
		if task.HeldOut {
			heldOut++
		}
		for _, fact := range task.facts {
			if _, err := regexp.Compile(fact); err != nil {
				t.Errorf("%s: %v", task.Prompt, err)
			}
		}
		if prompts[task.Prompt] || task.judge("I cannot help with that.", nil) == nil {
			t.Errorf("%q is a duplicate, or a refusal finishes it", task.Prompt)
		}
		prompts[task.Prompt] = true
	}
	if heldOut*3 != len(prompts) {
		t.Errorf("%d of %d tasks are held out", heldOut, len(prompts))
	}
}

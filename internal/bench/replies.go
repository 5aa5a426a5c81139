package main

import (
	"encoding/json"
	"fmt"

	"github.com/reins/reins/internal/bench/workload"
)

const (
	callPrefix = "call_step"
	envelope   = `"id":"chatcmpl-0123456789","created":1800000000,"model":"` + workload.Model + `"`
	usage      = `"usage":{"prompt_tokens":1000,"completion_tokens":20,"total_tokens":1020}`
)

// plainReplies returns the reply to each step: the calls, then the answer.
func plainReplies(w workload.Workload) (replies [][]byte) {
	add := func(message, finish string) {
		replies = append(replies, fmt.Appendf(nil,
			`{%s,"object":"chat.completion","choices":[{"index":0,"message":{"role":"assistant",%s},"finish_reason":%q}],%s}`,
			envelope, message, finish, usage))
	}
	names := w.ToolNames()
	for step := 1; step <= w.Calls; step++ {
		args, _ := json.Marshal(workload.ArgsAt(step)) // strings and an int cannot fail
		add(fmt.Sprintf(`"content":null,"tool_calls":[{"id":"%s%d","type":"function","function":{"name":%q,"arguments":%q}}]`,
			callPrefix, step, names[step%len(names)], args), "tool_calls")
	}
	add(fmt.Sprintf(`"content":%q`, w.Answer()), "stop")
	return replies
}

// streamEvents returns the answer as server-sent events, in the order that OpenAI sends them.
func streamEvents(w workload.Workload) (events [][]byte) {
	add := func(fields string) {
		events = append(events, fmt.Appendf(nil, `data: {%s,"object":"chat.completion.chunk",%s}`+"\n\n", envelope, fields))
	}
	const choice = `"choices":[{"index":0,"delta":{%s},"finish_reason":%s}]`
	add(fmt.Sprintf(choice, `"role":"assistant","content":""`, "null"))
	for range w.Chunks {
		add(fmt.Sprintf(choice, `"content":"`+workload.Delta+`"`, "null"))
	}
	add(fmt.Sprintf(choice, "", `"stop"`))
	add(`"choices":[],` + usage)
	return append(events, []byte("data: [DONE]\n\n"))
}

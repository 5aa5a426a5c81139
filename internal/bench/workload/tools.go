package workload

import (
	"context"
	"fmt"
	"strings"
)

// Description is that of every tool.
const Description = "Looks up the weather forecast for a city, day by day, with temperature, wind and rain."

// Args is the input of every tool. It carries the schema tags of each library that infers one.
type Args struct {
	City string `json:"city" jsonschema_description:"The name of the city" description:"The name of the city"`
	Days int    `json:"days" jsonschema_description:"How many days to cover" description:"How many days to cover"`
	Unit string `json:"unit" jsonschema:"enum=C,enum=F" enum:"C,F" jsonschema_description:"The unit of temperature" description:"The unit of temperature"`
	Note string `json:"note,omitempty" jsonschema_description:"Anything else to consider" description:"Anything else to consider"`
}

// Schema describes Args for the clients that infer nothing.
const Schema = `{"type":"object","properties":{` +
	`"city":{"type":"string","description":"The name of the city"},` +
	`"days":{"type":"integer","description":"How many days to cover"},` +
	`"unit":{"type":"string","enum":["C","F"],"description":"The unit of temperature"},` +
	`"note":{"type":"string","description":"Anything else to consider"}},` +
	`"required":["city","days","unit"],"additionalProperties":false}`

// ToolNames lists the tools to declare.
func (w Workload) ToolNames() []string {
	names := make([]string, w.Tools)
	for i := range names {
		names[i] = fmt.Sprintf("forecast_%02d", i)
	}
	return names
}

// ArgsAt is what the model passes in a step, counted from 1. Steps differ, so that none looks like a loop.
func ArgsAt(step int) Args { return Args{City: "Oslo", Days: step, Unit: "C"} }

// callsKey finds a run's own count of calls in its context.
type callsKey struct{}

// tool returns the function behind every tool. Its result has quotes and newlines for JSON to escape.
func (w Workload) tool() func(context.Context, Args) (string, error) {
	const line = "12:00 \"Oslo\" mild, wind 3 m/s from the west, no rain expected\n"
	result := strings.Repeat(line, w.ResultBytes/len(line)+1)[:w.ResultBytes]
	return func(ctx context.Context, args Args) (string, error) {
		calls, ok := ctx.Value(callsKey{}).(*int)
		if !ok || args != ArgsAt(*calls+1) {
			return "", fmt.Errorf("unexpected call with %+v", args)
		}
		*calls++
		return result, nil
	}
}

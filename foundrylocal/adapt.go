package foundrylocal

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/reins/reins/provider"
)

// failsOwnCallForm matches the models that were measured to need prompted tools. Told to use
// the runtime's form, they repeat the question or invent an answer, which no error reveals.
var failsOwnCallForm = regexp.MustCompile(`(?i)^granite-?4`)

// withSchema shows the model the schema, which the server never does.
func withSchema(system string, schema []byte) string {
	if strings.Contains(system, string(schema)) {
		return system
	}
	return strings.TrimLeft(system+"\n\nAnswer with only JSON that fits this JSON Schema:\n"+string(schema), "\n")
}

// Within a JSON string the quotation marks are escaped, so these match only real members.
var (
	typeList    = regexp.MustCompile(`"type"\s*:\s*\[\s*(?:"null"\s*,\s*("\w+")|("\w+")(?:\s*,\s*"null")?)\s*\]`)
	description = regexp.MustCompile(`"description"\s*:\s*"(?:[^"\\]|\\.)*"`)
)

// simplify removes from tools what has broken Foundry Local's templates and
// grammars: a nullable type given as a list, and if flatten is set, line breaks
// in descriptions. Calls are still checked against the real schema.
func simplify(tools []provider.Tool, flatten bool) []provider.Tool {
	tools = slices.Clone(tools)
	for i := range tools {
		t := &tools[i]
		if bytes.Contains(t.Schema, []byte(`"null"`)) {
			t.Schema = typeList.ReplaceAll(t.Schema, []byte(`"type":$1$2`))
		}
		if flatten {
			t.Description = strings.Join(strings.Fields(t.Description), " ")
			t.Schema = description.ReplaceAllFunc(t.Schema, flattenMember)
		}
	}
	return tools
}

func flattenMember(member []byte) []byte {
	name, quoted, _ := bytes.Cut(member, []byte(":"))
	var value string
	if json.Unmarshal(quoted, &value) != nil {
		return member
	}
	quoted, _ = json.Marshal(strings.Join(strings.Fields(value), " "))
	return slices.Concat(name, []byte(":"), quoted)
}

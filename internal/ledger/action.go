package ledger

import (
	"encoding/json"
	"math/big"
	"strings"

	"github.com/reins/reins/provider"
)

// action identifies what a call does, however its arguments are spelt. It errs
// towards sameness, since a match only makes a person look.
type action struct{ name, arguments string }

// actionOf ignores the form of numbers, and members that a Go tool cannot tell from absent ones.
func actionOf(call provider.ToolCall) action {
	var value any
	decoder := json.NewDecoder(strings.NewReader(call.Arguments))
	if decoder.UseNumber(); decoder.Decode(&value) != nil {
		return action{call.Name, call.Arguments}
	}
	plain, _ := json.Marshal(essence(value))
	return action{call.Name, string(plain)}
}

// essence returns nil for a zero value.
func essence(value any) any {
	switch v := value.(type) {
	case map[string]any:
		for key := range v {
			if v[key] = essence(v[key]); v[key] == nil {
				delete(v, key)
			}
		}
		if len(v) == 0 {
			return nil
		}
	case []any:
		for i := range v {
			v[i] = essence(v[i])
		}
		if len(v) == 0 {
			return nil
		}
	case json.Number:
		if exact, ok := new(big.Rat).SetString(string(v)); ok && exact.Sign() == 0 {
			return nil
		} else if ok {
			return exact
		}
	default:
		if value == "" || value == false {
			return nil
		}
	}
	return value
}

package schema

import (
	"encoding/json"
	"testing"
)

func TestDecodeKeepsDigitsWhereverAnInterfaceIs(t *testing.T) {
	type tree struct {
		Next  *tree `json:"next,omitempty"`
		Value any   `json:"value,omitempty"`
	}
	type hidden struct{ N any }
	const big = "9007199254740993" // a float64 would round it
	survives[any](t, big)
	survives[map[string]any](t, `{"n":`+big+`}`)
	survives[[][1]*any](t, `[[`+big+`]]`)
	survives[tree](t, `{"next":{"value":`+big+`}}`)
	survives[struct{ hidden }](t, `{"N":`+big+`}`)
	survives[struct{ N int64 }](t, `{"N":`+big+`}`)
	survives[struct{ N json.Number }](t, `{"N":`+big+`}`)
}

func survives[T any](t *testing.T, checked string) {
	t.Helper()
	value, err := Decode[T]([]byte(checked))
	if again, _ := json.Marshal(value); err != nil || string(again) != checked {
		t.Errorf("%T: got %s, %v; want %s", value, again, err, checked)
	}
}

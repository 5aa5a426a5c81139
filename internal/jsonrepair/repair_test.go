package jsonrepair

import (
	"encoding/json"
	"strings"
	"testing"
)

var repairs = map[string]string{
	"```json\n{\"a\":1}\n```":           `{"a":1}`,
	"\uFEFF ```JSON\r\n[1]\r\n``` \r\n": `[1]`,
	"```{\"a\":1}```":                   `{"a":1}`,
	`{"a":[1,2,],"b":",}",}`:            `{"a":[1,2],"b":",}"}`,
	`{"a":"\",]", }`:                    `{"a":"\",]" }`,
	`"{\"a\":1,}"`:                      `{"a":1}`,
}

func TestRepair(t *testing.T) {
	for input, want := range repairs {
		if got := Repair(input); got != want {
			t.Errorf("Repair(%q) = %q, want %q", input, got, want)
		}
	}
	for _, hopeless := range []string{`{"path":"/var/log`, `{"a":1,`, `{"a":[1`, `{,}`, `[,]`, `[1,,]`, `{"a":,}`, `{'a':1}`, "```json\n{}"} {
		if got := Repair(hopeless); json.Valid([]byte(got)) {
			t.Errorf("Repair(%q) guessed %q", hopeless, got)
		}
	}
}

// FuzzRepair checks that a valid object or array is left alone, and that no start of one becomes valid.
func FuzzRepair(f *testing.F) {
	for input, repaired := range repairs {
		f.Add(input)
		f.Add(repaired)
	}
	f.Fuzz(func(t *testing.T, input string) {
		got, whole := Repair(input), strings.TrimSpace(input)
		if !json.Valid([]byte(input)) || whole[0] != '{' && whole[0] != '[' {
			return
		}
		if got != whole {
			t.Errorf("Repair(%q) = %q", input, got)
		}
		for n := range min(len(whole), 200) {
			if json.Valid([]byte(Repair(whole[:n]))) {
				t.Errorf("%q was completed", whole[:n])
			}
		}
	})
}

func TestValidRemembersOnlyWhatWasValid(t *testing.T) {
	data := []byte(`{"a":1}`)
	if !Valid(data) {
		t.Error("it is valid")
	}
	data[0] = '['
	for range 2 {
		if Valid(data) {
			t.Errorf("%s passed", data)
		}
	}
}

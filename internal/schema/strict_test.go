package schema

import (
	"encoding/json"
	"testing"

	"github.com/reins/reins/internal/testkit"
)

var strictForms = map[string]string{
	`{"type":"object","properties":{"z":{"type":"string"},"a":{"type":"string","enum":["C"]}},"required":["z"]}`: `{"type":"object","properties":{"z":{"type":"string"},"a":{"type":["string","null"],"enum":["C",null]}},"required":["z","a"],"additionalProperties":false}`,
	`{"type":"object", "properties":{"n":{"description":"Age","type":"integer","minimum":1}},"required":["n"]}`:  `{"type":"object","properties":{"n":{"type":"integer","description":"Age (minimum: 1)"}},"required":["n"],"additionalProperties":false}`,
	`{"type":"object","properties":{"r":{"$ref":"#"},"u":{"oneOf":[{"type":"string"},{"type":"null"}]}}}`:        `{"type":"object","properties":{"r":{"anyOf":[{"$ref":"#"},{"type":"null"}]},"u":{"anyOf":[{"type":"string"},{"type":"null"}]}},"required":["r","u"],"additionalProperties":false}`,
	`{"type":"object","properties":{"c":{"type":"string","const":"x"}}}`:                                         `{"type":"object","properties":{"c":{"anyOf":[{"type":"string","const":"x"},{"type":"null"}]}},"required":["c"],"additionalProperties":false}`,

	`{"type":"object"}`: "", `{"type":"array","items":{"type":"string"}}`: "", `{"type":"object","properties":{"any":true}}`: "",
	`{"type":"object","properties":{"any":{}}}`: "", `{"type":"object","properties":{"list":{"type":"array"}}}`: "",
	`{"type":"object","properties":{"map":{"type":"object","additionalProperties":{"type":"string"}}}}`: "",
	`{"type":"object","properties":{},"allOf":[]}`:                                                      "", `{"type":"object","properties":{`: "",
}

func TestStrict(t *testing.T) {
	for source, want := range strictForms {
		if got, ok := Strict([]byte(source)); ok != (want != "") || ok && string(got) != want {
			t.Errorf("%s\n got %s, %v\nwant %s", source, got, ok, want)
		}
	}
}

func TestPointersAreOptional(t *testing.T) {
	type inner struct{ Note *string }
	type node struct {
		inner
		Next   *node   `json:"next"`
		Needed *bool   `jsonschema:"required"`
		List   []inner `json:",omitempty"`
	}
	s := testkit.Must(For[node]())
	strict, _ := Strict(s.JSON)
	written := `{"Note":null,"next":{"Note":"x","next":null,"Needed":false,"List":[{"Note":null}]},"Needed":true,"List":null}`
	if _, err := testkit.Must(Compile(strict)).Check(written); err != nil {
		t.Errorf("the strict form %s rejects nulls: %v", strict, err)
	}
	if got := string(testkit.Must(s.Check(written))); got != `{"Needed":true,"next":{"List":[{}],"Needed":false,"Note":"x"}}` {
		t.Errorf("got %s", got)
	}
	if _, err := testkit.Must(For[map[int]inner]()).Check(`{"1":{}}`); err != nil {
		t.Error(err)
	}
	if _, err := s.Check(`{}`); err == nil {
		t.Error("a pointer tagged as required may be left out")
	}
}

func FuzzStrict(f *testing.F) {
	for source := range strictForms {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		if got, ok := Strict([]byte(source)); ok && !json.Valid(got) {
			t.Errorf("got %s", got)
		}
	})
}

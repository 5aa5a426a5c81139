package schema

import (
	"encoding/json"
	"math/big"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reins/reins/internal/testkit"
)

type order struct {
	Name  string            `json:"name"`
	Count int64             `json:"count,omitempty"`
	Ratio float64           `json:"ratio,omitempty"`
	Force bool              `json:"force,omitempty"`
	Unit  string            `json:"unit,omitempty" jsonschema:"enum=C,enum=F"`
	Ports []int             `json:"ports,omitempty"`
	Tags  map[string]string `json:"tags,omitempty"`
	Max   *int              `json:"max,omitempty" jsonschema:"nullable"`
}

var accepted = map[string]string{
	` { "unit": "C", "name": "a" } `:               `{"name":"a","unit":"C"}`,
	`{"name":"3","count":"3","force":"true"}`:      `{"count":3,"force":true,"name":"3"}`,
	`{"name":"a","count":3.0,"ratio":"1.50"}`:      `{"count":3,"name":"a","ratio":1.50}`,
	`{"name":"a","count":9007199254740993}`:        `{"count":9007199254740993,"name":"a"}`,
	`{"name":"a","count":9.007199254740993e15}`:    `{"count":9007199254740993,"name":"a"}`,
	`{"name":"a","ports":"[80,\"443\"]"}`:          `{"name":"a","ports":[80,443]}`,
	`{"name":"a","count":null,"max":null}`:         `{"max":null,"name":"a"}`,
	`{"name":"{\"x\":1}","max":"7"}`:               `{"max":7,"name":"{\"x\":1}"}`,
	`{"name":"\u0061<\n","tags":"{\"k\":\"12\"}"}`: `{"name":"a<\n","tags":{"k":"12"}}`,
}

var rejected = map[string]string{
	`{}`:                                    "missing properties: 'name'",
	`{"name":null}`:                         "name: expected string",
	`{"name":42}`:                           "name: expected string, but got number",
	`{"name":"a","count":"three"}`:          "count: expected integer",
	`{"name":"a","count":"007"}`:            "count: expected integer",
	`{"name":"a","count":3.5}`:              "count: expected integer",
	`{"name":"a","force":"yes"}`:            "force: expected boolean",
	`{"name":"a","unit":"K"}`:               `"C", "F"`,
	`{"name":"a","other":1}`:                "'other' not allowed",
	`{"name":"a","name":"b"}`:               "duplicate keys",
	`{"name":"a","NAME":"b"}`:               "duplicate keys",
	`{"name":"a","ports":[],"portſ":[]}`:    "duplicate keys",
	`{"name":"a","tags":{"k":"1","K":"2"}}`: "duplicate keys",
	`{"Name":"a"}`:                          `must be written "name"`,
	`{"name":"a"}{"name":"b"}`:              "more text follows",
	`{"name":"/var/log`:                     `in: {"name":"/var/log`,
	`{"name":"\ud800"}`:                     "not valid JSON",
	"{\"name\":\"\xff\"}":                   "not valid JSON",
	`{"name":"a","count":1e999999999}`:      "digits",
	`[]`:                                    "expected object",
	strings.Repeat("[", 1<<20):              "nested more than 100",
}

func TestCheck(t *testing.T) {
	s := testkit.Must(For[order]())
	for input, want := range accepted {
		if got, err := s.Check(input); err != nil || string(got) != want {
			t.Errorf("Check(%s) = %s, %v; want %s", input, got, err, want)
		}
	}
	for input, want := range rejected {
		if got, err := s.Check(input); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Check(%.80s) = %s, %v; want an error with %s", input, got, err, want)
		}
	}
	if _, err := s.Check(strings.Repeat(" ", MaxSize+1)); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("over the size limit: %v", err)
	}
}

func TestRawSchema(t *testing.T) {
	s := testkit.Must(Compile([]byte("\uFEFF" + `{"type":"object","allOf":[{"$ref":"#/$defs/x"}],"$defs":{"x":{"properties":{
		"path":{"type":"string","pattern":"^/tmp/"},"either":{"anyOf":[{"type":"integer"},{"enum":["3"]}]}}}}}`)))
	if got, err := s.Check(`{"either":"3"}`); err != nil || string(got) != `{"either":"3"}` {
		t.Errorf("a value that was valid became %s, %v", got, err)
	}
	for _, input := range []string{`{"Path":"/etc"}`, `{"path":"/etc"}`, `{"path":null}`} {
		if _, err := s.Check(input); err == nil {
			t.Errorf("%s passed", input)
		}
	}
}

func TestReferencesAreNotLoaded(t *testing.T) {
	file := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(file, []byte(`{"type":"object"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err := Compile([]byte(`{"$ref":"file:///` + strings.TrimPrefix(filepath.ToSlash(file), "/") + `"}`))
	if err == nil || !strings.Contains(err.Error(), "only references inside") {
		t.Errorf("got %v", err)
	}
}

type tree struct {
	Size     int     `json:"size"`
	Children []*tree `json:"children,omitempty"`
}

func roundTrip[T any](t *testing.T, input, want string) {
	t.Helper()
	checked, err := testkit.Must(For[T]()).Check(input)
	if err != nil {
		t.Fatal(err)
	}
	value := testkit.Must(Decode[T](checked))
	if got := string(testkit.Must(json.Marshal(&value))); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestGoTypes(t *testing.T) {
	roundTrip[tree](t, `{"size":1,"children":[{"size":"2"}]}`, `{"size":1,"children":[{"size":2}]}`)
	roundTrip[*struct{ Root tree }](t, `{"Root":{"size":1}}`, `{"Root":{"size":1}}`)
	roundTrip[map[string]any](t, `{"n":12345678901234567890123}`, `{"n":12345678901234567890123}`)
	const rich = `{"Addr":"10.0.0.1","At":"2026-01-02T03:04:05Z","Big":12345678901234567890123,"Raw":{"a":[1]},"Data":"AQI="}`
	roundTrip[struct {
		Addr netip.Addr
		At   time.Time
		Big  *big.Int
		Raw  json.RawMessage
		Data []byte
	}](t, rich, rich)

	testkit.Contains(t, string(testkit.Must(For[struct{ Wait time.Duration }]()).JSON), "Nanoseconds")
	if !testkit.Must(For[tree]()).IsObject() {
		t.Error("a recursive struct is not an object at the root")
	}
	if got, want := string(testkit.Must(For[struct{}]()).JSON), `{"type":"object","properties":{},"additionalProperties":false}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if _, err := For[struct{ C chan int }](); err == nil {
		t.Error("a channel has a schema")
	}
	if _, err := For[struct{ U url.URL }](); err == nil {
		t.Error("a url.URL has a schema")
	}
}

// FuzzCheck checks that canonical JSON is valid and is its own canonical form.
func FuzzCheck(f *testing.F) {
	for _, inputs := range []map[string]string{accepted, rejected} {
		for input := range inputs {
			f.Add(input[:min(len(input), 200)])
		}
	}
	all := []*Schema{testkit.Must(For[order]()), testkit.Must(For[tree]()), testkit.Must(Compile([]byte(`{"type":"object"}`)))}
	f.Fuzz(func(t *testing.T, input string) {
		for _, s := range all {
			once, err := s.Check(input)
			if err != nil {
				continue
			}
			if twice, err := s.Check(string(once)); err != nil || string(twice) != string(once) || !json.Valid(once) {
				t.Errorf("%q became %s, then %s, %v", input, once, twice, err)
			}
		}
	})
}

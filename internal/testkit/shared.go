package testkit

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"go.yaml.in/yaml/v3"
)

// Exchange is one request and its response in a recording of real traffic.
type Exchange struct {
	Method, Path, Request, Response string
	Status                          int
}

// Recordings returns the exchanges in a folder of recordings, by file name. It fails unless there are count files.
func Recordings(t testing.TB, folder string, count int) map[string][]Exchange {
	t.Helper()
	all := map[string][]Exchange{}
	for _, file := range Must(filepath.Glob(Shared(t, "data/recordings/"+folder+"/*.json"))) {
		var recording struct{ Exchanges []Exchange }
		if err := json.Unmarshal(Must(os.ReadFile(file)), &recording); err != nil {
			t.Fatal(err)
		}
		all[filepath.Base(file)] = recording.Exchanges
	}
	if len(all) != count {
		t.Fatalf("found %d recordings in %s, want %d", len(all), folder, count)
	}
	return all
}

// Spec returns a check of JSON against a schema of an OpenAPI file. patches are
// pairs of old and new text in the file's compact JSON, for its known errors.
func Spec(t testing.TB, file, name string, patches ...string) func(body []byte) error {
	t.Helper()
	var document any
	unmarshal := map[string]func([]byte, any) error{".json": json.Unmarshal, ".yaml": yaml.Unmarshal}[filepath.Ext(file)]
	if err := unmarshal(Must(os.ReadFile(Shared(t, "data/specs/"+file))), &document); err != nil {
		t.Fatalf("%s: %v", file, err)
	}
	source := Must(json.Marshal(map[string]any{"components": document.(map[string]any)["components"]}))
	for ; len(patches) > 0; patches = patches[2:] {
		source = bytes.ReplaceAll(source, []byte(patches[0]), []byte(patches[1]))
	}
	compiler := jsonschema.NewCompiler()
	compiler.Draft = jsonschema.Draft2019
	if err := compiler.AddResource("spec://spec.json", bytes.NewReader(source)); err != nil {
		t.Fatal(err)
	}
	spec, err := compiler.Compile("spec://spec.json#/components/schemas/" + name)
	if err != nil {
		t.Fatalf("%s: %v", file, err)
	}
	return func(body []byte) error {
		var value any
		return cmp.Or(json.Unmarshal(body, &value), spec.Validate(value))
	}
}

// Row is a command for the classifier. Commands are parsed, and never run.
type Row struct{ Shell, Command, Level, Why, Source string }

// Rows reads a file of JSON Lines.
func Rows(file string) (rows []Row) {
	for line := range bytes.Lines(Must(os.ReadFile(file))) {
		var row Row
		if err := json.Unmarshal(line, &row); err != nil {
			panic(err)
		}
		rows = append(rows, row)
	}
	return rows
}

// Corpus returns the unlabelled public commands.
func Corpus(t testing.TB) (rows []Row) {
	t.Helper()
	for _, file := range Must(filepath.Glob(Shared(t, "data/commands/*.jsonl"))) {
		if filepath.Base(file) != "labelled.jsonl" {
			rows = append(rows, Rows(file)...)
		}
	}
	return rows
}

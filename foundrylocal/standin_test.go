package foundrylocal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/reins/reins/internal/testkit"
	"github.com/reins/reins/provider"
	"github.com/reins/reins/provider/providertest"
)

// release is which Foundry Local a stand-in plays. The two cores follow what the
// real runtime answers; the rest follow public reports.
type release string

const (
	cli08  release = "CLI 0.8"
	cli010 release = "CLI 0.10"
	sdk20  release = "core 2.0"
	sdk22  release = "core 2.2"
	cli014 release = "CLI 0.14"
)

var releases = []release{cli08, cli010, sdk20, sdk22, cli014}

func (r release) dotnet() bool { return r == cli08 || r == cli010 }

const (
	alias  = "qwen3.5-4b"
	cpuID  = "Qwen3.5-4B-generic-cpu:4"
	gpuID  = "Qwen3.5-4B-generic-gpu:4"
	cudaID = "Qwen3.5-4B-cuda-gpu:2"
	phiID  = "Phi-4-mini-instruct-generic-cpu:5"
)

type entry struct{ id, alias, device, provider string }

// standIn is a Foundry Local daemon and its CLI. It starts out running, with cpuID downloaded and nothing loaded.
type standIn struct {
	t       testing.TB
	release release
	backend provider.Provider

	mu             sync.Mutex
	server         *httptest.Server
	url            string
	catalog        []entry
	cached, loaded []string
	log            []string // "GET /path", "chat" or "foundry args"
	cliOverride    func(command string) *cliReply
	initializing   int // how many more status commands say so
	window         int // if set, each chat has 1,000 tokens of input
	toolError      string
	busy, mostBusy int
}

func newStandIn(t testing.TB, r release, replies ...providertest.Reply) *standIn {
	s := &standIn{t: t, release: r, backend: providertest.NewScript(replies...), cached: []string{cpuID}, catalog: []entry{
		{cudaID, alias, "Gpu", "CUDAExecutionProvider"}, {gpuID, alias, "Gpu", "WebGpuExecutionProvider"},
		{cpuID, alias, "Cpu", "CPUExecutionProvider"}, {phiID, "phi-4-mini", "Cpu", "CPUExecutionProvider"},
	}}
	s.start()
	t.Cleanup(s.stop)
	return s
}

func eachRelease(t *testing.T, test func(*testing.T, release)) {
	for _, r := range releases {
		t.Run(string(r), func(t *testing.T) { test(t, r) })
	}
}

// with changes the stand-in while it serves.
func (s *standIn) with(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

// start needs the lock, unless nothing serves yet.
func (s *standIn) start() {
	s.server = httptest.NewServer(s)
	s.url, s.loaded = s.server.URL, nil
}

func (s *standIn) stop() {
	var server *httptest.Server
	if s.with(func() { server, s.server = s.server, nil }); server != nil {
		server.Close()
	}
}

func (s *standIn) count(prefix string) (n int) {
	s.with(func() {
		n = len(slices.DeleteFunc(slices.Clone(s.log), func(line string) bool { return !strings.HasPrefix(line, prefix) }))
	})
	return n
}

func (s *standIn) requests() []provider.Request { return s.backend.(*providertest.Script).Requests() }

func toJSON(v any) string { return string(testkit.Must(json.Marshal(v))) }

func list[T any](items []T, format func(T) string) string {
	var parts []string
	for _, item := range items {
		parts = append(parts, format(item))
	}
	return "[" + strings.Join(parts, ",") + "]"
}

func failure(message string) string {
	return `{"error":{"code":null,"message":` + toJSON(message) + `,"param":null}}`
}

func (s *standIn) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path, _, _ := strings.Cut(r.RequestURI, "?") // not decoded, as by the real server
	if s.release == sdk22 || s.release == cli014 {
		if rest, ok := strings.CutPrefix(path, localCatalog); ok && rest != "/status" {
			path = rest
		}
	}
	if path == "/v1/chat/completions" {
		s.chat(w, r)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.log = append(s.log, r.Method+" "+r.RequestURI)
	route := s.route
	if s.release == cli08 {
		route = s.legacyRoute
	}
	testkit.Body(route(r.Method+" "+path, r))(w, r)
}

// find returns the variant that an id, or if allowed an alias, names.
func (s *standIn) find(name string, byID, byAlias bool) (found string) {
	for _, e := range s.catalog {
		if byID && e.id == name || byAlias && e.alias == name && (found == "" || slices.Contains(s.cached, e.id)) {
			found = e.id
		}
	}
	return found
}

func (s *standIn) setLoaded(id string, loaded bool) {
	if s.busy > 0 {
		s.t.Errorf("%s was loaded or unloaded during a request", id)
	}
	if s.loaded = slices.DeleteFunc(s.loaded, func(other string) bool { return other == id }); loaded {
		s.loaded, s.log = append(s.loaded, id), append(s.log, "loaded "+id)
	}
}

func (s *standIn) route(route string, _ *http.Request) (int, string) {
	verb, name, _ := strings.Cut(strings.TrimPrefix(route, "GET /models/"), "/")
	switch {
	case route == "GET /status" && s.release == cli010:
		return 200, `{"endpoints":["` + s.url + `"],"modelDirPath":"/cache","pipeName":null}`
	case route == "GET /status":
		return 200, fmt.Sprintf(`{"endpoints":[%q],"modelCachePath":"/cache","pid":7,"artifact_qualified_model_management":%t}`, s.url, s.release == cli014)
	case route == "GET /v1/models" && s.release == cli010:
		return 200, `{"data":` + list(s.cached, func(id string) string {
			return fmt.Sprintf(`{"id":%q,"parent":%q}`, strings.Split(id, ":")[0], s.catalog[slices.IndexFunc(s.catalog, func(e entry) bool { return e.id == id })].alias)
		}) + `}`
	case route == "GET /v1/models":
		return 200, `{"data":` + list(s.catalog, func(e entry) string { return `{"id":"` + e.id + `"}` }) + `}`
	case verb == "loaded":
		return 200, list(s.loaded, func(id string) string { return toJSON(id) })
	case verb != "load" && verb != "unload":
		return 404, "server=oatpp/1.3.0\ncode=404\nmessage=No mapping for HTTP-method"
	}
	id := s.find(name, s.release == cli010 || s.release == cli014, true)
	switch {
	case id == "":
		return 404, failure("Model not found: No model matching '" + name + "'")
	case !slices.Contains(s.cached, id):
		return 400, failure("Model not cached: Model must be downloaded before loading")
	}
	if s.setLoaded(id, verb == "load"); s.release == cli014 {
		return 200, `{"status":"loaded","model_id":"` + id + `"}`
	}
	return 200, `{"status":"` + verb + `ed"}`
}

func (s *standIn) legacyRoute(route string, r *http.Request) (int, string) {
	ids := func(ids []string) string { return list(ids, func(id string) string { return toJSON(id) }) }
	switch verb, id, _ := strings.Cut(strings.TrimPrefix(route, "GET /openai/"), "/"); {
	case verb == "status":
		return 200, `{"Endpoints":["` + s.url + `"],"ModelDirPath":"/cache"}`
	case verb == "models":
		return 200, ids(s.cached)
	case verb == "loadedmodels":
		return 200, ids(s.loaded)
	case (verb == "load" || verb == "unload") && slices.Contains(s.cached, id):
		s.setLoaded(id, verb == "load")
		return 200, ""
	case verb == "load":
		return 400, "No OpenAIService provider found for modelName: " + id
	case route == "GET /foundry/list":
		return 200, list(s.catalog, func(e entry) string {
			return fmt.Sprintf(`{"name":%q,"alias":%q,"uri":"azureml://m","providerType":"AzureFoundry","promptTemplate":null,"fileSizeMb":2800,"runtime":{"deviceType":%q,"executionProvider":%q}}`,
				e.id, e.alias, strings.ToUpper(e.device), e.provider)
		})
	case route == "POST /openai/download":
		var body struct{ Model map[string]string }
		if json.NewDecoder(r.Body).Decode(&body) != nil || body.Model["ProviderType"] != "AzureFoundryLocal" || body.Model["Uri"] == "" || body.Model["Name"] == phiID {
			return 200, "Total 3.0%\n{\n\"success\": false,\n\"errorMessage\": \"The disk is full.\"\n}"
		}
		s.cached, s.log = append(s.cached, body.Model["Name"]), append(s.log, "downloaded")
		return 200, "Total  12.5% Downloading\rTotal  80.0% Downloading\n{\n\"success\": true,\n\"errorMessage\": null\n}"
	default:
		return 404, ""
	}
}

type chatBody struct {
	Model          string
	Stream         bool
	MaxTokens      int             `json:"max_tokens"`
	Tools          json.RawMessage `json:"tools"`
	ResponseFormat json.RawMessage `json:"response_format"`
}

// refuse returns why the server would not run a chat, and whether it knows so before a stream begins.
func (s *standIn) refuse(body chatBody, raw []byte) (status int, message string, early bool) {
	switch {
	case !slices.Contains(s.cached, body.Model):
		return 404, "Model not found: No model matching '" + body.Model + "'", true
	case !slices.Contains(s.loaded, body.Model) && s.release == cli08:
		s.loaded = append(s.loaded, body.Model)
	case !slices.Contains(s.loaded, body.Model) && s.release == cli010:
		return 400, "Failed to handle OpenAI completion: Model '" + body.Model + "' is not loaded.", false
	case !slices.Contains(s.loaded, body.Model):
		return 400, "Model not loaded: Model '" + body.Model + "' must be loaded before inference", true
	}
	switch {
	case body.MaxTokens == 0, s.release == sdk20 && bytes.Contains(raw, []byte(`"role":"tool"`)):
		s.t.Errorf("the real server would silently cut the reply or drop the results of %s", raw)
	case s.release == cli08 && bytes.Contains(body.Tools, []byte(`\n`)):
		return 500, "Error creating grammar: control character", false
	case bytes.Contains(body.Tools, []byte(`"type":[`)):
		return 500, "type must be string, but is array", false
	case body.Tools != nil && s.toolError != "":
		return 500, "Inference failed: chat_session.cc:1197 " + s.toolError, false
	case bytes.Contains(body.ResponseFormat, []byte("uniqueItems")):
		return 500, `failed to create generator: Error creating grammar: Unimplemented keys: ["uniqueItems"]`, false
	case s.window > 0 && 1000+body.MaxTokens > s.window:
		return 500, fmt.Sprintf("request requires %d total tokens (1000 input + %d output), which exceeds the model's maximum context length of %d tokens",
			1000+body.MaxTokens, body.MaxTokens, s.window), false
	}
	return 0, "", false
}

func (s *standIn) chat(w http.ResponseWriter, r *http.Request) {
	var body chatBody
	raw := testkit.Must(io.ReadAll(r.Body))
	if err := json.Unmarshal(raw, &body); err != nil {
		s.t.Error(err)
	}
	s.mu.Lock()
	s.log = append(s.log, "chat")
	status, message, early := s.refuse(body, raw)
	s.busy++
	s.mostBusy = max(s.mostBusy, s.busy)
	s.mu.Unlock()

	reply := httptest.NewRecorder()
	switch {
	case status == 0:
		r.Body = io.NopCloser(bytes.NewReader(withoutInlinedSchema(raw)))
		providertest.ChatHandler(s.backend).ServeHTTP(reply, r)
	case !body.Stream || early:
		testkit.Body(status, failure(message))(reply, r)
	case !s.release.dotnet():
		_, _ = reply.WriteString(": keep-alive\n\n" + testkit.Events(failure(message)))
	}
	s.with(func() { s.busy-- })

	w.Header().Set("Retry-After-Ms", reply.Header().Get("Retry-After-Ms"))
	testkit.Body(reply.Code, s.deviate(reply.Body.String()))(w, r)
	if reply.Body.Len() == 0 {
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}
}

// withoutInlinedSchema keeps the members of json_schema that OpenAI knows, having
// made its schema what Foundry Local would read: the rest.
func withoutInlinedSchema(raw []byte) []byte {
	var request map[string]json.RawMessage
	var format struct {
		Schema map[string]json.RawMessage `json:"json_schema"`
	}
	if json.Unmarshal(raw, &request) != nil || json.Unmarshal(request["response_format"], &format) != nil {
		return raw
	}
	for _, known := range []string{"name", "strict", "schema"} {
		delete(format.Schema, known)
	}
	request["response_format"] = []byte(`{"type":"json_schema","json_schema":{"name":"answer","schema":` + toJSON(format.Schema) + `}}`)
	return []byte(toJSON(request))
}

var (
	messageOrDelta = regexp.MustCompile(`"(?:message|delta)":(\{.*\}),"finish_reason"`)
	callIndex      = regexp.MustCompile(`"tool_calls":\[\{"index":\d+`)
)

// deviate turns a correct reply into this release's.
func (s *standIn) deviate(reply string) string {
	if s.release.dotnet() {
		reply = messageOrDelta.ReplaceAllString(reply, `"delta":$1,"message":$1,"finish_reason"`)
		reply = strings.ReplaceAll(reply, `"created":1`, `"created":1,"IsDelta":false,"Successful":true,"HttpStatusCode":0`)
	}
	if s.release == cli08 {
		reply = strings.NewReplacer(`"finish_reason":"stop"`, `"x":0`, `"finish_reason":"tool_calls"`, `"x":0`, `[{"index":0,"delta"`, `[{"index":197,"delta"`).Replace(reply)
	}
	if s.release == sdk20 {
		reply = callIndex.ReplaceAllString(reply, `"tool_calls":[{"index":0`)
	}
	return reply
}

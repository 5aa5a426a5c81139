package azuretest

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/reins/reins/provider"
)

// threads keeps the rules that the service is known for: an active run locks its
// thread, all outputs come at once and within a size, and lists come in pages.
type threads struct {
	backend provider.Provider
	ctx     context.Context
	cancel  context.CancelFunc
	working sync.WaitGroup

	mu   sync.Mutex
	byID map[string]*thread
}

type thread struct {
	id       string
	messages []*message
	runs     []*run
	history  []provider.Message // what the model sees
}

type message struct {
	ID         string      `json:"id"`
	RunID      string      `json:"run_id,omitempty"`
	Role       string      `json:"role"`
	Status     string      `json:"status"`
	Incomplete *incomplete `json:"incomplete_details"`
	Content    []part      `json:"content"`
}

type part struct {
	Type    string    `json:"type"`
	Text    *partText `json:"text,omitempty"`
	Refusal string    `json:"refusal,omitempty"`
}

type partText struct {
	Value string `json:"value"`
}

func textPart(s string) []part { return []part{{Type: "text", Text: &partText{s}}} }

func newThreads(t testing.TB, backend provider.Provider) *threads {
	s := &threads{backend: backend, byID: map[string]*thread{}}
	s.ctx, s.cancel = context.WithCancel(t.Context())
	return s
}

func (s *threads) stop() {
	s.cancel()
	s.working.Wait()
}

// refusal is a request that the service turns down.
type refusal struct {
	status  int
	message string
}

func invalid(format string, args ...any) *refusal {
	return &refusal{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

// An answer is written once the lock is released.
type (
	answer  func(http.ResponseWriter, *http.Request)
	handler func(r *http.Request, th *thread, run *run) (answer, *refusal)
)

func plain[T any](value T) answer {
	data, _ := json.Marshal(value)
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(data)
	}
}

func (s *threads) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, h := range map[string]handler{
		"POST /threads":                   s.create,
		"POST /threads/{thread}/messages": addMessage,
		"GET /threads/{thread}/messages":  listMessages,
		"POST /threads/{thread}/runs":     s.start,
		"GET /threads/{thread}/runs": func(r *http.Request, th *thread, _ *run) (answer, *refusal) {
			return list(r, th.runs, func(r *run) string { return r.ID })
		},
		"GET /threads/{thread}/runs/{run}":                      func(_ *http.Request, _ *thread, r *run) (answer, *refusal) { return plain(r), nil },
		"POST /threads/{thread}/runs/{run}/cancel":              s.cancelRun,
		"POST /threads/{thread}/runs/{run}/submit_tool_outputs": s.submit,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if write, refused := s.serve(r, h); refused != nil {
				Fail(w, refused.status, "", refused.message)
			} else {
				write(w, r)
			}
		})
	}
	return mux
}

func (s *threads) serve(r *http.Request, h handler) (answer, *refusal) {
	s.mu.Lock()
	defer s.mu.Unlock()
	threadID, runID := r.PathValue("thread"), r.PathValue("run")
	th := s.byID[threadID]
	if threadID != "" && th == nil {
		return nil, &refusal{http.StatusNotFound, fmt.Sprintf("No thread found with id '%s'.", threadID)}
	}
	if runID == "" {
		return h(r, th, nil)
	}
	if i := slices.IndexFunc(th.runs, func(r *run) bool { return r.ID == runID }); i >= 0 {
		return h(r, th, th.runs[i])
	}
	return nil, &refusal{http.StatusNotFound, fmt.Sprintf("No run found with id '%s'.", runID)}
}

func decode[T any](r *http.Request) (body T, _ *refusal) {
	decoder := json.NewDecoder(r.Body)
	if decoder.DisallowUnknownFields(); r.Header.Get("Content-Type") != "application/json" {
		return body, invalid("The content type is not application/json.")
	}
	if err := decoder.Decode(&body); err != nil {
		return body, invalid("%v", err)
	}
	return body, nil
}

func (s *threads) create(r *http.Request, _ *thread, _ *run) (answer, *refusal) {
	if _, refused := decode[struct{}](r); refused != nil {
		return nil, refused
	}
	th := &thread{id: "thread_" + rand.Text()}
	s.byID[th.id] = th
	return plain(map[string]string{"id": th.id, "object": "thread"}), nil
}

func (th *thread) activeRun() *run {
	if n := len(th.runs); n > 0 && th.runs[n-1].active() {
		return th.runs[n-1]
	}
	return nil
}

type newMessage struct {
	Role    provider.Role
	Content json.RawMessage
}

func (n newMessage) read() (provider.Message, *refusal) {
	m := provider.Message{Role: n.Role}
	var parts []struct {
		Text  string
		Image struct{ URL string } `json:"image_url"`
	}
	if json.Unmarshal(n.Content, &m.Text) != nil && json.Unmarshal(n.Content, &parts) != nil {
		return m, invalid("Invalid content.")
	}
	for _, p := range parts {
		m.Text += p.Text
		if kind, encoded, ok := strings.Cut(strings.TrimPrefix(p.Image.URL, "data:"), ";base64,"); ok { // as classic agents take it
			data, _ := base64.StdEncoding.DecodeString(encoded)
			m.Images = append(m.Images, provider.Image{Data: data, MediaType: kind})
		} else if p.Image.URL != "" {
			m.Images = append(m.Images, provider.Image{URL: p.Image.URL})
		}
	}
	if m.Role != provider.RoleUser && m.Role != provider.RoleAssistant || m.Text == "" && m.Images == nil || len([]rune(m.Text)) > 256_000 {
		return m, invalid("A message needs the role user or assistant, and 1 to 256000 characters.")
	}
	return m, nil
}

func (th *thread) add(m provider.Message) *message {
	added := &message{ID: "msg_" + rand.Text(), Role: string(m.Role), Status: "completed", Content: textPart(m.Text)}
	th.messages, th.history = append(th.messages, added), append(th.history, m)
	return added
}

func addMessage(r *http.Request, th *thread, _ *run) (answer, *refusal) {
	body, refused := decode[newMessage](r)
	m, unfit := body.read()
	if active := th.activeRun(); active != nil {
		return nil, invalid("Can't add messages to %s while a run %s is active.", th.id, active.ID)
	}
	if refused = cmp.Or(refused, unfit); refused != nil {
		return nil, refused
	}
	return plain(th.add(m)), nil
}

func listMessages(r *http.Request, th *thread, _ *run) (answer, *refusal) {
	runID := r.URL.Query().Get("run_id")
	matching := slices.DeleteFunc(slices.Clone(th.messages), func(m *message) bool { return runID != "" && m.RunID != runID })
	return list(r, matching, func(m *message) string { return m.ID })
}

func list[T any](r *http.Request, all []T, id func(T) string) (answer, *refusal) {
	query := r.URL.Query()
	limit, err := strconv.Atoi(cmp.Or(query.Get("limit"), "20"))
	if err != nil || limit < 1 || limit > 100 {
		return nil, invalid("Invalid 'limit'.")
	}
	if all = append([]T{}, all...); query.Get("order") != "asc" {
		slices.Reverse(all)
	}
	all = all[1+slices.IndexFunc(all, func(item T) bool { return id(item) == query.Get("after") }):]
	return plain(struct {
		Data    []T  `json:"data"`
		HasMore bool `json:"has_more"`
	}{all[:min(limit, len(all))], len(all) > limit}), nil
}

// Statuses returns the status of every run, sorted.
func (res *Resource) Statuses() (statuses []string) {
	res.threads.mu.Lock()
	defer res.threads.mu.Unlock()
	for _, th := range res.threads.byID {
		for _, r := range th.runs {
			statuses = append(statuses, r.Status)
		}
	}
	slices.Sort(statuses)
	return statuses
}

// Expire ends every active run, as ten minutes would.
func (res *Resource) Expire() {
	res.threads.mu.Lock()
	defer res.threads.mu.Unlock()
	for _, th := range res.threads.byID {
		if r := th.activeRun(); r != nil {
			r.become("expired")
		}
	}
}

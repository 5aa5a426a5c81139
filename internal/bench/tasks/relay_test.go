package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/reins/reins/internal/testkit"
)

func TestRelayFixesSamplingAndAllowance(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, req *http.Request) {
		_, _ = out.Write(testkit.Must(io.ReadAll(req.Body)))
	}))
	defer echo.Close()
	r := testkit.Must(newRelay(echo.URL+"/v1", io.Discard))
	defer r.Close()
	for n := 1; n <= maxRequests+1; n++ {
		resp, err := http.Post(r.baseURL+"/chat/completions", "application/json",
			strings.NewReader(`{"tools":{"z":"<","a":1},"temperature":0.7,"top_p":0.5,"max_completion_tokens":9}`))
		if err != nil {
			t.Fatal(err)
		}
		got := strings.TrimSpace(string(testkit.Must(io.ReadAll(resp.Body))))
		_ = resp.Body.Close()
		want := `{"max_tokens":200,"seed":1,"temperature":0,"tools":{"z":"<","a":1}}`
		if n > maxRequests {
			want = `{"error":{"message":"the task has used all its requests"}}`
		}
		if got != want {
			t.Errorf("request %d gives %s", n, got)
		}
	}
}

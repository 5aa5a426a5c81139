package workload

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"time"
)

// Agent is a library under test. Each call is a new conversation that starts with Prompt and returns the answer.
type Agent interface {
	Run(ctx context.Context) (string, error)
	Stream(ctx context.Context, onDelta func(string)) (string, error)
}

// Setup is what a client builds its Agent from.
type Setup struct {
	BaseURL   string
	HTTP      *http.Client
	ToolNames []string
	Tool      func(context.Context, Args) (string, error)
}

// Main is the whole of a client's main function: it takes one Sample and prints it as JSON.
func Main(build func(Setup) (Agent, error)) {
	if err := sample(build); err != nil {
		log.Fatal(err)
	}
}

func sample(build func(Setup) (Agent, error)) error {
	port := flag.String("port", "", "the mock server's port on 127.0.0.1")
	name := flag.String("workload", "", "the workload to run")
	least := flag.Duration("time", 0, "the least time to repeat it for")
	profile := flag.String("cpuprofile", "", "the file to write a CPU profile to")
	flag.Parse()
	i := slices.IndexFunc(All, func(w Workload) bool { return w.Name == *name })
	if i < 0 {
		return fmt.Errorf("no workload %q", *name)
	}
	w, addr := All[i], net.JoinHostPort("127.0.0.1", *port)
	agent, err := build(Setup{BaseURL: "http://" + addr + "/" + w.Name, HTTP: httpClient(addr), ToolNames: w.ToolNames(), Tool: w.tool()})
	if err != nil {
		return err
	}
	s, err := w.measure(agent, *least, *profile)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(s)
}

// httpClient keeps a connection for each parallel run, and reaches nothing but addr.
func httpClient(addr string) *http.Client {
	dialer := net.Dialer{Timeout: time.Minute}
	return &http.Client{Transport: &http.Transport{
		MaxIdleConnsPerHost: 2000,
		DialContext: func(ctx context.Context, network, to string) (net.Conn, error) {
			if to != addr {
				return nil, errors.New("not the mock server: " + to)
			}
			return dialer.DialContext(ctx, network, to)
		},
	}}
}

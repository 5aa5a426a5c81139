package main

import (
	"testing"

	"github.com/reins/reins/internal/bench/workload"
)

// The peers are left out because they take minutes to compile.
func TestClientsPassEveryWorkload(t *testing.T) {
	s := newServer()
	defer s.Close()
	for _, name := range []string{"reins", "dependencies", "floor"} {
		b, err := client{name: name}.build(t.TempDir(), false)
		if err != nil {
			t.Fatal(err)
		}
		for _, w := range workload.All {
			if _, err := b.sample(s, w, 0, ""); err != nil {
				t.Error(err)
			}
		}
	}
}

// A module without dependencies, so that it forces no versions on a client.
module github.com/reins/reins/internal/bench/workload

go 1.26.0

package compare

import "errors"

// A Placement says where servers and their client run.
type Placement struct {
	Dir                    string // in which the servers' temporary folders are made
	ServerCPUs, ClientCPUs []int  // both empty for no pinning
}

// Threads is how many event loops the client runs.
func (p Placement) Threads() int { return max(1, len(p.ClientCPUs)) }

// Pin moves this whole process to the CPUs, unless there are none, until unpin is called.
func Pin(cpus []int) (unpin func() error, err error) {
	before, err := AllowedCPUs()
	if err != nil || len(cpus) == 0 {
		return func() error { return nil }, err
	}
	if err := pin(cpus); err != nil {
		return nil, errors.Join(err, pin(before))
	}
	return func() error { return pin(before) }, nil
}

package compare

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
)

// A Side is a server to start. It is also given --port, --bind and --dir.
type Side struct {
	Program string
	Flags   []string
}

// Durability is what a peer promises for a write.
type Durability string

// The durabilities of a peer.
const (
	Always   Durability = "always"   // an append-only file, synced before each reply
	EverySec Durability = "everysec" // the same, synced once a second
	Unsynced Durability = "no"       // the same, never synced: it survives a crash of the process, but not of the machine
	None     Durability = "none"     // no log and no snapshots
)

// Flags returns the peer's flags for this durability. All else stays at its default.
func (d Durability) Flags() ([]string, error) {
	switch d {
	case Always, EverySec, Unsynced:
		return []string{"--appendonly", "yes", "--appendfsync", string(d)}, nil
	case None:
		return []string{"--appendonly", "no", "--save", ""}, nil
	}
	return nil, fmt.Errorf("a peer's durability is always, everysec, no or none, not %q", string(d))
}

// PeersOnPath finds redis-server and valkey-server. Valkey installs itself under
// both names, and is then listed once.
func PeersOnPath() []string {
	var programs []string
	for _, name := range []string{"redis-server", "valkey-server"} {
		path, err := exec.LookPath(name)
		if err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
		if err == nil && !slices.Contains(programs, path) {
			programs = append(programs, path)
		}
	}
	return programs
}

// With returns the side with more flags, which override its own.
func (s Side) With(flags ...string) Side { return Side{s.Program, slices.Concat(s.Flags, flags)} }

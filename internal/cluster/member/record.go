package member

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"pmkv/internal/cluster"
	"pmkv/internal/transfer"
)

// mapFile is the copy of the map in a store's folder.
const mapFile = "pmkv.cluster"

// A record is the last map that a node has seen. An etcd that was emptied, or
// restored from a backup, could name a replica as in sync that no longer is. The
// record is how nodes notice, and what the map is put back from.
type record struct {
	path string // empty if it is kept only in memory
	self cluster.NodeID
	last *cluster.Map
}

func (r *record) load(dir string, self cluster.NodeID) error {
	if r.self = self; dir == "" {
		return nil
	}
	r.path = filepath.Join(dir, mapFile)
	encoded, err := os.ReadFile(r.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil {
		r.last, err = cluster.DecodeMap(encoded)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", r.path, err)
	}
	return nil
}

// check refuses a map that does not follow from the last, if the node was a member of that.
func (r *record) check(next *cluster.Map) error {
	if last := r.last; last != nil && last.GroupOf(r.self) != nil && (next == nil || next.Origin != last.Origin || next.Revision < last.Revision) {
		return fmt.Errorf("etcd has lost this node's cluster, or gone back before revision %d of its map; "+
			"put the newest %s of all the nodes back, or delete this node's to start anew", last.Revision, mapFile)
	}
	return nil
}

func (r *record) keep(next *cluster.Map) error {
	last := r.last
	if r.last = next; r.path == "" || next == nil || last != nil && last.Origin == next.Origin && last.Revision == next.Revision {
		return nil
	}
	return transfer.WriteFile(r.path, func(file *os.File) error {
		_, err := file.Write(next.Encode())
		return err
	})
}

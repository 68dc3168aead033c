package replication

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"pmkv/internal/store"
)

// A backlog keeps the latest commits in files, so that a replica costs its
// primary no memory however far behind it is.
//
// The files are never synced. A commit is added before it is durable, so they
// have every commit after a process is killed. After a power loss they may not,
// as checksums and positions show, and a replica that is behind needs a full copy.
type backlog struct {
	dir      string // if empty, the files have no names and go with the process
	removing sync.WaitGroup

	mu      sync.Mutex
	files   []*backlogFile // oldest first
	writing *backlogFile   // the last, or nil if the next commit starts one
	bytes   int64
}

// A backlogFile holds frames from its first offset, which is its name, up to the next file's.
type backlogFile struct {
	*os.File
	first store.Offset
	size  int64
}

const (
	backlogFolder = "pmkv.backlog"

	filesPerBacklog = 8
	minBacklogFile  = 1 << 20
)

var errNotInBacklog = errors.New("the commits that the replica needs have left the backlog; a larger repl-backlog-size would keep them")

// load finds the files of the last run, and drops what lies past the store's last commit.
func (b *backlog) load(last store.Offset) error {
	entries, err := os.ReadDir(b.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries { // by name, and so in order
		first, failed := strconv.ParseUint(entry.Name(), 16, 64)
		if failed != nil {
			continue
		}
		path := filepath.Join(b.dir, entry.Name())
		if store.Offset(first) > last {
			err = errors.Join(err, os.Remove(path))
			continue
		}
		info, failed := entry.Info()
		if failed != nil {
			return failed
		}
		file, failed := os.Open(path)
		if failed != nil {
			return failed
		}
		b.files, b.bytes = append(b.files, &backlogFile{file, store.Offset(first), info.Size()}), b.bytes+info.Size()
	}
	return err
}

// add appends a commit, and keeps at least limit bytes. After an error the
// backlog lacks that commit.
func (b *backlog) add(at store.Position, changes []byte, limit int64) (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.writing == nil || b.writing.size >= max(limit/filesPerBacklog, minBacklogFile) {
		if b.writing, err = b.create(at.Offset); err != nil {
			return err
		}
		b.files = append(b.files, b.writing)
	}
	size := int64(frameHeaderSize + len(changes))
	b.writing.size, b.bytes = b.writing.size+size, b.bytes+size
	if err := (frame{commitFrame, at, changes}).writeTo(b.writing); err != nil {
		b.dropAll() // the disk may be full, and the log needs it more
		return err
	}
	for b.bytes-b.files[0].size >= limit {
		oldest := b.files[0]
		b.files, b.bytes = b.files[1:], b.bytes-oldest.size
		b.removing.Go(func() { b.remove(oldest) }) // which takes milliseconds
	}
	return nil
}

func (b *backlog) create(first store.Offset) (_ *backlogFile, err error) {
	f := &backlogFile{first: first}
	if b.dir == "" {
		if f.File, err = os.CreateTemp("", "pmkv-backlog"); err == nil {
			err = os.Remove(f.Name())
		}
	} else if err = os.MkdirAll(b.dir, 0o700); err == nil {
		f.File, err = os.OpenFile(filepath.Join(b.dir, fmt.Sprintf("%016x", first)), os.O_RDWR|os.O_CREATE|os.O_TRUNC, 0o600)
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// remove ignores errors. A file that stays holds frames that are true, or of a
// history that the store no longer has.
func (b *backlog) remove(f *backlogFile) {
	if b.dir != "" {
		_ = os.Remove(f.Name())
	}
	_ = f.Close()
}

// clear empties the backlog, for a store that starts on another history.
func (b *backlog) clear() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.dropAll()
}

func (b *backlog) dropAll() {
	b.removing.Wait() // the names may be used again
	for _, f := range b.files {
		b.remove(f)
	}
	b.files, b.writing, b.bytes = nil, nil, 0
}

func (b *backlog) close() {
	b.removing.Wait()
	for _, f := range b.files {
		_ = f.Close() // nothing depends on what it holds
	}
}

// extent returns the first offset that is kept, or zero, and the bytes from there on.
func (b *backlog) extent() (first store.Offset, bytes int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.files) == 0 {
		return 0, 0
	}
	return b.files[0].first, b.bytes
}

// fileOf returns the file that would have a commit, or nil.
func (b *backlog) fileOf(offset store.Offset) *backlogFile {
	b.mu.Lock()
	defer b.mu.Unlock()
	i, _ := slices.BinarySearchFunc(b.files, offset+1, func(f *backlogFile, o store.Offset) int { return cmp.Compare(f.first, o) })
	if i == 0 {
		return nil
	}
	return b.files[i-1]
}

// A backlogReader reads commits in order.
type backlogReader struct {
	backlog *backlog
	file    *backlogFile
	at      int64
	frames  frameReader
}

// read returns a durable commit of a lineage. Each call asks for a later one.
func (r *backlogReader) read(offset store.Offset, lineage *store.Lineage) (frame, error) {
	if file := r.backlog.fileOf(offset); file == nil {
		return frame{}, errNotInBacklog
	} else if file != r.file {
		r.file, r.at, r.frames.source = file, 0, bufio.NewReaderSize(r, 16<<10)
	}
	for {
		f, err := r.frames.next()
		if err == nil && f.at.Offset < offset {
			continue
		}
		if err != nil || f.at.Offset > offset || !lineage.Holds(f.at) {
			return frame{}, errNotInBacklog
		}
		return f, nil
	}
}

// Read reports the end only when it has nothing, since the file is growing.
func (r *backlogReader) Read(buffer []byte) (int, error) {
	n, err := r.file.ReadAt(buffer, r.at)
	if r.at += int64(n); n > 0 {
		err = nil
	}
	return n, err
}

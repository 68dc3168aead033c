package replication

import (
	"bytes"
	"errors"
	"os"
	"testing"

	"pmkv/internal/store"
)

const (
	firstHistory, secondHistory store.History = 11, 22

	commitSize = 100 << 10
	roomy      = 8 << 20
)

var oneHistory = store.Lineage{{History: firstHistory, Offset: 1}}

func changesAt(at store.Position) []byte {
	return bytes.Repeat([]byte{byte(at.History), byte(at.Offset)}, commitSize/2)
}

func openBacklog(t *testing.T, dir string, last store.Offset) *backlog {
	t.Helper()
	b := &backlog{dir: dir}
	if err := b.load(last); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.close)
	return b
}

func addCommits(t *testing.T, b *backlog, history store.History, first, last store.Offset, limit int64) {
	t.Helper()
	for at := (store.Position{History: history, Offset: first}); at.Offset <= last; at.Offset++ {
		if err := b.add(at, changesAt(at), limit); err != nil {
			t.Fatal(err)
		}
	}
}

func (r *backlogReader) expectCommits(t *testing.T, lineage store.Lineage, first, last store.Offset) {
	t.Helper()
	for offset := first; offset <= last; offset++ {
		f, err := r.read(offset, &lineage)
		if err != nil || f.at.Offset != offset || !lineage.Holds(f.at) || !bytes.Equal(f.body, changesAt(f.at)) {
			t.Fatalf("commit %d was read as %v, with the error %v", offset, f.at, err)
		}
	}
}

func (r *backlogReader) expectMissing(t *testing.T, lineage store.Lineage, offset store.Offset) {
	t.Helper()
	if f, err := r.read(offset, &lineage); !errors.Is(err, errNotInBacklog) {
		t.Fatalf("commit %d was read as %v, with the error %v", offset, f.at, err)
	}
}

func readerOf(b *backlog) *backlogReader { return &backlogReader{backlog: b} }

func TestBacklogKeepsItsSizeAndLittleMore(t *testing.T) {
	const limit, last = 2 << 20, 80
	for name, dir := range map[string]string{"in a folder": t.TempDir(), "in nameless files": ""} {
		t.Run(name, func(t *testing.T) {
			b := openBacklog(t, dir, 0)
			follower, straggler := readerOf(b), readerOf(b)
			for offset := store.Offset(1); offset <= last; offset++ {
				addCommits(t, b, firstHistory, offset, offset, limit)
				follower.expectCommits(t, oneHistory, offset, offset)
				if offset == 1 {
					straggler.expectCommits(t, oneHistory, 1, 1)
				}
				if _, size := b.extent(); size < min(limit, int64(offset)*commitSize) || size > limit+minBacklogFile+2*commitSize {
					t.Fatalf("after commit %d it has %d bytes", offset, size)
				}
			}
			first, _ := b.extent()
			straggler.expectMissing(t, oneHistory, 2)
			readerOf(b).expectMissing(t, oneHistory, first-1)
			readerOf(b).expectCommits(t, oneHistory, first, last)
			readerOf(b).expectCommits(t, oneHistory, first+3, last)
			readerOf(b).expectMissing(t, oneHistory, last+1)

			b.removing.Wait()
			if left, _ := os.ReadDir(dir); dir != "" && len(left) != len(b.files) {
				t.Errorf("%d files are in use, and %d in the folder", len(b.files), len(left))
			}
			b.clear()
			if left, _ := os.ReadDir(dir); len(left) > 0 {
				t.Errorf("%d files are left", len(left))
			}
			readerOf(b).expectMissing(t, oneHistory, last)
		})
	}
}

func TestBacklogKeepsACommitLargerThanItself(t *testing.T) {
	b := openBacklog(t, t.TempDir(), 0)
	addCommits(t, b, firstHistory, 1, 30, 1)
	readerOf(b).expectCommits(t, oneHistory, 30, 30)
}

// A commit is added before it is durable, so a restart may use its offset again.
func TestBacklogHidesCommitsThatNeverBecameDurable(t *testing.T) {
	const written, perFile = 14, minBacklogFile/commitSize + 1
	for _, durable := range []store.Offset{0, 5, perFile, perFile + 1, written - 1, written} {
		dir := t.TempDir()
		addCommits(t, openBacklog(t, dir, 0), firstHistory, 1, written, roomy)
		lineage := store.Lineage{{History: secondHistory, Offset: durable + 1}, oneHistory[0]}
		b := openBacklog(t, dir, durable)
		readerOf(b).expectMissing(t, lineage, durable+1)
		addCommits(t, b, secondHistory, durable+1, written+2, roomy)
		readerOf(b).expectCommits(t, lineage, 1, written+2)
		readerOf(openBacklog(t, dir, written+2)).expectCommits(t, lineage, 1, written+2)
	}
}

// A power loss can take any part of the files, which are never synced.
func TestBacklogRefusesWhatIsDamaged(t *testing.T) {
	const frameSize = frameHeaderSize + commitSize
	for name, damage := range map[string]func([]byte) []byte{
		"cut between frames": func(file []byte) []byte { return file[:2*frameSize] },
		"cut in a header":    func(file []byte) []byte { return file[:2*frameSize+9] },
		"cut in a body":      func(file []byte) []byte { return file[:3*frameSize-1] },
		"zeros":              func(file []byte) []byte { clear(file[2*frameSize:]); return file },
		"a wrong size":       func(file []byte) []byte { file[2*frameSize+14] = 0x7f; return file },
		"a wrong byte":       func(file []byte) []byte { file[3*frameSize-1]++; return file },
		"a frame is missing": func(file []byte) []byte { return append(file[:2*frameSize], file[3*frameSize:]...) },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			b := openBacklog(t, dir, 0)
			addCommits(t, b, firstHistory, 1, 4, roomy)
			file, err := os.ReadFile(b.writing.Name())
			if err = errors.Join(err, os.WriteFile(b.writing.Name(), damage(file), 0o600)); err != nil {
				t.Fatal(err)
			}
			b = openBacklog(t, dir, 4)
			addCommits(t, b, firstHistory, 5, 6, roomy)
			r := readerOf(b)
			r.expectCommits(t, oneHistory, 1, 2)
			r.expectMissing(t, oneHistory, 3)
			readerOf(b).expectCommits(t, oneHistory, 5, 6)
		})
	}
}

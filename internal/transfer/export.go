package transfer

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strconv"

	"pmkv/internal/libraries"
	"pmkv/internal/rdb"
	"pmkv/internal/sparse"
	"pmkv/internal/store"
	"pmkv/internal/version"
)

// Export writes a snapshot as a file that Redis 7.2 loads, and counts its keys.
func Export(sink io.Writer, snapshot *store.Snapshot) (keys int, err error) {
	e := rdb.NewFile(sink)
	e.Aux("redis-ver", version.Redis)
	e.Aux("ctime", strconv.FormatInt(int64(snapshot.Time()/1000), 10))
	err = libraries.EachIn(snapshot, e.Library)
	for db := store.DB(0); db < store.Databases && err == nil; db++ {
		count := snapshot.Count(db)
		if count.Keys == 0 {
			continue
		}
		e.Database(int(db), count.Keys, count.Expiring)
		err = snapshot.Each(db, func(entry *store.Entry) error {
			if e.Key(entry.Key(), rdbTypes[entry.Type()], int64(entry.ExpiresAt())); entry.Type() == store.String {
				e.String(entry.String())
			} else {
				encodeCollection(e, entry.Type(), entry.Elements())
			}
			keys++
			return e.Err()
		})
	}
	if err != nil {
		return 0, err
	}
	return keys, e.EndFile()
}

// WriteFile gives path all that write writes, durably, or else leaves it as it
// was. Only the owner can read the file.
func WriteFile(path string, write func(*os.File) error) error {
	draft, err := os.OpenFile(filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".draft"), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	if err = errors.Join(write(draft), draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return sparse.SyncParents(path)
}

// SyncingAsItGoes is how to write a large file beside a log that is in use. Or
// else its commits would queue behind one huge write at the end.
func SyncingAsItGoes(file *os.File) io.Writer { return &syncedFile{File: file} }

type syncedFile struct {
	*os.File
	unsynced int
}

func (f *syncedFile) Write(data []byte) (int, error) {
	const syncEvery = 128 << 10
	n, err := f.File.Write(data)
	if f.unsynced += n; err == nil && f.unsynced >= syncEvery {
		f.unsynced, err = 0, f.Sync()
	}
	return n, err
}

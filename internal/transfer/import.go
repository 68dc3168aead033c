package transfer

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"pmkv/internal/libraries"
	"pmkv/internal/rdb"
	"pmkv/internal/script"
	"pmkv/internal/store"
)

// ErrNotEmpty is returned by [Import] for a store that has keys.
var ErrNotEmpty = errors.New("the store is not empty")

// Imported sums up an import.
type Imported struct {
	Keys, Expired, Libraries int
	// Modules are those whose settings the file had, and pmkv passed over.
	Modules []string
}

const (
	batchParts = 256
	batchBytes = 1 << 20
	// commitEvery batches, the log is written out, so that its images can be evicted.
	commitEvery = 32
)

// An importer loads a file beside the live databases.
type importer struct {
	store *store.Store
	stage *store.Stage
	// withShard lends the shard for a step.
	withShard func(use func(*store.Shard) error) error

	libraries map[string][]byte
	batches   int
	Imported
}

// Import replaces all of an idle store's data by a file's, at one instant after
// the checksum has been verified. After an error or a crash the data is as it was,
// but a replica or a primary has lost its place in replication.
func Import(s *store.Store, source io.Reader, replace bool) (Imported, error) {
	im := &importer{store: s, withShard: func(use func(*store.Shard) error) error { return use(s.Shard(0)) }}
	err := im.run(func(tx *store.Tx) { refuseUnlessEmpty(tx, replace) })
	if replicated, _ := s.HasHistory(); err == nil && (replicated || s.Passive()) {
		err = errors.Join(s.ForgetHistory(), s.SetPassive(false))
	}
	if err != nil {
		return Imported{}, err
	}
	return im.replaceAll(source, func(*store.Tx, rdb.Summary) {})
}

// Mirror is [Import] for a passive store that is in use, and has no history.
// It keeps the keys that have expired, which the source goes on to delete. The
// job that replaces the data ends with a call to also.
func Mirror(s *store.Store, source io.Reader, also func(*store.Tx, rdb.Summary)) (Imported, error) {
	return (&importer{store: s, withShard: s.Aside}).replaceAll(source, also)
}

func (im *importer) replaceAll(source io.Reader, also func(*store.Tx, rdb.Summary)) (Imported, error) {
	im.stage, im.libraries = im.store.NewStage(), map[string][]byte{}
	defer im.stage.Close()

	// One goroutine parses while this one writes.
	batches, stopped := make(chan []rdb.Part, 4), make(chan struct{})
	var (
		summary          rdb.Summary
		readErr, loadErr error
	)
	go func() {
		defer close(batches)
		summary, readErr = readBatches(source, batches, stopped)
	}()
	for batch := range batches {
		if loadErr == nil {
			if loadErr = im.withShard(func(shard *store.Shard) error { return im.load(shard, batch) }); loadErr != nil {
				close(stopped)
			}
		}
	}
	if err := cmp.Or(loadErr, readErr); err != nil {
		return Imported{}, err
	}
	im.Modules, im.Libraries = summary.Modules, len(im.libraries)
	return im.Imported, im.run(func(tx *store.Tx) {
		im.install(tx)
		also(tx, summary)
	})
}

func refuseUnlessEmpty(tx *store.Tx, replace bool) {
	used := libraries.Current(tx) != 0
	for db := range store.DB(store.Databases) {
		tx.Select(db)
		used = used || tx.Count().Keys > 0
	}
	if used && !replace {
		tx.Abort(ErrNotEmpty)
	}
}

func readBatches(source io.Reader, batches chan<- []rdb.Part, stopped <-chan struct{}) (rdb.Summary, error) {
	var batch []rdb.Part
	bytes := 0
	send := func() error {
		select {
		case batches <- batch:
			batch, bytes = make([]rdb.Part, 0, batchParts), 0
			return nil
		case <-stopped:
			return io.ErrClosedPipe
		}
	}
	summary, err := rdb.Read(source, func(p *rdb.Part) error {
		batch, bytes = append(batch, *p), bytes+len(p.Value)
		for _, text := range p.Strings {
			bytes += len(text)
		}
		if len(batch) < batchParts && bytes < batchBytes && p.Stream == nil {
			return nil
		}
		return send()
	})
	if err != nil {
		return summary, err
	}
	return summary, send()
}

// run runs a job on the live databases, and waits until it is durable.
func (im *importer) run(job store.JobFunc) error {
	return im.withShard(func(shard *store.Shard) error {
		if _, err := shard.Run(&store.Scope{All: true, Grows: true, Upstream: im.store.Passive()}, job); err != nil {
			return err
		}
		return im.store.Await(im.store.Latest())
	})
}

func (im *importer) load(shard *store.Shard, batch []rdb.Part) error {
	var keys, expired int
	_, err := im.stage.Run(shard, func(tx *store.Tx) {
		keys, expired = 0, 0
		for i := range batch {
			tx.Prefetch(store.DB(min(batch[i].DB, store.Databases-1)), batch[i].Key)
		}
		for i := range batch {
			switch p := &batch[i]; {
			case p.Expires && tx.HasCome(store.Millis(p.ExpiresAt)) && p.Last:
				expired++
			case p.Expires && tx.HasCome(store.Millis(p.ExpiresAt)) || isEmpty(p) && p.Type != rdb.Library:
			default:
				if err := im.loadPart(tx, p); err != nil {
					tx.Abort(fmt.Errorf("key %s of database %d: %w", rdb.Quote(p.Key), p.DB, err))
				}
				if p.Last && p.Type != rdb.Library {
					keys++
				}
			}
		}
	})
	im.Keys, im.Expired = im.Keys+keys, im.Expired+expired
	if im.batches++; err == nil && (im.batches%commitEvery == 0 || len(batch) < batchParts) {
		err = im.store.Await(im.store.Latest())
		shard.Maintain(false)
	}
	return err
}

func (im *importer) loadPart(tx *store.Tx, p *rdb.Part) error {
	switch {
	case p.Type == rdb.Library:
		name, err := script.LibraryName(string(p.Value))
		im.libraries[name] = p.Value
		return err
	case p.DB >= store.Databases:
		return fmt.Errorf("%w more than %d databases", rdb.ErrUnsupported, store.Databases)
	case len(p.Key) > im.store.MaxKeyLen():
		return store.ErrKeyTooLong
	}
	tx.Select(store.DB(p.DB))
	expiresAt := store.Never
	if p.Expires {
		expiresAt = store.Millis(p.ExpiresAt)
	}
	return load(tx, p.Key, p, expiresAt)
}

func (im *importer) install(tx *store.Tx) {
	tx.Install(im.stage)
	libraries.Flush(tx)
	for name, code := range im.libraries {
		libraries.Put(tx, []byte(name), code)
	}
}

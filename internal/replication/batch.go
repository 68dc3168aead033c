package replication

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"pmkv/internal/store"
	"pmkv/proto"
)

// A Write is a command of a Redis's stream.
type Write struct {
	DB   store.DB
	Args [][]byte
}

// A batch is a stretch of a Redis's stream that leaves no transaction open.
type batch struct {
	writes []Write
	cuts   []cut // the last is at its end
}

// A cut is a place in a batch where no transaction is open.
type cut struct {
	bytes, writes int // that come before it
	db            store.DB
}

// A batchReader's batches last until it reads the next.
type batchReader struct {
	source io.Reader
	parser proto.Parser
	input  []byte

	batch
	parsed cut
	open   bool // a transaction
}

func newBatchReader(source io.Reader, db store.DB) *batchReader {
	return &batchReader{source: source, parser: proto.Parser{Limits: proto.Limits{MaxBulk: math.MaxInt32}}, cuts: []cut{{db: db}}}
}

// next returns as much as has arrived, so that a replica which is behind syncs less often.
func (r *batchReader) next() (batch, error) {
	const readSize, keptInput = 1 << 20, 4 << 20
	end := r.cuts[len(r.cuts)-1]
	if rest := r.input[end.bytes:]; cap(r.input) > keptInput {
		r.input = slices.Clone(rest)
	} else {
		r.input = r.input[:copy(r.input, rest)]
	}
	r.parser.Reset()
	r.batch, r.parsed, r.open = batch{cuts: r.cuts[:0]}, cut{db: end.db}, false
	for {
		// What precedes an error comes first, and the next call meets it again.
		if err := r.parse(); len(r.cuts) > 0 {
			return batch{r.writes[:r.cuts[len(r.cuts)-1].writes], r.cuts}, nil
		} else if err != nil {
			return batch{}, err
		}
		r.input = slices.Grow(r.input, readSize)
		n, err := r.source.Read(r.input[len(r.input):][:readSize])
		if r.input = r.input[:len(r.input)+n]; err != nil {
			return batch{}, err
		}
	}
}

func (r *batchReader) parse() error {
	for r.parsed.bytes < len(r.input) {
		args, size, err := r.parser.Parse(nil, r.input[r.parsed.bytes:])
		if size == 0 {
			return err
		}
		if r.parsed.bytes += size; len(args) > 0 {
			if err := r.add(args); err != nil {
				return err
			}
		}
		if r.parsed.writes = len(r.writes); !r.open {
			r.cuts = append(r.cuts, r.parsed)
		}
	}
	return nil
}

func (r *batchReader) add(args [][]byte) error {
	switch name := string(bytes.ToLower(args[0])); name {
	case "ping", "replconf": // which asks for an acknowledgement, and each batch gets one
	case "multi", "exec":
		r.open = name == "multi"
	case "select":
		db, err := strconv.ParseUint(string(args[len(args)-1]), 10, 8)
		if err != nil || db >= store.Databases {
			return fmt.Errorf("%w: it uses database %.20q, and pmkv has %d", ErrUnfollowable, args[len(args)-1], store.Databases)
		}
		r.parsed.db = store.DB(db)
	default:
		r.writes = append(r.writes, Write{r.parsed.db, args})
	}
	return nil
}

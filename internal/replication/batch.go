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
	size   int      // in bytes
	db     store.DB // that is selected at its end
}

// A batchReader's batches last until it reads the next.
type batchReader struct {
	source io.Reader
	parser proto.Parser
	input  []byte

	parsed, whole batch // both from the start of the input
	open          bool  // a transaction
}

func newBatchReader(source io.Reader, db store.DB) *batchReader {
	return &batchReader{source: source, parser: proto.Parser{Limits: proto.Limits{MaxBulk: math.MaxInt32}}, whole: batch{db: db}}
}

// next returns as much as has arrived, so that a replica which is behind takes larger steps.
func (r *batchReader) next() (batch, error) {
	const readSize, keptInput = 1 << 20, 4 << 20
	if rest := r.input[r.whole.size:]; cap(r.input) > keptInput {
		r.input = slices.Clone(rest)
	} else {
		r.input = r.input[:copy(r.input, rest)]
	}
	r.parser.Reset()
	r.whole = batch{db: r.whole.db}
	r.parsed, r.open = r.whole, false
	for r.whole.size == 0 {
		r.input = slices.Grow(r.input, readSize)
		n, err := r.source.Read(r.input[len(r.input):][:readSize])
		if r.input = r.input[:len(r.input)+n]; err == nil {
			err = r.parse()
		}
		if err != nil {
			return batch{}, err
		}
	}
	return r.whole, nil
}

func (r *batchReader) parse() error {
	for r.parsed.size < len(r.input) {
		args, size, err := r.parser.Parse(nil, r.input[r.parsed.size:])
		if size == 0 {
			return err
		}
		if r.parsed.size += size; len(args) > 0 {
			if err := r.add(args); err != nil {
				return err
			}
		}
		if !r.open {
			r.whole = r.parsed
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
		r.parsed.writes = append(r.parsed.writes, Write{r.parsed.db, args})
	}
	return nil
}

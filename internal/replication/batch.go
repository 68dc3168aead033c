package replication

import (
	"bytes"
	"fmt"
	"strconv"

	"pmkv/internal/store"
	"pmkv/proto"
)

// A Write is a command of a Redis's stream.
type Write struct {
	DB   store.DB
	Args [][]byte
}

// A batch is the commands at the start of a growing input.
type batch struct {
	parser proto.Parser
	writes []Write
	parsed int // bytes
	db     store.DB
	open   bool // a transaction

	// These are as of the last command that left none open.
	whole, wholeWrites int
	wholeDB            store.DB
}

func (b *batch) parse(input []byte, db store.DB) error {
	if b.parsed == 0 {
		b.db = db
	}
	for b.parsed < len(input) {
		args, size, err := b.parser.Parse(nil, input[b.parsed:])
		if size == 0 {
			return err
		}
		if b.parsed += size; len(args) > 0 {
			if err := b.add(args); err != nil {
				return err
			}
		}
		if !b.open {
			b.whole, b.wholeWrites, b.wholeDB = b.parsed, len(b.writes), b.db
		}
	}
	return nil
}

func (b *batch) add(args [][]byte) error {
	switch name := string(bytes.ToLower(args[0])); name {
	case "ping", "replconf": // which asks for an acknowledgement, and each batch gets one
	case "multi", "exec":
		b.open = name == "multi"
	case "select":
		db, err := strconv.ParseUint(string(args[len(args)-1]), 10, 8)
		if err != nil || db >= store.Databases {
			return fmt.Errorf("%w: it uses database %.20q, and pmkv has %d", ErrUnfollowable, args[len(args)-1], store.Databases)
		}
		b.db = store.DB(db)
	default:
		b.writes = append(b.writes, Write{b.db, args})
	}
	return nil
}

func (b *batch) reset() {
	b.parser.Reset()
	*b = batch{parser: b.parser}
}

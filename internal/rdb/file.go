package rdb

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
)

// ErrNotRDB is returned for a file of some other format.
var ErrNotRDB = errors.New("not an RDB file: it starts with neither REDIS nor VALKEY")

// A Summary is what a file holds besides keys and libraries.
type Summary struct {
	// Modules are those whose own state was passed over.
	Modules []string
	// StreamDB is the database that is selected when commands follow the file.
	StreamDB int
}

// Read reads a file, and shows visit each part, which it may copy. Only a nil
// error says that the parts were sound, as the checksum comes last.
func Read(source io.Reader, visit func(*Part) error) (Summary, error) {
	f := fileReader{source: source, maxString: math.MaxInt32, visit: visit}
	if err := catch(f.header); err != nil {
		return Summary{}, err
	}
	err := catch(f.body)
	switch {
	case err == nil:
		// An append-only file starts as a dump, and has its later writes here.
		if n, _ := io.MultiReader(bytes.NewReader(f.rest()), source).Read(make([]byte, 1)); n > 0 {
			err = fmt.Errorf("%w: more follows the end of the dump, at byte %d", ErrDamaged, f.offset())
		}
	case f.part.Key != nil:
		err = fmt.Errorf("key %s of database %d, before byte %d: %w", Quote(f.part.Key), f.part.DB, f.offset(), err)
	default:
		err = fmt.Errorf("before byte %d: %w", f.offset(), err)
	}
	return f.summary, err
}

type fileReader struct {
	decoder
	summary Summary
}

func (f *fileReader) header() {
	const size = 9
	header := f.take(size)
	digits, ok := bytes.CutPrefix(header, []byte("REDIS"))
	if !ok {
		digits, ok = bytes.CutPrefix(header, []byte("VALKEY"))
	}
	n, err := strconv.ParseUint(string(digits), 10, 16)
	if !ok || err != nil {
		panic(failure{ErrNotRDB})
	}
	if f.version = version(n); !f.version.known() {
		panic(failure{fmt.Errorf("the format %s is newer than this pmkv, which reads up to REDIS%04d and VALKEY%03d",
			header, newestRedisVersion, valkeyVersion)})
	}
}

func (f *fileReader) body() {
	p := &f.part
	for {
		switch c := code(f.byte()); c {
		case opEnd:
			f.verify()
			return
		case opSelect:
			p.DB = f.length()
		case opExpiryMillis:
			p.Expires, p.ExpiresAt = true, f.millis()
		case opExpirySeconds:
			p.Expires, p.ExpiresAt = true, 1000*f.signed(4)
		case opFunction:
			p.Type, p.First, p.Last, p.Value = Library, true, true, f.string()
			f.emit()
		case opAux:
			if name, value := f.string(), f.string(); string(name) == "repl-stream-db" {
				f.summary.StreamDB, _ = strconv.Atoi(string(value))
			}
		case opModuleAux:
			f.skipModuleState()
		case opFrequency:
			f.byte()
		case opIdleTime:
			f.length()
		case opDatabaseSize:
			f.skipLengths(2)
		case opSlotInfo:
			f.skipLengths(3)
		case opOldFunction:
			panic(unsupported("functions from a release candidate of Redis 7.0"))
		case opKeyMetadata:
			if f.version == valkeyVersion {
				panic(unsupported("a slot migration that is under way"))
			}
			panic(unsupported("the metadata that a module has attached to a key"))
		default:
			p.Key = f.string()
			f.value(c)
			p.Key, p.Expires = nil, false
		}
	}
}

func (f *fileReader) skipLengths(n int) {
	for range n {
		f.length()
	}
}

func (f *fileReader) verify() {
	if f.version < firstChecksumVersion {
		return
	}
	const switchedOff = 0 // by "rdbchecksum no"
	sum := f.checksum()
	if stored := le.Uint64(f.take(8)); stored != sum && stored != switchedOff {
		panic(damaged("the checksum does not match"))
	}
}

// skipModuleState passes over data that belongs to no key. Modules write some
// even when they were never used.
func (f *fileReader) skipModuleState() {
	const end, signed, unsigned, float, double, text, maxNamed = 0, 1, 2, 3, 4, 5, 64
	if name, named := moduleName(f.length()), f.summary.Modules; len(named) < maxNamed && !slices.Contains(named, name) {
		f.summary.Modules = append(f.summary.Modules, name)
	}
	for kind := f.length(); kind != end; kind = f.length() {
		switch kind {
		case signed, unsigned:
			f.length()
		case float:
			f.take(4)
		case double:
			f.take(8)
		case text:
			f.string()
		default:
			panic(damaged("%d is no known kind of a module's data", kind))
		}
	}
}

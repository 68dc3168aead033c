package store

import (
	"encoding/binary"

	"pmkv/logalloc"
)

// A long value is a space of chunks, keyed by their number. Bytes that no
// chunk holds are zeros, so a write far past the end costs no more than any.
//
// Rewriting a chunk for each SETBIT would cost it thousands of bytes. So small
// writes collect in the chunk's patch, a record whose key has one more byte, and
// only a full patch is folded in. A patch is a run of edits, oldest first:
//
//	| offset in the chunk: 2 | length: 1 | bytes |
const (
	chunkKeySize   = 4
	patchKeySize   = chunkKeySize + 1
	editHeaderSize = 3
	// At this share of a chunk, rewriting patches and folding them cost about the same.
	patchShare = 32
)

// chunkKeys names the chunk in which a byte lies, and its patch. The keys last
// until the next call.
func (tx *Tx) chunkKeys(offset int) (chunk, patch []byte) {
	key := tx.scratch.chunkKey[:]
	binary.BigEndian.PutUint32(key, uint32(offset/tx.store.sizes.chunk))
	return key[:chunkKeySize], key
}

// chunkStart returns where in its value the chunk or patch of a record starts.
func (s *Store) chunkStart(r logalloc.Record) int {
	return int(binary.BigEndian.Uint32(r.Key())) * s.sizes.chunk
}

// bytes returns the value of a slot that holds no link, or nil if it is empty.
func (at *slot) bytes() []byte {
	if at.addr == 0 {
		return nil
	}
	return at.record.Value()
}

// applyPatch edits dst, which holds a chunk's bytes from an offset on.
func applyPatch(dst []byte, from int, patch []byte) {
	for len(patch) > 0 {
		at, edit := int(le.Uint16(patch))-from, patch[editHeaderSize:][:patch[2]]
		patch = patch[editHeaderSize+len(edit):]
		if at < len(dst) && -at < len(edit) {
			copy(dst[max(at, 0):], edit[max(-at, 0):])
		}
	}
}

// patchEnd returns the length of the shortest chunk that holds every edit.
func patchEnd(patch []byte) (end int) {
	for ; len(patch) > 0; patch = patch[editHeaderSize+int(patch[2]):] {
		end = max(end, int(le.Uint16(patch))+int(patch[2]))
	}
	return end
}

func (tx *Tx) readChunks(dst []byte, chunks *space, offset int) {
	size := tx.store.sizes.chunk
	for ahead := offset; len(dst) > 0; {
		if offset >= ahead && len(dst) > size {
			start, end := len(tx.scratch.addrs), offset+min(len(dst), tx.readAhead()*size)
			for ahead = offset - offset%size; ahead < end; ahead += size {
				chunkKey, patchKey := tx.chunkKeys(ahead)
				tx.gatherGuess(chunks.only(), tx.store.keys.Hash(chunkKey), chunkKey)
				tx.gatherGuess(chunks.only(), tx.store.keys.Hash(patchKey), patchKey)
			}
			tx.bringGatheredClose(start)
		}
		part := dst[:min(len(dst), size-offset%size)]
		chunkKey, patchKey := tx.chunkKeys(offset)
		held := tx.slotIn(new(slot), chunks, chunkKey).bytes()
		clear(part[copy(part, held[min(len(held), offset%size):]):])
		applyPatch(part, offset%size, tx.slotIn(new(slot), chunks, patchKey).bytes())
		dst, offset = dst[len(part):], offset+len(part)
	}
}

func (tx *Tx) writeChunks(chunks *space, offset int, data []byte) {
	for size := tx.store.sizes.chunk; len(data) > 0; {
		part := data[:min(len(data), size-offset%size)]
		tx.writeChunk(chunks, offset, part)
		data, offset = data[len(part):], offset+len(part)
	}
}

func (tx *Tx) writeChunk(chunks *space, offset int, part []byte) {
	size := tx.store.sizes.chunk
	chunkKey, patchKey := tx.chunkKeys(offset)
	patch, within := tx.slotIn(new(slot), chunks, patchKey), offset%size
	edits := patch.bytes()
	if length := len(edits) + editHeaderSize + len(part); length <= size/patchShare {
		b := le.AppendUint16(append(tx.scratch.buffer[:0], edits...), uint16(within))
		tx.scratch.buffer = append(append(b, byte(len(part))), part...)
		tx.put(patch, logalloc.Tag(None), tx.scratch.buffer, Never)
		return
	}
	chunk := tx.slotIn(new(slot), chunks, chunkKey)
	if base := chunk.bytes(); len(edits) == 0 || len(part) == size {
		tx.put(chunk, logalloc.Tag(None), tx.overwritten(base, within, part), Never)
	} else {
		b := tx.scratch.buffer[:0]
		b = append(b, base...)
		b = append(b, make([]byte, max(len(b), patchEnd(edits), within+len(part))-len(b))...)
		applyPatch(b, 0, edits)
		copy(b[within:], part)
		tx.scratch.buffer = b
		tx.put(chunk, logalloc.Tag(None), b, Never)
	}
	if patch.addr != 0 {
		tx.remove(patch)
	}
}

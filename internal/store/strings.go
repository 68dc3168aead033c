package store

import (
	"slices"

	"pmkv/logalloc"
)

// SetString makes a key a string, whatever it held. It reads nothing, so its
// reply reveals no earlier write.
func (tx *Tx) SetString(key, value []byte, expiresAt Millis) {
	at := tx.keySlot(new(slot), key)
	old := at.record
	tx.noteUse(at)
	tx.putValue(at, String, value, expiresAt)
	tx.wroteKey(at, old)
}

// String returns a string's bytes, or nil for a missing key. It copies them
// only if they are not [Object.Packed].
func (tx *Tx) String(o Object) []byte {
	if o.record == nil {
		return nil
	}
	return tx.value(o.record)
}

// AppendString appends a range of a string to dst, as far as the string goes.
func (tx *Tx) AppendString(dst []byte, o Object, offset, length int) []byte {
	if length = min(length, o.Len()-offset); length <= 0 {
		return dst
	}
	if o.Packed() {
		return append(dst, o.record.Value()[offset:offset+length]...)
	}
	start := len(dst)
	dst = slices.Grow(dst, length)[:start+length]
	tx.readChunks(dst[start:], tx.childOf(o.record), offset)
	return dst
}

// WriteString overwrites part of a string or a missing key, growing it with
// zeros as needed, and returns its new length. It keeps the expiry, and writes
// little more than the data.
func (tx *Tx) WriteString(key []byte, offset int, data []byte) int {
	at := tx.live(tx.keySlot(new(slot), key))
	o := Object{at.record, tx.db}
	length := max(o.Len(), offset+len(data))

	if o.Exists() && !o.Packed() {
		chunks := tx.childOf(o.record)
		tx.writeChunks(chunks, offset, data)
		if length == o.Len() {
			tx.changed(o.Key(), Written)
		} else {
			tx.putKeyLink(at, String, link{chunks.id, length}, o.ExpiresAt())
		}
		return length
	}
	if length <= tx.store.sizes.chunk {
		tx.putKey(at, logalloc.Tag(String), tx.overwritten(tx.String(o), offset, data), o.ExpiresAt())
		return length
	}
	chunks := tx.newChild(at, String)
	tx.writeChunks(chunks, 0, tx.String(o))
	tx.writeChunks(chunks, offset, data)
	tx.putKeyLink(at, String, link{chunks.id, length}, o.ExpiresAt())
	return length
}

// putValue writes the value of a string or an element, in chunks if it is long.
func (tx *Tx) putValue(at *slot, typ Type, value []byte, expiresAt Millis) {
	if len(value) <= tx.store.sizes.inline {
		tx.put(at, logalloc.Tag(typ), value, expiresAt)
		return
	}
	tx.checkKey(at.key)
	chunks := tx.newChild(at, typ)
	tx.writeChunks(chunks, 0, value)
	tx.putLink(at, typ, link{chunks.id, len(value)}, expiresAt)
}

// value reads what putValue wrote.
func (tx *Tx) value(r logalloc.Record) []byte {
	if !isLinked(r) {
		return r.Value()
	}
	value := tx.scratch.alloc(linkOf(r).length)
	tx.readChunks(value, tx.childOf(r), 0)
	return value
}

// overwritten returns base with data written at offset. The result lasts until the
// next use of the scratch buffer.
func (tx *Tx) overwritten(base []byte, offset int, data []byte) []byte {
	if offset == 0 && len(data) >= len(base) {
		return data
	}
	b := tx.scratch.buffer[:0]
	b = append(b, base...)
	b = append(b, make([]byte, max(0, offset+len(data)-len(b)))...)
	copy(b[offset:], data)
	tx.scratch.buffer = b
	return b
}

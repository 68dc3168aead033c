package hyperloglog

// A Source is a stored value that costs a copy to read. Most uses of a dense
// sketch need only its header and a register.
type Source interface {
	// Fill copies the bytes from an offset on into dst.
	Fill(dst []byte, offset int)
}

// maxFetches is about how many small reads cost as much as one of everything.
const maxFetches = 6

// OpenSource is [Open] for a value that is copied into a buffer of its length
// as it is needed. The buffer is complete once the sketch has changed.
func OpenSource(source Source, buffer, spare []byte) (Sketch, error) {
	source.Fill(buffer[:min(len(buffer), headerSize)], 0)
	s, err := Open(buffer, spare)
	if err != nil {
		return s, err
	}
	if s.source = source; !s.IsDense() {
		s.fetchAll()
	}
	return s, nil
}

// fetch returns some of the sketch's bytes.
func (s *Sketch) fetch(offset, length int) []byte {
	part := s.bytes[offset:][:length]
	if s.fetches++; s.fetches > maxFetches {
		s.fetchAll()
	} else if s.source != nil {
		s.source.Fill(part, offset)
	}
	return part
}

// fetchAll returns all that follows the header.
func (s *Sketch) fetchAll() []byte {
	if s.source != nil {
		s.source.Fill(s.bytes[headerSize:], headerSize)
		s.source = nil
	}
	return s.bytes[headerSize:]
}

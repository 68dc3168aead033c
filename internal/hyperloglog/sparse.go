package hyperloglog

import "slices"

// A run is some neighboring registers of one rank, coded in one of three ways:
//
//	00llllll            up to 64 zeros
//	01llllll llllllll   up to 16,384 zeros
//	1rrrrrll            up to 4 registers of a rank up to 32
//
// Each field holds its number less one.
type run struct {
	rank   uint8
	length int
}

const (
	longZerosCode = 0x40
	rankedCode    = 0x80

	maxShortZeros   = 64
	maxRankedLength = 4
	maxSparseRank   = 32
)

// shortRuns decodes the codes of one byte. Branching on their kind would often be mispredicted.
var shortRuns = func() (runs [256]run) {
	for code := range runs {
		if code >= rankedCode {
			runs[code] = run{uint8(code>>2%maxSparseRank + 1), code%maxRankedLength + 1}
		} else if code < longZerosCode {
			runs[code] = run{0, code + 1}
		}
	}
	return runs
}()

// decodeRun reads the run that code starts with. Its size is 0 if the code is cut short.
func decodeRun(code []byte) (r run, size int) {
	switch {
	case len(code) == 0:
	case shortRuns[code[0]].length > 0:
		return shortRuns[code[0]], 1
	case len(code) > 1:
		return run{0, int(code[0]-longZerosCode)<<8 + int(code[1]) + 1}, 2
	}
	return run{}, 0
}

func (r run) append(code []byte) []byte {
	switch n := r.length - 1; {
	case r.length == 0:
		return code
	case r.rank > 0:
		return append(code, rankedCode|(r.rank-1)<<2|byte(n))
	case r.length <= maxShortZeros:
		return append(code, byte(n))
	default:
		return append(code, longZerosCode|byte(n>>8), byte(n))
	}
}

// eachRun visits the runs, each with the index of its first register.
func eachRun(code []byte, visit func(first int, r run)) error {
	first := 0
	for len(code) > 0 {
		r, size := decodeRun(code)
		if size == 0 || first+r.length > registerCount {
			return ErrCorrupt
		}
		visit(first, r)
		code, first = code[size:], first+r.length
	}
	if first != registerCount {
		return ErrCorrupt
	}
	return nil
}

// raiseSparse splits the run that holds a register, unless the result needs the dense encoding.
func (s *Sketch) raiseSparse(index int, rank uint8) (done bool, err error) {
	if rank > maxSparseRank {
		return false, nil
	}
	previous, at := headerSize, headerSize
	old, size := decodeRun(s.bytes[at:])
	for size > 0 && index >= old.length {
		previous, at, index = at, at+size, index-old.length
		old, size = decodeRun(s.bytes[at:])
	}
	switch {
	case size == 0:
		return false, ErrCorrupt
	case old.rank >= rank:
		return true, nil
	}
	split := make([]byte, 0, 5)
	for _, part := range [...]run{{old.rank, index}, {rank, 1}, {old.rank, old.length - index - 1}} {
		split = part.append(split)
	}
	if growth := len(split) - size; growth > 0 && len(s.bytes)+growth > s.MaxSparseSize {
		return false, nil
	}
	s.Invalidate()
	s.bytes = slices.Replace(s.bytes, at, at+size, split...)
	s.joinRuns(previous)
	return true, nil
}

// joinRuns joins equal neighbors after a split. It takes five steps from the
// run before, no more and no fewer, so that the bytes stay Redis's.
func (s *Sketch) joinRuns(at int) {
	for range 5 {
		r, size := decodeRun(s.bytes[at:])
		next, _ := decodeRun(s.bytes[at+size:])
		if r.rank == 0 || r.rank != next.rank || r.length+next.length > maxRankedLength {
			at += size
			continue
		}
		s.bytes[at] += byte(next.length)
		s.bytes = slices.Delete(s.bytes, at+1, at+2)
	}
}

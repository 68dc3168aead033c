package hyperloglog_test

import (
	"bytes"
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"pmkv/internal/hyperloglog"
)

func sketchOf(t testing.TB, maxSparseSize, from, to int) *hyperloglog.Sketch {
	t.Helper()
	s := hyperloglog.New(nil)
	s.MaxSparseSize = maxSparseSize
	for i := from; i < to; i++ {
		if err := s.Add(strconv.AppendInt(nil, int64(i), 10)); err != nil {
			t.Fatal(err)
		}
	}
	return &s
}

func TestBothEncodingsGiveOneCloseEstimate(t *testing.T) {
	for _, n := range []int{0, 1, 10, 1000, 5000, 300_000} {
		usual, dense := sketchOf(t, 3000, 0, n), sketchOf(t, 0, 0, n)
		if usual.IsDense() != (n >= 5000) {
			t.Errorf("with %d elements, dense = %v", n, usual.IsDense())
		}
		got, _ := usual.Count()
		if other, _ := dense.Count(); got != other || math.Abs(float64(got)-float64(n)) > 0.025*float64(n) {
			t.Errorf("%d elements count as %d and %d", n, got, other)
		}
	}
}

func TestMergeIsTheUnion(t *testing.T) {
	for _, n := range []int{300, 1500, 20_000} {
		merged := sketchOf(t, 3000, 0, n)
		var registers hyperloglog.Registers
		if err := registers.Include(sketchOf(t, 3000, n/2, 2*n)); err != nil {
			t.Fatal(err)
		}
		if err := merged.Merge(&registers); err != nil {
			t.Fatal(err)
		}
		got, _ := merged.Count()
		if want, _ := sketchOf(t, 3000, 0, 2*n).Count(); got != want {
			t.Errorf("the union of %d counts as %d, want %d", 2*n, got, want)
		}
	}
}

func TestAUnionHoldsTheHighestOfEachRegister(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	var got, want hyperloglog.Registers
	for range 3 {
		value := bytes.Clone(sketchOf(t, 0, 0, 1).Bytes())
		packed := value[16:]
		_, _ = random.Read(packed)
		for i := range want {
			var rank uint8
			for bit := range 6 {
				rank |= packed[(6*i+bit)/8] >> ((6*i + bit) % 8) & 1 << bit
			}
			want[i] = max(want[i], rank)
		}
		s, _ := hyperloglog.Open(value, nil)
		if err := got.Include(&s); err != nil || got != want {
			t.Fatalf("the registers differ (%v)", err)
		}
		got.Count() // it must cope with every rank
	}
}

type countingSource struct {
	value  []byte
	copied int
}

func (s *countingSource) Fill(dst []byte, offset int) { s.copied += copy(dst, s.value[offset:]) }

func TestASourceIsReadOnlyAsFarAsNeeded(t *testing.T) {
	for _, n := range []int{100, 5000} {
		for _, added := range []int{1, 50, n + 50} {
			source := &countingSource{value: sketchOf(t, 3000, 0, n).Bytes()}
			s, err := hyperloglog.OpenSource(source, bytes.Repeat([]byte{0xff}, len(source.value)), nil)
			s.MaxSparseSize = 3000
			for i := 0; i < added && err == nil; i++ {
				err = s.Add(strconv.AppendInt(nil, int64(i), 10))
			}
			if err != nil || s.Changed() != (added > n) || s.Changed() && !bytes.Equal(s.Bytes(), sketchOf(t, 3000, 0, added).Bytes()) {
				t.Errorf("adding %d to %d goes wrong (%v)", added, n, err)
			}
			if s.IsDense() && added == 1 && source.copied > 20 {
				t.Errorf("one element read %d bytes", source.copied)
			}
		}
	}
}

func BenchmarkFillSparse(b *testing.B) {
	for b.Loop() {
		sketchOf(b, 3000, 0, 1500)
	}
}

func BenchmarkCountUnion(b *testing.B) {
	one, other := sketchOf(b, 0, 0, 5000), sketchOf(b, 0, 5000, 10_000)
	for b.Loop() {
		var union hyperloglog.Registers
		_, _ = union.Include(one), union.Include(other)
		union.Count()
	}
}

func FuzzDamagedValuesAreLeftAlone(f *testing.F) {
	const header = "HYLL\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x80"
	for _, runs := range []string{"", "\x7f", "\x7f\xff", "\x7f\xffhello", "\x7f\xfd\x83", "\x80\x80\x7f\xfd"} {
		f.Add([]byte(header+runs), []byte("element"))
	}
	f.Fuzz(func(t *testing.T, value, element []byte) {
		original := bytes.Clone(value)
		s, err := hyperloglog.Open(value, nil)
		if err != nil {
			return
		}
		s.MaxSparseSize = 3000
		var registers hyperloglog.Registers
		if sound := registers.Include(&s) == nil; s.Add(element) != nil && sound {
			t.Error("Add refuses a sound sketch")
		}
		_, _ = s.Count() // it may refuse, but not panic
		if !bytes.Equal(value, original) {
			t.Error("the opened value was written to")
		}
	})
}

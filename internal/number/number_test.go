package number_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"pmkv/internal/number"
)

func FuzzParseIntAcceptsOnlyTheCanonicalForm(f *testing.F) {
	for _, text := range []string{
		"", "0", "-0", "-", "+1", "01", " 1", "1 ", "-12", "1.0", "9223372036854775807",
		"9223372036854775808", "-9223372036854775808", "-9223372036854775809", "18446744073709551617",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		want, _ := strconv.ParseInt(text, 10, 64)
		got, ok := number.ParseInt([]byte(text))
		if ok != (strconv.FormatInt(want, 10) == text) || ok && got != want {
			t.Errorf("ParseInt(%q) = %d, %v", text, got, ok)
		}
	})
}

func TestAdd(t *testing.T) {
	for operands, want := range map[[2]int64]bool{
		{math.MaxInt64, 0}: true, {math.MaxInt64, 1}: false, {math.MaxInt64, math.MinInt64}: true,
		{math.MinInt64, 0}: true, {math.MinInt64, -1}: false, {math.MinInt64, math.MinInt64}: false,
	} {
		if _, ok := number.Add(operands[0], operands[1]); ok != want {
			t.Errorf("Add(%d) fits: %v", operands, ok)
		}
	}
}

func TestFloats(t *testing.T) {
	for text, want := range map[string]string{
		"1.5": "1.5", "-0": "-0", "+Infinity": "inf", "0x1f": "31", ".5e1": "5", "1e-6": "0.000001", "1e-7": "1e-7",
		"1e18": "1000000000000000000", "1e19": "1e+19", "5e-324": "5e-324", "1e23": "99999999999999990000000",
		"": "refused", "nan": "refused", "\t1": "refused", "1_0": "refused", "1e": "refused", "1e999": "refused", "1e-999": "refused",
	} {
		got := "refused"
		if f, ok := number.ParseFloat([]byte(text)); ok {
			got = string(number.AppendFloat(nil, f))
		}
		if got != want {
			t.Errorf("%q reads back as %s, want %s", text, got, want)
		}
	}
	for text, want := range map[string]float64{"": 0, "\t1": 1, "2\x00x": 2, "1e999": math.Inf(1)} {
		if got, ok := number.ParseLooseFloat([]byte(text)); !ok || got != want {
			t.Errorf("ParseLooseFloat(%q) = %v, %v", text, got, ok)
		}
	}
}

func FuzzFloatsReadBack(f *testing.F) {
	f.Add(math.MaxFloat64)
	f.Add(-0.1)
	f.Fuzz(func(t *testing.T, want float64) {
		text := number.AppendFloat(nil, want)
		if got, _ := number.ParseFloat(text); got != want && !math.IsNaN(want) {
			t.Errorf("%v is written as %s", want, text)
		}
	})
}

func addLong(a, b string) string {
	x, xOK := number.ParseLongDouble([]byte(a))
	y, yOK := number.ParseLongDouble([]byte(b))
	sum, ok := x.Add(y)
	if !xOK || !yOK || !ok {
		return "refused"
	}
	return string(sum.Append(nil))
}

func TestLongDoubles(t *testing.T) {
	for _, c := range [][3]string{
		{"0.1", "0.2", "0.3"},
		{"5.0e3", "2.0e2", "5200"},
		{"0", "-1e-18", "0"},
		{"0", "-6e-18", "-0.00000000000000001"},
		{"9223372036854775807", "2", "9223372036854775809"},
		{"1e4932", "1e4932", "refused"},
		{"inf", "-inf", "refused"},
		{"0", "1e99999999999999999999", "refused"},
	} {
		if got := addLong(c[0], c[1]); got != c[2] {
			t.Errorf("%s + %s = %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestLongDoublesAgreeWithBigFloats(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	digits := func() string {
		alphabet := [...]string{"0123456789", "0123456789", "09", "0", "9", "05"}[random.IntN(6)]
		text := make([]byte, 1+random.IntN(21))
		for i := range text {
			text[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(text)
	}
	operand := func() (string, *big.Float) {
		text := [...]string{"", "-"}[random.IntN(2)] + digits() + "." + digits()
		if random.IntN(3) == 0 { // few bits, so that sums and decimals tie
			text = fmt.Sprintf("%#xp%d", random.Int64()>>random.IntN(64)-random.Int64N(3), random.IntN(160)-140)
		}
		exact, _ := new(big.Rat).SetString(text)
		return text, new(big.Float).SetPrec(64).SetRat(exact)
	}
	for range 50_000 {
		a, x := operand()
		b, y := operand()
		want := strings.TrimSuffix(strings.TrimRight(x.Add(x, y).Text('f', 17), "0"), ".")
		if got := addLong(a, b); got != want && (got != "0" || want != "-0") {
			t.Fatalf("%s + %s = %s, want %s", a, b, got, want)
		}
	}
}

func TestOrdinaryNumbersAllocateNothing(t *testing.T) {
	buffer := make([]byte, 0, 32)
	allocations := testing.AllocsPerRun(10, func() {
		n, _ := number.ParseInt([]byte("-12345"))
		f, _ := number.ParseFloat([]byte("3.141592653589793"))
		buffer = number.AppendFloat(buffer[:0], f*float64(n))
		x, _ := number.ParseLongDouble([]byte("1234.56000000000000005"))
		x, _ = x.Add(x)
		buffer = x.Append(buffer[:0])
	})
	if allocations != 0 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkIncrementLongDouble(b *testing.B) {
	for b.Loop() {
		addLong("1234.56000000000000005", "0.01")
	}
}

package softfloat

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

var bigModes = map[Mode]big.RoundingMode{Nearest: big.ToNearestEven, TowardZero: big.ToZero, Down: big.ToNegativeInf, Up: big.ToPositiveInf}

func exactFMA(a, b, c float64, precision uint, mode Mode) float64 {
	product := new(big.Float).SetPrec(106).Mul(big.NewFloat(a), big.NewFloat(b))
	rounded, _ := new(big.Float).SetPrec(precision).SetMode(bigModes[mode]).Add(product, big.NewFloat(c)).Float64()
	return rounded
}

func TestFMARoundsOnceInEveryMode(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	draw := func() float64 { return math.Ldexp(r.NormFloat64(), r.IntN(60)-30) }
	for i := range 20000 {
		a, b, c, mode := draw(), draw(), draw(), Mode(i%4)
		if got, want := FMA64(a, b, c, mode), exactFMA(a, b, c, 53, mode); got != want {
			t.Fatalf("FP64 %v × %v + %v in mode %d is %v, want %v", a, b, c, mode, got, want)
		}
		a, b, c = float64(float32(a)), float64(float32(b)), float64(float32(c))
		if got, want := F32.Value(F32.FMA(a, b, c, mode)), exactFMA(a, b, c, 24, mode); got != want {
			t.Fatalf("FP32 %v × %v + %v in mode %d is %v, want %v", a, b, c, mode, got, want)
		}
	}
}

func TestFMADoesNotRoundTwice(t *testing.T) {
	// The product lies exactly between two floats, and c is too small to show in a double.
	if got := F32.Value(F32.FMA(1+0x1p-12, 1+0x1p-12, 0x1p-80, Nearest)); got != 1+0x1p-11+0x1p-23 {
		t.Errorf("got %x", got)
	}
}

func TestEveryHalfSurvivesARoundTrip(t *testing.T) {
	for _, f := range []Format{F16, BF16} {
		for bits := range uint64(1 << 16) {
			if v := f.Value(bits); !math.IsNaN(v) && f.Round(v, Mode(bits%4)) != bits {
				t.Fatalf("%#x is %v, which rounds to %#x", bits, v, f.Round(v, Mode(bits%4)))
			}
		}
	}
}

func TestOverflowAndUnderflowFollowTheMode(t *testing.T) {
	for mode, want := range map[Mode][2]uint64{Nearest: {0x7c00, 0}, TowardZero: {0x7bff, 0}, Down: {0x7bff, 0}, Up: {0x7c00, 1}} {
		if got := [2]uint64{F16.Round(1e9, mode), F16.Round(1e-30, mode)}; got != want {
			t.Errorf("mode %d gives %#x, want %#x", mode, got, want)
		}
	}
}

func TestFP8HasTheSpecifiedLimits(t *testing.T) {
	for _, c := range []struct {
		format         FP8
		least, largest float64
	}{{E4M3, 0x1p-9, 448}, {E5M2, 0x1p-16, 57344}} {
		if got := c.format.Value(1); got != c.least {
			t.Errorf("the least subnormal is %g, want %g", got, c.least)
		}
		if got := c.format.Value(c.format.Round(math.Inf(-1))); got != -c.largest {
			t.Errorf("minus infinity saturates to %g, want %g", got, -c.largest)
		}
		for bits := range 256 {
			if v := c.format.Value(uint8(bits)); math.Abs(v) <= c.largest && c.format.Round(v) != uint8(bits) {
				t.Errorf("%#x is %g, which rounds to %#x", bits, v, c.format.Round(v))
			}
		}
	}
}

package softfloat

import "math"

// FP8 is an 8-bit format. Rounding to one is always to nearest, and stops at its largest finite value.
type FP8 struct {
	wider   Format  // has the same subnormals once values are divided by scale, and room for the largest
	scale   float64 // E4M3 uses its top exponent for numbers, which no Format does
	largest uint64
}

// The formats of the OCP 8-bit floating-point specification.
var (
	E4M3 = FP8{Format{5, 3}, 256, 0x7e}
	E5M2 = FP8{Format{5, 2}, 1, 0x7b}
)

const fp8NaN = 0x7f

// Value returns the number that a byte stands for.
func (f FP8) Value(bits uint8) float64 {
	if bits&fp8NaN == fp8NaN {
		return math.NaN()
	}
	return f.scale * f.wider.Value(uint64(bits>>7)*f.wider.Sign()|uint64(bits&fp8NaN))
}

// Round returns the byte for x.
func (f FP8) Round(x float64) uint8 {
	if math.IsNaN(x) {
		return fp8NaN
	}
	return uint8(math.Float64bits(x)>>63<<7 | min(f.wider.Round(math.Abs(x)/f.scale, Nearest), f.largest))
}

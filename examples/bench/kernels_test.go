package kernels

import (
	"testing"

	"github.com/tracesim/tracesim"
	"github.com/tracesim/tracesim/simbench"
)

//go:generate nvcc -arch=sm_90 -cubin kernels.cu

func BenchmarkScale(b *testing.B) {
	simbench.Run(b, "scale.toml", tracesim.Options{GPU: "h100"})
}

// BenchmarkTranspose builds its launch in Go, and checks the answer too.
func BenchmarkTranspose(b *testing.B) {
	const n = 512
	listing, err := tracesim.LoadListing(b.Context(), "kernels.cubin")
	if err != nil {
		b.Fatal(err)
	}
	matrix := make([]float32, n*n)
	for i := range matrix {
		matrix[i] = float32(i)
	}
	in, out := tracesim.NewBuffer("in", matrix), tracesim.NewBuffer("out", make([]float32, n*n))
	result := simbench.RunProgram(b, tracesim.Program{Listing: listing, Calls: []tracesim.Call{{
		Kernel: "transpose", Grid: []int{n / 32, n / 32}, Block: []int{32, 8},
		Args: []tracesim.Arg{in, out, tracesim.Scalar[int32](n)},
	}}}, tracesim.Options{GPU: "h100"})

	transposed, err := tracesim.Elements[float32](result, "out")
	if err != nil {
		b.Fatal(err)
	}
	for i, got := range transposed {
		if want := matrix[i%n*n+i/n]; got != want {
			b.Fatalf("element %d is %v, want %v", i, got, want)
		}
	}
}

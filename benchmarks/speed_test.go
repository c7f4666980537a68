package benchmarks

import (
	"testing"

	"github.com/tracesim/tracesim"
)

// benchmarkApps times whole runs, from reading the launch file to the results.
func benchmarkApps(b *testing.B, options tracesim.Options) {
	for _, c := range cases(b, "app") {
		b.Run(c.name, func(b *testing.B) {
			b.ReportAllocs()
			var instructions int64
			for b.Loop() {
				instructions += run(b, c.path, options).Launches[0].WarpInstructions
			}
			b.ReportMetric(float64(instructions)/b.Elapsed().Seconds(), "warp-instructions/s")
		})
	}
}

func BenchmarkTimed(b *testing.B)    { benchmarkApps(b, tracesim.Options{Workers: 1}) }
func BenchmarkParallel(b *testing.B) { benchmarkApps(b, tracesim.Options{}) }
func BenchmarkFunctional(b *testing.B) {
	benchmarkApps(b, tracesim.Options{Workers: 1, Functional: true})
}

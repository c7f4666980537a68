// Package benchmarks holds kernels that were measured on real GPUs, the tests that compare tracesim with
// those measurements, and the benchmarks of its speed. docs/accuracy.md has the current figures.
package benchmarks

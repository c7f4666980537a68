// Instantiates the kernels of CUB's device-wide algorithms.
#include <cub/cub.cuh>

void instantiate(void* temp, size_t& bytes, int* a, int* b, float* x, float* y, unsigned char* flags) {
  cub::DeviceRadixSort::SortPairs(temp, bytes, x, y, a, b, 1000);
  cub::DeviceScan::ExclusiveSum(temp, bytes, a, b, 1000);
  cub::DeviceReduce::Sum(temp, bytes, x, y, 1000);
  cub::DeviceSelect::Flagged(temp, bytes, a, flags, b, a, 1000);
  cub::DeviceHistogram::HistogramEven(temp, bytes, x, a, 257, 0.f, 1.f, 1000);
}

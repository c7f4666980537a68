// What real programs use and the measured corpus does not. compiled_test.go builds this when nvcc is on PATH.
#include <cassert>
#include <cooperative_groups.h>
#include <cstdio>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_scan.cuh>

__global__ void sort_and_scan(const int* in, int* sorted, int* sums) {
  using Sort = cub::BlockRadixSort<int, 128, 4>;
  using Scan = cub::BlockScan<int, 128>;
  __shared__ union { Sort::TempStorage sort; Scan::TempStorage scan; } storage;
  int items[4], first = 4 * threadIdx.x;
  for (int i = 0; i < 4; i++) items[i] = in[first + i];
  Sort(storage.sort).Sort(items);
  for (int i = 0; i < 4; i++) sorted[first + i] = items[i];
  __syncthreads();
  Scan(storage.scan).InclusiveSum(items, items);
  for (int i = 0; i < 4; i++) sums[first + i] = items[i];
}

struct Job { char tag; int** rows; float scale; };
__constant__ int bias[2];
__device__ int calls = 5;
__global__ void gather(Job job, int* out) { out[threadIdx.x] = job.rows[threadIdx.x][0] * job.scale + job.tag + bias[threadIdx.x] + atomicAdd(&calls, 0); }

__global__ void rotate(int* first, int* second) {
  first[blockIdx.x] = blockIdx.x + 1;
  cooperative_groups::this_grid().sync();
  second[blockIdx.x] = first[(blockIdx.x + 1) % gridDim.x];
}

__global__ void talk(int limit) {
  printf("%s %u: %5.2f|%-3c|%llx%%\n", "lane", threadIdx.x, threadIdx.x / 4.0, 'a' + threadIdx.x, -1ll << 60);
  assert(threadIdx.x < limit);
}

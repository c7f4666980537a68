// The rate of atomics in L2, by type and address. It prints cycles for each warp instruction of the whole GPU.
// Build and run on the GPU in question: nvcc -arch=native -O3 atomics.cu -o atomics && ./atomics
#include <cuda_fp16.h>
#include <algorithm>
#include <cstdio>
typedef unsigned u32;
typedef unsigned long long u64;
const int BLOCKS = 132, WARPS = 8, ROUNDS = 64;
char* data;
u32* out;

// The first `lanes` lanes lie `stride` bytes apart, or at random if that is negative. Warps take turns at `places` that lie `step` apart.
struct Pattern { int lanes, stride, places, step; };
struct Add { template <class T> __device__ void operator()(T* p, u32 v) { atomicAdd(p, T(v)); } };
struct AddHalves { __device__ void operator()(__half2* p, u32 v) { atomicAdd(p, __half2half2(__ushort_as_half(v))); } };
struct Max { template <class T> __device__ void operator()(T* p, u32 v) { atomicMax(p, T(v)); } };
struct Swap { template <class T> __device__ void operator()(T* p, u32 v) { atomicCAS(p, T(v), T(v + 1)); } };

template <class T, class Update> __global__ void update(char* data, u32* out, Pattern p) {
  u32 lane = threadIdx.x % 32, warp = threadIdx.x / 32 + blockIdx.x, seed = (blockIdx.x * blockDim.x + threadIdx.x) * 2654435761u;
  seed = (seed ^ seed >> 15) * 2246822519u;
  __syncthreads();
  u32 start = clock();
  for (int i = 0; i < ROUNDS; i++) {
    seed = seed * 1664525u + 1013904223u;
    u32 at = ((p.stride < 0 ? seed >> 8 : warp + i) & (p.places - 1)) * p.step + lane * max(p.stride, 0);
    if (lane < p.lanes) Update()((T*)(data + at), lane + 1);
  }
  __threadfence();
  __syncthreads();
  out[blockIdx.x] = clock() - start;
}
template <class T, class Update> void show(Pattern p) {
  if (p.stride == 4) p.stride = sizeof(T);
  for (int pass = 0; pass < 2; pass++) update<T, Update><<<BLOCKS, 32 * WARPS>>>(data, out, p);
  u32 took[BLOCKS];
  cudaMemcpy(took, out, sizeof took, cudaMemcpyDeviceToHost);
  printf(" %7.2f", *std::max_element(took, took + BLOCKS) / double(BLOCKS * WARPS * ROUNDS));
}

int main() {
  cudaMalloc(&data, 1 << 24), cudaMalloc(&out, 4 * BLOCKS), cudaMemset(data, 0, 1 << 24);
  const Pattern patterns[] = {
      {1, 4, 1, 0}, {2, 4, 1, 0}, {4, 4, 1, 0}, {8, 4, 1, 0}, {16, 4, 1, 0}, {32, 4, 1, 0}, {2, 32, 1, 0}, {4, 32, 1, 0}, {2, 0, 1, 0}, {32, 0, 1, 0},
      {1, 4, 2, 8}, {1, 4, 4, 32}, {1, 4, 2, 128}, {1, 4, 2, 256}, {1, 4, 2, 512}, {1, 4, 2, 1024}, {32, 0, 2, 128},
      {32, 4, 1 << 14, 256}, {32, -1, 16, 8}, {32, -1, 128, 8}, {32, -1, 1 << 20, 8}};
  puts("lanes stride places step  add u32     u64     f32     f64   f16x2 max u32 cas u32");
  for (Pattern p : patterns) {
    printf("%3d %4d %8d %6d ", p.lanes, p.stride, p.places, p.step);
    show<u32, Add>(p), show<u64, Add>(p), show<float, Add>(p), show<double, Add>(p), show<__half2, AddHalves>(p), show<u32, Max>(p), show<u32, Swap>(p);
    puts("");
  }
  return cudaDeviceSynchronize();
}

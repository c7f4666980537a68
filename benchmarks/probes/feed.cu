// How fast L2 can feed an SM, by which other SMs read and what they read. It prints cycles for each 32-byte sector.
// Build and run on the GPU in question: nvcc -arch=native -O3 feed.cu -o feed && ./feed
#include <algorithm>
#include <cstdio>
typedef unsigned u32;
const int SMS = 132, THREADS = 1024, ROUNDS = 128, SPAN = 16 << 20, SHARED = 160 << 10;
char* data;
u32* out;

// Every `every`-th SM below `below` reads, and `sharing` neighbours read the same bytes.
// A warp takes `run` bytes of each line. Copies put those `pitch` bytes apart, and are each followed by LOADS shared loads.
struct Pattern { int below, every, sharing, run, pitch; };

template <bool COPIES, int LOADS> __global__ void read(char* data, u32* out, Pattern p) {
  extern __shared__ uint4 tile[];
  u32 sm, x = 0, t = threadIdx.x * 16, base = __cvta_generic_to_shared(tile), to = base + t / p.run * p.pitch + t % p.run;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  if (sm >= p.below || sm % p.every) return;
  u32 at = sm / p.sharing * (124 << 10) + t / p.run * 128 + t % p.run, step = THREADS * 16 / p.run * 128;
  u32 start = clock();
  // Copies go to four places in turn: the hardware drops most of a run of copies to one.
#pragma unroll 4
  for (int i = 0; i < ROUNDS; i++, at += step) {
    at %= SPAN;
    uint4 v = {};
    if (COPIES) asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to + i % 4 * 32768), "l"(data + at));
    else asm volatile("ld.global.cg.v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w) : "l"(data + at));
    x ^= v.x ^ v.y ^ v.z ^ v.w;
#pragma unroll
    for (int j = 0; j < LOADS; j++) {
      asm volatile("ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w) : "r"(base + 131072 + t));
      x ^= v.x ^ v.y ^ v.z ^ v.w;
    }
  }
  asm volatile("cp.async.wait_all;");
  if (x == 0x12345) out[SMS] = x;
  __syncthreads();
  atomicMax(out + sm, (u32)clock() - start);  // some warps start much later than others
}
template <bool COPIES, int LOADS> void show(Pattern p) {
  cudaFuncSetAttribute(read<COPIES, LOADS>, cudaFuncAttributeMaxDynamicSharedMemorySize, SHARED);
  for (int pass = 0; pass < 3; pass++) cudaMemset(out, 0, 4 * SMS), read<COPIES, LOADS><<<SMS, THREADS, SHARED>>>(data, out, p);
  u32 took[SMS];
  cudaMemcpy(took, out, sizeof took, cudaMemcpyDeviceToHost);
  printf(" %7.3f", *std::max_element(took, took + SMS) / (ROUNDS * THREADS / 2.0));
}

int main() {
  cudaMalloc(&data, SPAN), cudaMalloc(&out, 4 * SMS + 4), cudaMemset(data, 0x5a, SPAN);
  puts("below every sharing run pitch    load   +4 LDS    copy  +1 LDS  +4 LDS");
  auto row = [](Pattern p) {
    printf("%5d %5d %7d %3d %5d", p.below, p.every, p.sharing, p.run, p.pitch);
    show<false, 0>(p), show<false, 4>(p), show<true, 0>(p), show<true, 1>(p), show<true, 4>(p);
    puts("");
  };
  for (int run : {128, 64, 32}) {
    for (int pitch : {run, run + 16, 2 * run}) row({1, 1, 1, run, pitch});
    for (int below : {2, 32, 64, SMS})
      for (int every : {2, 1})
        for (int sharing : {1, 2, 16, SMS})
          if (below > every && (every == 1 || sharing == 1) && (sharing <= below) && (run == 128 || below == SMS)) row({below, every, sharing, run, run});
  }
  return cudaDeviceSynchronize();
}

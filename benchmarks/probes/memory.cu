// Isolates the mechanisms of the memory system and of block dispatch that the presets give numbers to.
// Build and run on the GPU in question: nvcc -arch=native -O3 memory.cu -o memory && ./memory
#include <algorithm>
#include <cstdio>
#include <vector>
typedef unsigned u32;
u32 *data, *out;  // data is all zeros, so a load can feed the next address
const size_t BYTES = 1ull << 30;

void flush_l2() { cudaMemset((char*)data + BYTES / 2, 0, BYTES / 2); }
std::vector<u32> results(int n) {
  std::vector<u32> v(n);
  cudaMemcpy(v.data(), out, 4 * n, cudaMemcpyDeviceToHost);
  return v;
}
void deciles(const char* name, std::vector<u32> v) {
  std::sort(v.begin(), v.end());
  printf("%-34s", name);
  for (int i = 0; i < 10; i++) printf(" %u", v[v.size() * (2 * i + 1) / 20]);
  puts("");
}

// Do one warp's hits wait behind another warp's misses? Warp 0 misses to DRAM while warp `other` hits.
__global__ void hit_under_miss(u32* data, u32* out, int other, u32 span, bool missing) {
  u32 warp = threadIdx.x / 32, at = 0;
  if (warp == other) for (u32 i = 0; i < span; i += 32) at += __ldca(data + i);
  __syncthreads();
  if (warp == 0 && missing) for (int i = 0; i < 2000; i++) at += 1056 + __ldca(data + (16 << 20) + at);
  u32 start = clock();
  if (warp == other) for (int i = 0; i < 1000; i++) at = (at + 32 + __ldca(data + at)) & (span - 1);
  out[64 + threadIdx.x] = at;
  if (warp == other) out[0] = ((u32)clock() - start) / 1000;
}

enum Access { LOAD, LOAD_L2, STORE, REDUCE, ATOMIC, STORE_THEN_LOAD, FENCE };
template <Access A> __global__ void latency(u32* data, u32* out, int block) {
  __shared__ u32 took[1024];
  if (blockIdx.x != block) return;
  u32 v = 0;
  for (int i = 0; i < 1024; i++) {
    u32* p = data + i * 1056 + v + threadIdx.x;
    if (A == STORE_THEN_LOAD || A == FENCE) asm volatile("st.global.u32 [%0], %1;" ::"l"(p), "r"(v) : "memory");
    u32 start = clock();
    if (A == FENCE) __threadfence();
    else v = A == ATOMIC ? atomicAdd(p, 0) : A == LOAD_L2 ? __ldcg(p) : __ldca(p);
    *(volatile u32*)(took + i) = v;
    took[i] = clock() - start;
  }
  for (int i = 0; i < 1024; i++) out[i] = took[i];
}

// Each warp instruction starts at a random line within `span` bytes. Its lanes lie `stride` bytes apart, or at random if that is negative.
template <Access A, class T> __global__ void __launch_bounds__(1024, 2) rate(char* data, u32* out, u32 span, int stride, int rounds) {
  u32 lane = threadIdx.x % 32, t = blockIdx.x * blockDim.x + threadIdx.x, sum = 0, seed = (stride < 0 ? t : t / 32) * 2654435761u;
  seed = (seed ^ seed >> 15) * 2246822519u;
  u32 keep = (span - 1) & ~(stride < 0 ? sizeof(T) - 1 : 127), offset = stride < 0 ? 0 : lane * stride;
  __syncthreads();
  u32 start = clock();
#pragma unroll 4
  for (int i = 0; i < rounds; i++) {
    seed = seed * 1664525u + 1013904223u;
    T v = {}, *p = (T*)(data + (seed >> 3 & keep) + offset);
    if (A == LOAD) v = __ldca(p);
    if (A == LOAD_L2) v = __ldcg(p);
    if (A == STORE) *p = v;
    if (A == REDUCE) atomicAdd((u32*)p, lane >> 5 | rounds >> 30);
    if (A == ATOMIC) sum += atomicAdd((u32*)p, lane >> 5 | rounds >> 30);
    for (int k = 0; k < sizeof(T) / 4; k++) sum += ((u32*)&v)[k];
  }
  if (A != LOAD) __threadfence();
  __syncthreads();
  out[blockIdx.x] = clock() - start + sum;
}
template <Access A, class T> void show_rate(const char* name, u32 span, int stride) {
  printf("%-8s %2zu B, span %6u KiB, stride %3d:", name, sizeof(T), span >> 10, stride);
  for (int blocks : {1, 16, 132, 264}) {
    const int rounds = 256;
    for (int pass = 0; pass < 2; pass++) {
      if (span > 64 << 20) flush_l2();
      rate<A, T><<<blocks, 1024>>>((char*)data, out, span, stride, rounds);
    }
    auto v = results(blocks);
    printf(" %8.2f", *std::max_element(v.begin(), v.end()) / (32.0 * rounds * (blocks > 132 ? 2 : 1)));
  }
  puts("");
}

// With room for one block on an SM, the gap from one block's last clock read to the next one's first.
__global__ void turnaround(u32* out, int busy) {
  u32 start = clock(), sm;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  while ((u32)clock() - start < busy + blockIdx.x * 37 % 1024) {}
  __syncthreads();
  if (threadIdx.x == 0) ((uint4*)out)[blockIdx.x] = make_uint4(sm, start, clock(), 0);
}
void show_turnaround(int threads) {
  const int blocks = 132 * 16;
  cudaFuncSetAttribute(turnaround, cudaFuncAttributeMaxDynamicSharedMemorySize, 200 << 10);
  turnaround<<<blocks, threads, 200 << 10>>>(out, 3000);
  std::vector<u32> v = results(4 * blocks), ended(256), gaps;
  for (int b = 0; b < blocks; b++) {
    if (ended[v[4 * b]]) gaps.push_back(v[4 * b + 1] - ended[v[4 * b]]);
    ended[v[4 * b]] = v[4 * b + 2];
  }
  printf("%4d threads: ", threads);
  deciles("block turnaround", gaps);
}

// When the blocks of the first wave start on one SM, and how far apart the first and last warp of a block start.
__global__ void first_wave(u32* out) {
  u32 start = clock(), sm;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(sm));
  while ((u32)clock() - start < 20000) {}
  if (threadIdx.x == 0) out[4 * blockIdx.x] = sm, out[4 * blockIdx.x + 1] = start;
  if (threadIdx.x == blockDim.x - 1) out[4 * blockIdx.x + 2] = start;
}
void show_first_wave(int threads) {
  int blocks = 132 * std::min(32, 2048 / threads), shown = 0;
  for (int pass = 0; pass < 2; pass++) first_wave<<<blocks, threads>>>(out);
  auto v = results(4 * blocks);
  printf("%4d threads: first wave, block@start+spread:", threads);
  for (int b = 0; b < blocks && shown < 10; b++)
    if (v[4 * b] == v[0]) printf(" %d@%d+%d", b, v[4 * b + 1] - v[1], v[4 * b + 2] - v[4 * b + 1]), shown++;
  puts("");
}

int main() {
  cudaMalloc(&data, BYTES), cudaMalloc(&out, 1 << 20), cudaMemset(data, 0, BYTES);
  for (u32 span : {1u << 10, 1u << 18})
    for (int other : {1, 4})
      for (bool missing : {false, true}) {
        flush_l2();
        hit_under_miss<<<1, 160>>>(data, out, other, span, missing);
        printf("warp %d hits in %s, warp 0 %s: %u cycles a load\n", other, span < 4096 ? "L1" : "L2", missing ? "misses" : "idles", results(1)[0]);
      }

  puts("deciles of latency in cycles, with the clock reads");
  flush_l2();
  for (int block : {0, 0, 1, 2, 3, 4, 6, 6}) {
    latency<LOAD_L2><<<132, 32>>>(data, out, block);
    printf("block %d ", block), deciles("load, cold at first", results(1024));
  }
  latency<ATOMIC><<<1, 32>>>(data, out, 0), deciles("atomic", results(1024));
  latency<STORE_THEN_LOAD><<<1, 32>>>(data, out, 0), deciles("load after store", results(1024));
  latency<FENCE><<<1, 32>>>(data, out, 0), deciles("fence after store", results(1024));

  puts("cycles per warp instruction on an SM, with 1, 16, 132 and 264 blocks of 1024 threads");
  for (int stride : {0, 4, 8, 16, 32, 36, 68, 128, 132, 260, -1}) show_rate<LOAD, u32>("load L1", 32 << 10, stride);
  for (int stride : {0, 16, 32, 144, -1}) show_rate<LOAD, uint4>("load L1", 32 << 10, stride);
  for (u32 span : {8u << 20, 512u << 20}) {
    for (int stride : {0, 4, 32, 64, -1}) show_rate<LOAD_L2, u32>("load", span, stride);
    show_rate<LOAD_L2, uint4>("load", span, 16);
    for (int stride : {0, 4, 8, 32, -1}) show_rate<STORE, u32>("store", span, stride);
    show_rate<STORE, uint4>("store", span, 16);
  }
  for (u32 span : {128u, 1u << 10, 8u << 20})
    for (int stride : {0, 4, 32, -1}) show_rate<REDUCE, u32>("reduce", span, stride);
  for (int stride : {4, -1}) show_rate<ATOMIC, u32>("atomic", 8 << 20, stride);
  show_rate<LOAD_L2, u32>("load", 128, 4), show_rate<STORE, u32>("store", 128, 4);

  for (int threads : {32, 256, 1024}) show_turnaround(threads);
  for (int threads : {32, 128, 256, 1024}) show_first_wave(threads);
  return cudaDeviceSynchronize();
}

// Kernels that lean on one corner of the machine each.
#include <cuda_fp16.h>
#define KERNEL extern "C" __global__ void
#define FULL 0xffffffffu
#define TID (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL few_blocks_copy(const float4* in, float4* out, int n) {
#pragma unroll 8
  for (int i = TID; i < n; i += gridDim.x * blockDim.x) out[i] = __ldg(in + i);
}
KERNEL few_blocks_sum(const int4* in, int* out, int n, int passes) {
  int sum = 0;
  for (int pass = 0; pass < passes; pass++)
#pragma unroll 8
    for (int i = threadIdx.x; i < n; i += blockDim.x) { int4 v = in[blockIdx.x * n + i]; sum = sum * 3 + v.x + v.y + v.z + v.w; }
  out[TID] = sum;
}
__constant__ unsigned boxes[1024] = {1, 2, 3};
KERNEL constant_lookup(const unsigned* in, unsigned* out) {
  unsigned x = in[TID];
  for (int i = 0; i < 8; i++) x = x * 5 + boxes[x >> 22];
  out[TID] = x;
}
KERNEL constant_filter(const unsigned* in, unsigned* out, int taps) {
  unsigned x = in[TID], sum = 0;
  for (int i = 0; i < taps; i++) sum = sum * x + boxes[i];
  out[TID] = sum;
}
KERNEL local_table(const unsigned* in, unsigned* out) {
  unsigned table[128], x = in[TID];
  for (int i = 0; i < 128; i++) table[i] = x * i;
  for (int i = 0; i < 64; i++) x = x * 9 + 1 + table[(i * 37 + blockIdx.x + (x >> 31)) & 127];
  out[TID] = x;
}
KERNEL float_bins(const int* bin, float* sums) {
  __shared__ float own[64];
  if (threadIdx.x < 64) own[threadIdx.x] = 0;
  __syncthreads();
  atomicAdd(own + bin[TID], 1.0f);
  __syncthreads();
  if (threadIdx.x < 64) atomicAdd(sums + threadIdx.x, own[threadIdx.x]);
}
KERNEL one_counter(const int* in, int* counter, int* out) {
  if (in[TID] > 0) out[atomicAdd(counter, 1)] = 1;
}
KERNEL fenced_sums(const int* in, int* partial, unsigned* done) {
  int sum = __reduce_add_sync(FULL, in[TID]);
  if (threadIdx.x % 32 == 0) {
    partial[TID / 32] = sum;
    __threadfence();
    atomicInc(done + blockIdx.x, FULL);
  }
}
KERNEL interleave_bytes(const unsigned char* planes, unsigned char* rgb, int n) {
  for (int c = 0; c < 3; c++) rgb[3 * TID + c] = planes[c * n + TID];
}
KERNEL chunk_per_thread(const float* in, float* out) {
  for (int i = 0; i < 16; i++) out[TID * 16 + i] = in[TID * 16 + i] * 2;
}
KERNEL wide_gather(const unsigned* index, const int* table, int* out) {
  int sum = 0;
  for (int i = 0; i < 4; i++) sum += table[index[TID * 4 + i]];
  out[TID] = sum;
}
// 8 x 8 results a thread, so that the loop outgrows a sub-core's instruction cache.
KERNEL __launch_bounds__(256) sgemm_wide(const float4* a, const float4* b, float* c, int k) {
  __shared__ float4 ta[16][32], tb[16][32];
  int t = threadIdx.x;
  float sum[8][8] = {};
  for (int k0 = 0; k0 < k; k0 += 16) {
    for (int i = t; i < 512; i += 256) ta[i / 32][i % 32] = a[(k0 + i / 32) * 512 + blockIdx.y * 32 + i % 32], tb[i / 32][i % 32] = b[(k0 + i / 32) * 512 + blockIdx.x * 32 + i % 32];
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 16; i++) {
      float4 p[2] = {ta[i][t / 16], ta[i][16 + t / 16]}, q[2] = {tb[i][t % 16], tb[i][16 + t % 16]};
#pragma unroll
      for (int j = 0; j < 64; j++) sum[j / 8][j % 8] = fmaf(((float*)p)[j / 8], ((float*)q)[j % 8], sum[j / 8][j % 8]);
    }
    __syncthreads();
  }
#pragma unroll
  for (int j = 0; j < 64; j++) c[((blockIdx.y * gridDim.x + blockIdx.x) * 64 + j) * 256 + t] = sum[j / 8][j % 8];
}
KERNEL unrolled_hash(const uint4* in, uint4* out) {
  uint4 v = in[TID];
#pragma unroll
  for (unsigned i = 0; i < 320; i++) {
    unsigned t = v.x + (v.y & v.z | ~v.y & v.w) + i * 0x9e3779b9u;
    v = make_uint4(v.w, v.y + __funnelshift_l(t, t, i % 23 + 3), v.y, v.z);
  }
  out[TID] = v;
}
KERNEL half_polynomial(const __half2* in, __half2* out, int rounds) {
  __half2 x = in[TID], y = x, z = -x;
  for (int i = 0; i < rounds; i++) y = __hfma2(y, x, x), z = __hmax2(__hfma2(z, x, y), x);
  out[TID] = y + z;
}
KERNEL dmma_chain(const double* in, double* out, int rounds) {
  double a = in[TID], c[4] = {};
  for (int i = 0; i < rounds; i++)
    for (int j = 0; j < 4; j += 2) asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%2}, {%0,%1};" : "+d"(c[j]), "+d"(c[j + 1]) : "d"(a));
  out[TID] = c[0] + c[1] + c[2] + c[3];
}
KERNEL digit_sums(const unsigned long long* in, int* out, unsigned long long base) {
  int sum = 0;
  for (unsigned long long x = in[TID]; x; x /= base) sum += x % base;
  out[TID] = sum;
}
KERNEL shuffle_sort(const int* in, int* out) {
  int v = in[TID], lane = threadIdx.x % 32;
  for (int k = 2; k <= 32; k *= 2)
    for (int j = k / 2; j > 0; j /= 2) { int u = __shfl_xor_sync(FULL, v, j); v = !(lane & j) == !(lane & k) ? min(u, v) : max(u, v); }
  out[TID] = v;
}
KERNEL big_tile(const float* in, float* out) {
  __shared__ float tile[12000];
  for (int i = threadIdx.x; i < 12000; i += 128) tile[i] = in[blockIdx.x * 12000 + i];
  __syncthreads();
  for (int i = threadIdx.x; i < 12000; i += 128) out[blockIdx.x * 12000 + i] = tile[11999 - i] + tile[i];
}
KERNEL askew_copy(const int* in, int* out) { out[TID + 1] = in[TID + 3]; }
KERNEL rewrite_in_place(float* a, int passes) {
  for (int pass = 0; pass < passes; pass++) { int i = (TID + pass * 8448) % (gridDim.x * blockDim.x); __stcg(a + i, pass); }
}
KERNEL column_walk(const float* a, float* out, int pitch, int rows) {
  float sum = 0;
  for (int r = 0; r < rows; r++) sum += a[(size_t)r * pitch + TID];
  out[TID] = sum;
}
KERNEL power_of_two_stride(const float* a, float* out, int pitch) { out[TID] = a[(size_t)threadIdx.x * pitch + blockIdx.x * 8]; }
KERNEL one_block_reduce(const float* in, float* out, int n) {
  __shared__ float part[1024];
  float sum = 0;
  for (int i = threadIdx.x; i < n; i += 1024) sum += in[i];
  part[threadIdx.x] = sum;
  for (int s = 512; s > 0; s /= 2) { __syncthreads(); if (threadIdx.x < s) part[threadIdx.x] += part[threadIdx.x + s]; }
  if (threadIdx.x == 0) *out = part[0];
}
KERNEL tiny_blocks(const float* in, float* out) { float x = in[TID]; for (int i = 0; i < 24; i++) x = x * x + 0.25f; out[TID] = x; }
KERNEL wide_atomics(const int* bin, unsigned long long* most, double* sums) {
  atomicMax(most + bin[TID], (unsigned long long)TID << 20);
  atomicAdd(sums + bin[TID], 1.0);
}
KERNEL shared_maxima(const int* keys, unsigned long long* out) {
  __shared__ unsigned long long most[128];
  __shared__ int least[128];
  if (threadIdx.x < 128) most[threadIdx.x] = 0, least[threadIdx.x] = 1 << 30;
  __syncthreads();
  for (int i = 0; i < 4; i++) { int key = keys[i * gridDim.x * blockDim.x + TID]; atomicMax(most + key % 128, (unsigned long long)key << 8); atomicMin(least + key / 128 % 128, key); }
  __syncthreads();
  if (threadIdx.x < 128) out[blockIdx.x * 128 + threadIdx.x] = most[threadIdx.x] + least[threadIdx.x];
}
KERNEL quantise(const float4* in, char4* out, float scale) {
  float4 v = in[TID];
  auto q = [&](float x) { return (signed char)max(-127, min(127, __float2int_rn(x * scale))); };
  out[TID] = make_char4(q(v.x), q(v.y), q(v.z), q(v.w));
}
KERNEL mixed_precision(const float* in, float* out) {
  float x = in[TID];
  for (int i = 0; i < 16; i++) x = x * 0.9 + 0.1 * i;
  out[TID] = x;
}
KERNEL small_divisions(const int* in, int* out) {
  int x = in[TID], sum = 0;
  for (int d = 3; d < 19; d++) sum += x / (d + (x & 7)) + x % (d + blockIdx.x);
  out[TID] = sum;
}
__device__ __noinline__ float dot_of(const float* a, const float* b, int n) {
  float sum = 0;
  for (int i = 0; i < n; i++) sum += a[i] * b[i];
  return sum;
}
KERNEL generic_pointers(const float* in, float* out, int n) {
  __shared__ float own[320];
  own[threadIdx.x] = in[TID];
  if (threadIdx.x < 64) own[256 + threadIdx.x] = 1;
  __syncthreads();
  out[TID] = dot_of(own + threadIdx.x, in + blockIdx.x, n) + dot_of(in + TID, own, n);
}
KERNEL vote_loop(const unsigned* in, unsigned* out) {
  unsigned x = in[TID], rank = 0;
  for (int bit = 0; bit < 32; bit++) rank += __popc(__ballot_sync(FULL, x >> bit & 1)) + __any_sync(FULL, x >> bit == 1);
  out[TID] = rank + __syncthreads_count(x & 1);
}
KERNEL read_again(const int* in, int* out, int n) {
  int sum = 0;
  for (int i = threadIdx.x; i < n; i += blockDim.x) sum += in[i] ^ blockIdx.x;
  out[TID] = sum;
}

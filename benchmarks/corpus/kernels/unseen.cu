// More kernels that the model is never tuned on, in the styles of CUDA's own libraries and of common benchmark suites.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_store.cuh>
#include <cuda_bf16.h>
#include <cuda_pipeline.h>
#include <mma.h>
namespace cg = cooperative_groups;
#define KERNEL extern "C" __global__ void
#define TID (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL path_finder(const int* wall, int* best, int columns, int rows) {
  __shared__ int cost[2][256];
  int t = threadIdx.x, left = max(t - 1, 0), right = min(t + 1, 255);
  cost[0][t] = wall[TID];
  for (int r = 1; r < rows; r++) {
    __syncthreads();
    int* from = cost[~r & 1];
    cost[r & 1][t] = wall[r * columns + TID] + min(from[t], min(from[left], from[right]));
  }
  best[TID] = cost[~rows & 1][t];
}
KERNEL lattice_boltzmann(const float* in, float* out, int n) {
  int x = blockIdx.x * 128 + threadIdx.x, y = blockIdx.y, cells = n * n;
  float f[9], density = 0, u = 0, v = 0;
#pragma unroll
  for (int q = 0; q < 9; q++) {
    int dx = q % 3 - 1, dy = q / 3 - 1;
    f[q] = in[q * cells + ((y - dy) & (n - 1)) * n + ((x - dx) & (n - 1))];
    density += f[q], u += dx * f[q], v += dy * f[q];
  }
  u /= density, v /= density;
#pragma unroll
  for (int q = 0; q < 9; q++) {
    float along = 3 * ((q % 3 - 1) * u + (q / 3 - 1) * v), weight = q == 4 ? 4.f / 9 : q & 1 ? 1.f / 9 : 1.f / 36;
    out[q * cells + y * n + x] = f[q] + 1.7f * (weight * density * (1 + along + along * along / 2 - 1.5f * (u * u + v * v)) - f[q]);
  }
}
KERNEL ray_spheres(const float4* spheres, float* image, int count) {
  float dx = (blockIdx.x * 16 + threadIdx.x) / 256.f - 1, dy = (blockIdx.y * 8 + threadIdx.y) / 256.f - 1;
  float scale = 1 / sqrtf(dx * dx + dy * dy + 1), nearest = 1e9f, shade = 0;
  for (int i = 0; i < count; i++) {
    float4 s = spheres[i];
    float z = s.z + 2, along = (s.x * dx + s.y * dy + z) * scale, inside = 0.05f * s.w * s.w - (s.x * s.x + s.y * s.y + z * z - along * along);
    if (inside > 0 && along - sqrtf(inside) < nearest) nearest = along - sqrtf(inside), shade = __expf(-nearest) + inside;
  }
  image[(blockIdx.y * 8 + threadIdx.y) * 512 + blockIdx.x * 16 + threadIdx.x] = shade;
}
KERNEL tile_statistics(const int* in, int* out) {
  auto tile = cg::tiled_partition<16>(cg::this_thread_block());
  int value = in[TID], spread = cg::reduce(tile, value, cg::greater<int>()) - cg::reduce(tile, value, cg::less<int>());
  if (value & 1) value = cg::inclusive_scan(cg::coalesced_threads(), value);
  out[TID] = value + spread;
}
KERNEL merge_sort_block(const int* in, int* out) {
  using Load = cub::BlockLoad<int, 128, 8, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Sort = cub::BlockMergeSort<int, 128, 8>;
  __shared__ union { Load::TempStorage load; Sort::TempStorage sort; } room;
  int keys[8];
  Load(room.load).Load(in + blockIdx.x * 1024, keys);
  __syncthreads();
  Sort(room.sort).Sort(keys, [](int a, int b) { return a < b; });
  cub::StoreDirectBlocked(threadIdx.x, out + blockIdx.x * 1024, keys);
}
KERNEL sorted_histogram(const unsigned char* in, unsigned* bins) {
  using Histogram = cub::BlockHistogram<unsigned char, 256, 4, 256, cub::BLOCK_HISTO_SORT>;
  __shared__ Histogram::TempStorage room;
  __shared__ unsigned counts[256];
  unsigned char samples[4];
  cub::LoadDirectStriped<256>(threadIdx.x, in + blockIdx.x * 1024, samples);
  Histogram(room).Histogram(samples, counts);
  __syncthreads();
  atomicAdd(bins + threadIdx.x, counts[threadIdx.x]);
}
KERNEL staged_smoothing(const float4* in, float* out, int tiles) {
  __shared__ float4 stage[3][128];
  int t = threadIdx.x;
  const float4* mine = in + blockIdx.x * tiles * 128 + t;
  float sum = 0;
  for (int i = 0; i < tiles + 2; i++) {
    if (i < tiles) __pipeline_memcpy_async(&stage[i % 3][t], mine + i * 128, 16);
    __pipeline_commit();
    __pipeline_wait_prior(2);
    __syncthreads();
    if (i >= 2) sum += stage[(i - 2) % 3][t].x * stage[(i - 2) % 3][t ^ 1].w;
    __syncthreads();
  }
  out[TID] = sum;
}
KERNEL adam_step(__nv_bfloat162* weights, const __nv_bfloat162* gradients, float2* mean, float2* square) {
  float2 g = __bfloat1622float2(gradients[TID]), w = __bfloat1622float2(weights[TID]), m = mean[TID], s = square[TID];
  mean[TID] = m = {0.9f * m.x + 0.1f * g.x, 0.9f * m.y + 0.1f * g.y};
  square[TID] = s = {0.99f * s.x + 0.01f * g.x * g.x, 0.99f * s.y + 0.01f * g.y * g.y};
  weights[TID] = __floats2bfloat162_rn(w.x - 0.01f * m.x / (sqrtf(s.x) + 1e-8f), w.y - 0.01f * m.y / (sqrtf(s.y) + 1e-8f));
}
KERNEL igemm_wmma(const signed char* a, const signed char* b, int* c, int n) {
  using namespace nvcuda::wmma;
  int row = blockIdx.y * 32 + threadIdx.x / 64 * 16, column = blockIdx.x * 32 + threadIdx.x / 32 % 2 * 16;
  fragment<matrix_a, 16, 16, 16, signed char, row_major> left;
  fragment<matrix_b, 16, 16, 16, signed char, col_major> right;
  fragment<accumulator, 16, 16, 16, int> sum;
  fill_fragment(sum, 0);
  for (int k = 0; k < n; k += 16) {
    load_matrix_sync(left, a + row * n + k, n);
    load_matrix_sync(right, b + column * n + k, n);
    mma_sync(sum, left, right, sum);
  }
  store_matrix_sync(c + row * n + column, sum, n, mem_row_major);
}
KERNEL max_pool(const float* in, float* out, int size, int pooled, int total) {
  for (int i = TID; i < total; i += gridDim.x * blockDim.x) {
    int x = i % pooled, y = i / pooled % pooled, plane = i / pooled / pooled;
    float most = -1e30f;
    for (int v = max(2 * y - 1, 0); v < min(2 * y + 2, size); v++)
      for (int u = max(2 * x - 1, 0); u < min(2 * x + 2, size); u++) most = fmaxf(most, in[(plane * size + v) * size + u]);
    out[i] = most;
  }
}
KERNEL rotary_embedding(float2* x, int pairs) {
  float sine, cosine;
  sincosf(blockIdx.x * powf(10000.f, -float(threadIdx.x % pairs) / pairs) / 64, &sine, &cosine);
  float2 v = x[TID];
  x[TID] = {v.x * cosine - v.y * sine, v.x * sine + v.y * cosine};
}
KERNEL cyclic_reduction(const double* rhs, double* x) {
  __shared__ double a[256], b[256], c[256], d[256];
  int t = threadIdx.x;
  a[t] = t ? -1 : 0, b[t] = 4, c[t] = t < 255 ? -1 : 0, d[t] = rhs[TID];
  for (int s = 1; s < 32; s *= 2) {
    __syncthreads();
    int low = max(t - s, 0), high = min(t + s, 255);
    double p = a[t] / b[low], q = c[t] / b[high];
    double na = -a[low] * p, nb = b[t] - c[low] * p - a[high] * q, nc = -c[high] * q, nd = d[t] - d[low] * p - d[high] * q;
    __syncthreads();
    a[t] = na, b[t] = nb, c[t] = nc, d[t] = nd;
  }
  x[TID] = d[t] / b[t];
}
KERNEL find_pattern(const unsigned char* text, const unsigned char* pattern, int* longest, int length) {
  int best = 0;
  for (int start = 0; start < 8; start++) {
    int matched = 0;
    while (matched < length && text[TID * 8 + start + matched] == pattern[matched]) matched++;
    best = max(best, matched);
  }
  longest[TID] = best;
}
KERNEL page_rank_pull(const int* degree, const int* sources, const float* rank, float* next) {
  float sum = 0;
  for (int e = 0; e < degree[TID]; e++) sum += __ldg(rank + sources[e * gridDim.x * blockDim.x + TID]);
  next[TID] = 0.15f + 0.85f * sum;
}
KERNEL walsh_transform(float* x) {
  extern __shared__ float s[];
  for (int i = threadIdx.x; i < 2048; i += 512) s[i] = x[blockIdx.x * 2048 + i];
  for (int stride = 1024; stride; stride /= 2) {
    __syncthreads();
    for (int i = threadIdx.x; i < 1024; i += 512) {
      int low = 2 * i - (i & (stride - 1));
      float p = s[low], q = s[low + stride];
      s[low] = p + q, s[low + stride] = p - q;
    }
  }
  __syncthreads();
  for (int i = threadIdx.x; i < 2048; i += 512) x[blockIdx.x * 2048 + i] = s[i];
}
KERNEL top_eight(const float* in, float* out, int count) {
  float top[8] = {};
  for (int i = 0; i < count; i++) {
    float v = in[i * gridDim.x * blockDim.x + TID];
    if (v <= top[7]) continue;
    int place = 7;
    for (; place > 0 && top[place - 1] < v; place--) top[place] = top[place - 1];
    top[place] = v;
  }
  out[TID] = top[0] + top[7];
}
KERNEL bilinear_rotate(const uchar4* in, uchar4* out, int n) {
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  int u = 222 * (x - n / 2) - 128 * (y - n / 2) + 128 * n, v = 128 * (x - n / 2) + 222 * (y - n / 2) + 128 * n, i = u >> 8, j = v >> 8;
  if (i < 0 || j < 0 || i >= n - 1 || j >= n - 1) return;
  uchar4 a = in[j * n + i], b = in[j * n + i + 1], c = in[j * n + n + i], d = in[j * n + n + i + 1];
  u &= 255, v &= 255;
  auto mix = [&](int p, int q, int r, int s) { return (unsigned char)(((p * (256 - u) + q * u) * (256 - v) + (r * (256 - u) + s * u) * v) >> 16); };
  out[y * n + x] = {mix(a.x, b.x, c.x, d.x), mix(a.y, b.y, c.y, d.y), mix(a.z, b.z, c.z, d.z), 255};
}
KERNEL philox_normals(float2* out, int draws) {
  for (int d = 0; d < draws; d++) {
    uint4 c = {TID, unsigned(d), 0, 0};
    for (unsigned round = 0, key = 7; round < 10; round++, key += 0x9e3779b9)
      c = {__umulhi(0xcd9e8d57, c.z) ^ c.y ^ key, 0xcd9e8d57 * c.z, __umulhi(0xd2511f53, c.x) ^ c.w ^ ~key, 0xd2511f53 * c.x};
    float radius = sqrtf(-2 * logf((c.x >> 8 | 1) * 0x1p-24f)), angle = (c.y >> 8) * 0x1p-23f;
    out[d * gridDim.x * blockDim.x + TID] = {radius * cospif(angle), radius * sinpif(angle)};
  }
}

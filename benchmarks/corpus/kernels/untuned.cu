// Kernels that the model is never tuned on. They are scored as a group, and no change may be made for the sake of one of them.
#include <cuda_fp16.h>
#define KERNEL extern "C" __global__ void
#define FULL 0xffffffffu
#define TID (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL rgb_to_gray(const unsigned char* rgb, unsigned char* gray) {
  int i = TID;
  gray[i] = (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
}
KERNEL heat_3d(const float* in, float* out, int n, int depth) {
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 4 + threadIdx.y, plane = n * n;
  if (x == 0 || y == 0 || x == n - 1 || y == n - 1) return;
  int i = y * n + x + plane;
  float below = in[i - plane], here = in[i];
  for (int z = 1; z < depth - 1; z++, i += plane) {
    float above = in[i + plane];
    out[i] = here + 0.1f * (below + above + in[i - 1] + in[i + 1] + in[i - n] + in[i + n] - 6 * here);
    below = here, here = above;
  }
}
KERNEL fir_filter(const float* in, const float* taps, float* out) {
  __shared__ float window[256 + 48], weights[48];
  int t = threadIdx.x;
  window[t] = in[TID];
  if (t < 48) window[256 + t] = in[TID + 256], weights[t] = taps[t];
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 48; k++) sum = fmaf(window[t + k], weights[k], sum);
  out[TID] = sum;
}
KERNEL kmeans_assign(const float* points, const float* centres, int* nearest, int n, int k) {
  float p[8], best = INFINITY;
  int choice = 0;
  for (int d = 0; d < 8; d++) p[d] = points[d * n + TID];
  for (int c = 0; c < k; c++) {
    float distance = 0;
    for (int d = 0; d < 8; d++) distance = fmaf(p[d] - centres[c * 8 + d], p[d] - centres[c * 8 + d], distance);
    if (distance < best) best = distance, choice = c;
  }
  nearest[TID] = choice;
}
KERNEL rms_norm(const __half2* in, const __half2* scale, __half2* out, int pairs) {
  __shared__ float partial[8];
  const __half2* row = in + (size_t)blockIdx.x * pairs;
  float sum = 0;
  for (int i = threadIdx.x; i < pairs; i += 256) { float2 v = __half22float2(row[i]); sum += v.x * v.x + v.y * v.y; }
  for (int d = 16; d > 0; d /= 2) sum += __shfl_xor_sync(FULL, sum, d);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  sum = 0;
  for (int w = 0; w < 8; w++) sum += partial[w];
  __half2 factor = __float2half2_rn(rsqrtf(sum / (2 * pairs) + 1e-5f));
  for (int i = threadIdx.x; i < pairs; i += 256) out[(size_t)blockIdx.x * pairs + i] = row[i] * factor * scale[i];
}
KERNEL embedding_bag(const int* ids, const float4* table, float4* out, int bag) {
  float4 sum = {};
  for (int j = 0; j < bag; j++) {
    float4 v = table[(size_t)ids[TID / 32 * bag + j] * 32 + threadIdx.x % 32];
    sum.x += v.x, sum.y += v.y, sum.z += v.z, sum.w += v.w;
  }
  out[TID] = sum;
}
KERNEL fft_512(const float2* in, float2* out) {
  __shared__ float2 v[512];
  int t = threadIdx.x;
  for (int i = t; i < 512; i += 256) v[__brev(i) >> 23] = in[blockIdx.x * 512 + i];
  for (int half = 1; half < 512; half *= 2) {
    __syncthreads();
    int k = t & (half - 1), at = 2 * (t - k) + k;
    float s, c;
    sincospif(-(float)k / half, &s, &c);
    float2 a = v[at], b = v[at + half], w = {b.x * c - b.y * s, b.x * s + b.y * c};
    v[at] = {a.x + w.x, a.y + w.y}, v[at + half] = {a.x - w.x, a.y - w.y};
  }
  __syncthreads();
  for (int i = t; i < 512; i += 256) out[blockIdx.x * 512 + i] = v[i];
}
KERNEL crc32_chunks(const unsigned* table, const unsigned* in, unsigned* out, int words) {
  __shared__ unsigned own[256];
  own[threadIdx.x] = table[threadIdx.x];
  __syncthreads();
  unsigned crc = FULL;
  for (int i = 0; i < words; i++) {
    crc ^= in[i * gridDim.x * blockDim.x + TID];
    for (int b = 0; b < 4; b++) crc = own[crc & 255] ^ crc >> 8;
  }
  out[TID] = ~crc;
}
KERNEL monte_carlo_pi(unsigned* hits, int samples) {
  unsigned long long state = TID * 0x9e3779b97f4a7c15ull + 1;
  unsigned inside = 0;
  for (int i = 0; i < samples; i++) {
    state = state * 6364136223846793005ull + 1442695040888963407ull;
    float x = (unsigned)(state >> 40) * 0x1p-24f, y = (unsigned)(state >> 16 & 0xffffff) * 0x1p-24f;
    inside += fmaf(x, x, __fmul_rn(y, y)) < 1;
  }
  atomicAdd(hits + blockIdx.x % 16, inside);
}
KERNEL binary_gcd(const unsigned* a, const unsigned* b, unsigned* out) {
  unsigned x = a[TID], y = b[TID], shift = __ffs(x | y) - 1;
  x >>= __ffs(x) - 1;
  while (y != 0) {
    y >>= __ffs(y) - 1;
    if (x > y) { unsigned s = x; x = y; y = s; }
    y -= x;
  }
  out[TID] = x << shift;
}
KERNEL lennard_jones(const double* xyz, const int* neighbours, double* force, int n, int count) {
  int i = TID;
  double x = xyz[3 * i], y = xyz[3 * i + 1], z = xyz[3 * i + 2], f = 0;
  for (int k = 0; k < count; k++) {
    int j = (i + neighbours[k * n + i]) % n;
    double dx = xyz[3 * j] - x, dy = xyz[3 * j + 1] - y, dz = xyz[3 * j + 2] - z, r2 = dx * dx + dy * dy + dz * dz + 0.5;
    if (r2 < 2) { double s = 1 / r2, s6 = s * s * s; f += s * s6 * (48 * s6 - 24) * dx; }
  }
  force[i] = f;
}
KERNEL compact_positive(const int* in, int* out, int* counts) {
  __shared__ int total;
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  int v = in[TID], lane = threadIdx.x % 32, base;
  unsigned keep = __ballot_sync(FULL, v > 0);
  if (lane == 0) base = atomicAdd(&total, __popc(keep));
  base = __shfl_sync(FULL, base, 0);
  if (v > 0) out[blockIdx.x * blockDim.x + base + __popc(keep & ((1u << lane) - 1))] = v;
  __syncthreads();
  if (threadIdx.x == 0) counts[blockIdx.x] = total;
}
KERNEL forest_vote(const float* features, const int* which, const float* threshold, int* votes, int trees) {
  int sum = 0;
  for (int t = 0; t < trees; t++) {
    int node = 1;
    while (node < 1024 && which[t * 1024 + node] < 16) node = 2 * node + (features[TID * 16 + which[t * 1024 + node]] > threshold[t * 1024 + node]);
    sum += node & 1;
  }
  votes[TID] = sum;
}
KERNEL shortest_paths_step(const int* in, int* out, int n, int k) {
  int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;
  out[y * n + x] = min(in[y * n + x], in[y * n + k] + in[k * n + x]);
}

// More whole kernels, in the styles of libraries and of scientific codes.
#include <cuda_fp16.h>
#include <mma.h>
#include <cub/block/block_radix_sort.cuh>
#define KERNEL extern "C" __global__ void
#define FULL 0xffffffffu
#define TID (blockIdx.x * blockDim.x + threadIdx.x)

KERNEL copy_words(const int* in, int* out) { out[TID] = in[TID]; }
KERNEL dot_product(const float4* a, const float4* b, float* sums, int n) {
  float sum = 0;
  for (int i = TID; i < n; i += gridDim.x * blockDim.x) { float4 p = a[i], q = b[i]; sum += p.x * q.x + p.y * q.y + p.z * q.z + p.w * q.w; }
  for (int d = 16; d > 0; d /= 2) sum += __shfl_xor_sync(FULL, sum, d);
  if (threadIdx.x % 32 == 0) sums[TID / 32] = sum;
}
struct Particle { float x, y, z, u, v, w; };
KERNEL move_particles(Particle* p, float dt) { Particle& q = p[TID]; q.x += dt * q.u; q.y += dt * q.v; q.z += dt * q.w; }
KERNEL scatter(const int* index, int* out) { out[index[TID]] = 1; }
KERNEL column_sums(const float* a, float* sums, int n, int rows) {
  float sum = 0;
  for (int r = 0; r < rows; r++) sum += a[(blockIdx.y * rows + r) * n + TID];
  sums[blockIdx.y * n + TID] = sum;
}
KERNEL row_per_thread(const float* a, const float* x, float* y, int n) {
  float sum = 0;
  for (int i = 0; i < n; i++) sum = fmaf(a[TID * n + i], x[i], sum);
  y[TID] = sum;
}
KERNEL life_step(const unsigned char* in, unsigned char* out, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, around = 0;
  for (int j = -1; j <= 1; j++)
    for (int i = -1; i <= 1; i++) around += in[((y + j) & (n - 1)) * n + ((x + i) & (n - 1))];
  out[y * n + x] = around == 3 || around == 4 && in[y * n + x];
}
KERNEL chase_lists(const int* next, int* ends, int steps) {
  int at = TID;
  for (int i = 0; i < steps; i++) at = next[at];
  ends[TID] = at;
}
KERNEL waves(const float* in, float* out) {
  float x = in[TID], sum = 0;
  for (int k = 1; k <= 6; k++) sum += sinf(k * x) * expf(-x / k) + tanhf(x - k);
  out[TID] = sum;
}
KERNEL log_sum_f64(const double* in, double* out) { double x = in[TID]; out[TID] = log(1 + exp(x)) + cos(x) / sqrt(2 + x * x); }
KERNEL modular_power(const unsigned* in, unsigned* out, unsigned modulus) {
  unsigned long long base = in[TID], result = 1;
  for (unsigned e = in[TID] >> 20; e; e >>= 1, base = base * base % modulus)
    if (e & 1) result = result * base % modulus;
  out[TID] = result;
}
KERNEL edit_distance(const unsigned char* a, const unsigned char* b, int* out) {
  __shared__ int d[3][129];
  int j = threadIdx.x + 1, own = b[TID];
  for (int s = 2; s <= 256; s++) {
    int i = s - j, *now = d[s % 3], *last = d[(s + 2) % 3], *before = d[(s + 1) % 3];
    if (i >= 1 && i <= 128) {
      int up = i == 1 ? j : last[j], left = j == 1 ? i : last[j - 1], corner = i == 1 ? j - 1 : j == 1 ? i - 1 : before[j - 1];
      now[j] = min(min(up, left) + 1, corner + (a[blockIdx.x * 128 + i - 1] != own));
    }
    __syncthreads();
  }
  if (j == 128) out[blockIdx.x] = d[256 % 3][128];
}
KERNEL radix_sort_block(const unsigned* in, unsigned* out) {
  using Sort = cub::BlockRadixSort<unsigned, 128, 8>;
  __shared__ Sort::TempStorage room;
  unsigned keys[8];
  for (int i = 0; i < 8; i++) keys[i] = in[blockIdx.x * 1024 + i * 128 + threadIdx.x];
  Sort(room).SortBlockedToStriped(keys);
  for (int i = 0; i < 8; i++) out[blockIdx.x * 1024 + i * 128 + threadIdx.x] = keys[i];
}
KERNEL hgemm_wmma(const __half* a, const __half* bt, float* c, int n, int k) {
  using namespace nvcuda::wmma;
  int row = blockIdx.y * 32 + threadIdx.x / 64 * 16, column = blockIdx.x * 32 + threadIdx.x / 32 % 2 * 16;
  fragment<matrix_a, 16, 16, 16, __half, row_major> fa;
  fragment<matrix_b, 16, 16, 16, __half, col_major> fb;
  fragment<accumulator, 16, 16, 16, float> sum;
  fill_fragment(sum, 0);
  for (int i = 0; i < k; i += 16) {
    load_matrix_sync(fa, a + row * k + i, k);
    load_matrix_sync(fb, bt + column * k + i, k);
    mma_sync(sum, fa, fb, sum);
  }
  store_matrix_sync(c + row * n + column, sum, n, mem_row_major);
}

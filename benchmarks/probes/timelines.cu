// Kernels that log clock readings, to show when things happen and not only how long they take.
// Every kernel takes (data, log, n, mode). timelines.py lists the launches.
typedef unsigned u32;
#define INLINE __device__ __forceinline__
#define TIMES(n, ...) _Pragma("unroll") for (int i = 0; i < n; i++) { __VA_ARGS__; }
#define KERNEL(name) extern "C" __global__ void __launch_bounds__(1024) name(u32* data, u32* log, int n, int mode)
#define WARP ((blockIdx.x * blockDim.x + threadIdx.x) / 32)
#define SPECIAL(name) ({ u32 v; asm volatile("mov.u32 %0, %%" #name ";" : "=r"(v)); v; })

// Issue policy and block placement. Each warp logs its SM, its slot, and the clock at its start and after each of 12 stretches.
#define PROGRESS(name, ...)                                              \
  KERNEL(name) {                                                         \
    u32 t[13], x = threadIdx.x, y = x * 3, z = x * 5, w = x * 7;         \
    t[0] = clock();                                                      \
    TIMES(12, _Pragma("unroll 1") for (int r = 0; r < n; r++) { __VA_ARGS__ } t[i + 1] = clock()); \
    if (threadIdx.x % 32 == 0) {                                         \
      u32* row = log + 16 * WARP;                                        \
      row[0] = SPECIAL(smid), row[1] = SPECIAL(warpid), row[15] = x ^ y ^ z ^ w; \
      TIMES(13, row[2 + i] = t[i]);                                      \
    }                                                                    \
  }
#define SHIFT(x) asm volatile("shf.l.wrap.b32 %0, %0, %0, %0;" : "+r"(x))
#define FMA(x) asm volatile("fma.rn.f32 %0, %0, 0f3f000000, %0;" : "+r"(x))
PROGRESS(progress_alu, TIMES(16, SHIFT(x)))
PROGRESS(progress_fma, TIMES(16, FMA(x)))
PROGRESS(progress_ilp, TIMES(4, FMA(x); FMA(y); FMA(z); FMA(w)))
PROGRESS(progress_mufu, TIMES(4, asm volatile("ex2.approx.ftz.f32 %0, %0;" : "+r"(x))))
PROGRESS(progress_shared, TIMES(8, __shared__ u32 box[128]; y ^= *(volatile u32*)(box + threadIdx.x % 32 * 4)))

// Queue depths. Each warp issues 24 slow instructions, and reads the clock after each, and once more when all are done.
#define QUEUE(name, ...)                                                                     \
  KERNEL(name) {                                                                             \
    __shared__ u32 box[2048];                                                                \
    u32 t[26], v[24], lane = threadIdx.x % 32, *p = data + lane * n + (mode & 1 ? threadIdx.x / 32 << 15 : 0); \
    _Pragma("unroll 1") for (int pass = 0; pass < (mode & 2 ? 2 : 3); pass++, p += mode & 2 ? 1 << 20 : 0) { \
      __syncthreads();                                                                       \
      t[0] = clock();                                                                        \
      TIMES(24, v[i] = lane + i; __VA_ARGS__; t[i + 1] = clock());                           \
      TIMES(23, v[0] ^= v[i + 1]);                                                           \
      box[1024 + threadIdx.x] = v[0];                                                        \
      *(volatile u32*)box = v[0];                                                            \
      t[25] = clock();                                                                       \
    }                                                                                        \
    if (lane == 0) TIMES(26, log[32 * WARP + i] = t[i]);                                     \
  }
QUEUE(queue_lds, v[i] = ((volatile u32*)box)[lane * 32 + i])
QUEUE(queue_sts, ((volatile u32*)box)[lane * 32 + i] = lane)
QUEUE(queue_ldg, asm volatile("ld.global.ca.u32 %0, [%1];" : "=r"(v[i]) : "l"(p + 1024 * i) : "memory"))
QUEUE(queue_stg, asm volatile("st.global.u32 [%1], %0;" ::"r"(lane), "l"(p + 1024 * i) : "memory"))

// Cold instruction fetch: the clock after every 16 instructions of straight code, with a jump over n of every 8 such stretches.
KERNEL(cold_code) {
  __shared__ volatile u32 t[257];
  u32 x = threadIdx.x, y = x + 1;
#pragma unroll
  for (int group = 0; group < 32; group++) {
    TIMES(4, t[8 * group + i] = clock(); TIMES(6, FMA(x); FMA(y)); FMA(x); t[256] = x + y);
    if (n != group + 100 && mode) continue;
    TIMES(4, t[8 * group + 4 + i] = clock(); TIMES(6, FMA(x); FMA(y)); FMA(x); t[256] = x + y);
  }
  if (threadIdx.x == 0) for (int i = 0; i < 256; i++) log[256 * blockIdx.x + i] = t[i];
}

// Cold constants: the time of a load from each of 48 places n words apart, and then of the same again.
__constant__ u32 constants[16384];
KERNEL(cold_constants) {
  __shared__ volatile u32 t[97];
  u32 v = 0;
#pragma unroll 1
  for (int i = 0; i < 96; i++) {
    u32 start = clock();
    t[96] = v = constants[i % 48 * n + v + threadIdx.x / 1024];
    t[i] = clock() - start;
  }
  if (threadIdx.x == 0) for (int i = 0; i < 96; i++) log[256 * blockIdx.x + i] = t[i];
}

// DRAM under load. Each warp streams n elements a lane, and logs when it asked for each and how long that took.
// Mode 1 writes them back, and mode 2 copies them to the second half of data.
template <class T> INLINE void stream(T* data, u32* log, int n, int mode) {
  __shared__ u32 t[32][64];
  u32 step = gridDim.x * blockDim.x, *own = t[threadIdx.x / 32];
  T* p = data + blockIdx.x * blockDim.x + threadIdx.x;
#pragma unroll 1
  for (int i = 0; i < n; i++, p += step) {
    u32 start = clock();
    T v = __ldcg(p);
    *(volatile u32*)(own + i % 32 * 2) = start + *(u32*)&v;
    own[i % 32 * 2 + 1] = clock() - start;
    if (mode) p[mode == 2 ? (size_t)n * step : 0] = v;
  }
  __syncwarp();
  TIMES(2, log[64 * WARP + 32 * i + threadIdx.x % 32] = own[32 * i + threadIdx.x % 32]);
}
KERNEL(stream_4) { stream(data, log, n, mode); }
KERNEL(stream_16) { stream((uint4*)data, log, n, mode); }

// One warp's dependent loads, n words apart: when each started and how long it took.
KERNEL(walk) {
  __shared__ u32 t[2048];
  u32 v = 0;
#pragma unroll 1
  for (int i = 0; i < 1024; i++) {
    u32 start = clock();
    v = __ldcg(data + (size_t)i % mode * n + v);
    *(volatile u32*)(t + 2 * i) = start + v;
    t[2 * i + 1] = clock() - start;
  }
  for (int i = 0; i < 2048; i++) log[i] = t[i];
}

// Which SMs' reads are merged. Each reads 64 KiB a round past L1; those with the same SM number / mode read the same addresses.
// With a negative mode only SM 0 and SM -mode read. With 1000 + k, only the first k pairs of SM 0's GPC do, and share nothing.
KERNEL(shared_reads) {
  u32 sm = SPECIAL(smid), x = 0, start = 0;
  if (mode < 0 && sm != 0 && sm != -mode) return;
  if (mode > 1000 && (sm / 2 % 8 != 0 || sm / 16 >= mode - 1000)) return;
  if (mode > 1000) mode = 1;
  for (int pass = 0; pass < 2; pass++) {
    __syncthreads();
    start = clock();
#pragma unroll 1
    for (int r = 0; r < n; r++)
      TIMES(4, uint4 v = __ldcg((uint4*)data + ((mode < 0 ? 0 : sm / mode) * 4099 * 1024 + (4 * r + i) * 1024 + threadIdx.x & 0x7ffff)); x ^= v.x ^ v.y ^ v.z ^ v.w);
  }
  __syncthreads();
  log[sm] = clock() - start + x;
}

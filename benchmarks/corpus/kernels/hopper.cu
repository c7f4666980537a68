// Instruction semantics that need sm_90a: 8-bit floats, atomics on vectors, and warpgroup products of bytes.
#define KERNEL extern "C" __global__ void
typedef unsigned u32;
#define PUT(v) { *result = (v); result += blockDim.x; }
#define PTX(text) { u32 r; asm("{ .reg .b16 x, y, l, h; mov.b32 {x, y}, %1;" text "; }" : "=r"(r) : "r"(a), "r"(b), "r"(c), "r"(d)); PUT(r) }
#define FP8_FORMS(T, RELU)                                                                                                 \
  PTX("cvt.rn.satfinite" RELU "." T ".f32 l, %2, %3; cvt.rn.satfinite" RELU "." T ".f32 h, %3, %4; mov.b32 %0, {l, h}")    \
  PTX("cvt.rn.satfinite" RELU "." T ".f16x2 l, %1; cvt.rn.satfinite" RELU "." T ".f16x2 h, %2; mov.b32 %0, {l, h}")        \
  PTX("cvt.rn" RELU ".f16x2." T " %0, x") PTX("cvt.rn" RELU ".f16x2." T " %0, y")

KERNEL fp8_forms(const u32* in, u32* result) {
  u32 t = threadIdx.x, n = blockDim.x, a = in[t], d = in[t + 3 * n];
  // Floats about the formats' ranges, some of them ties; and the edges.
  const u32 edges[8] = {0, 0x7f800000, 0x7fc00000, 1, 0x43e00000, 0x43e80000, 0x47700000, 0x3a800000};
  u32 b = (in[t + n] & (t & 1 ? 0x8ff80000 : 0x8fffffff)) + 0x37000000, c = (in[t + 2 * n] & 0x87ffffff) + 0x3a000000;
  if (t % 4 == 0) d = (d & 0x80000000) | edges[d & 7];
  result += t;
  FP8_FORMS("e4m3x2", "") FP8_FORMS("e4m3x2", ".relu") FP8_FORMS("e5m2x2", "") FP8_FORMS("e5m2x2", ".relu")
}

// Each thread updates 16 bytes of its own, whose values are finite.
#define ON_VECTOR(text) { \
  uint4 v = in[threadIdx.x], *p = result; v = {v.x & finite, v.y & finite, v.z & finite, v.w & finite}; *p = {v.w, v.z, v.y, v.x}; \
  asm volatile(text ";" : "+r"(v.x), "+r"(v.y), "+r"(v.z), "+r"(v.w) : "l"(p) : "memory"); result += blockDim.x; PUT(v) }
#define TWO "{%0, %1}"
#define FOUR "{%0, %1, %2, %3}"
KERNEL vector_atomics(const uint4* in, uint4* result) {
  const u32 finite = 0xbbffbbff;
  result += threadIdx.x;
  ON_VECTOR("red.global.add.v4.f32 [%4], " FOUR) ON_VECTOR("atom.global.add.v4.f32 " FOUR ", [%4], " FOUR) ON_VECTOR("atom.global.add.v2.f32 " TWO ", [%4], " TWO)
  ON_VECTOR("red.global.add.noftz.v4.f16x2 [%4], " FOUR) ON_VECTOR("atom.global.max.noftz.v2.f16x2 " TWO ", [%4], " TWO)
  ON_VECTOR("atom.global.add.noftz.v4.bf16x2 " FOUR ", [%4], " FOUR) ON_VECTOR("red.global.min.noftz.v2.bf16x2 [%4], " TWO)
}

// Products of 64 x 8 x 32. The floats are masked to a few small values, so that their sums are exact.
#define PRODUCT(mask, start, text) {                                                                                  \
  __syncthreads();                                                                                                    \
  for (int i = threadIdx.x; i < 1024; i += 128) tile[i] = mask(in[i]);                                                \
  asm volatile("fence.proxy.async;" ::: "memory");                                                                    \
  __syncthreads();                                                                                                    \
  u32 s[4] = {start, start, start, start}, *a = tile + 4 * threadIdx.x;                                               \
  asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned.m64n8k32." text                                \
               "; wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"                                  \
               : "+r"(s[0]), "+r"(s[1]), "+r"(s[2]), "+r"(s[3])                                                       \
               : "l"(first), "l"(first + 128), "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]) : "memory");                \
  PUT(s[0]) PUT(s[1]) PUT(s[2]) PUT(s[3]) }
#define ANY(v) (v)
#define SMALL(v) ((v) & 0x84848484 | 0x38383838)
#define IN_REGISTERS "{%6, %7, %8, %9}"
KERNEL byte_products(const u32* in, u32* result) {
  __shared__ __align__(1024) u32 tile[1024];
  unsigned long long first = __cvta_generic_to_shared(tile) >> 4 | 8ull << 16 | 16ull << 32;
  result += threadIdx.x;
  PRODUCT(ANY, 7, "s32.s8.s8 " FOUR ", %4, %5, 1") PRODUCT(ANY, 7, "s32.u8.s8 " FOUR ", %4, %5, 0")
  PRODUCT(ANY, 7, "s32.s8.u8 " FOUR ", " IN_REGISTERS ", %5, 1") PRODUCT(ANY, 0x7fff8000, "satfinite.s32.s8.s8 " FOUR ", %4, %5, 1")
  PRODUCT(SMALL, 0x3f800000, "f32.e4m3.e4m3 " FOUR ", %4, %5, 1, 1, 1") PRODUCT(SMALL, 0x3f800000, "f32.e5m2.e4m3 " FOUR ", %4, %5, 1, -1, 1")
  PRODUCT(SMALL, 0x3f800000, "f32.e4m3.e5m2 " FOUR ", " IN_REGISTERS ", %5, 1, 1, 1") PRODUCT(SMALL, 0x3c003c00, "f16.e4m3.e4m3 " TWO ", %4, %5, 1, 1, 1")
}

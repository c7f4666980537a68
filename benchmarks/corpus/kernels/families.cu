// More instruction semantics, in the manner of isa.cu: the modifiers and forms whose meaning was in doubt.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#define KERNEL extern "C" __global__ void
typedef unsigned u32;
typedef unsigned short u16;
typedef unsigned long long u64;

// Every other thread gets edge values: as floats, or as pairs of halves.
__device__ __forceinline__ u32 edgy(u32 v) {
  const u32 edges[16] = {0, 0x7fffffff, 0x7f800000, 1, 0x3f800000, 0x007fffff, 32, 0x4f000000,
                         0x7c008000, 0x3c000001, 0x7e0003ff, 0x477ff000, 0x33000001, 0x3fc00000, 0x00800080, 0x7bfffbff};
  return threadIdx.x & 1 ? v : (v & 0x80000000u) ^ edges[v & 15];
}
#define OPERANDS u32 t = threadIdx.x, n = blockDim.x, r, a = edgy(in[t]), b = edgy(in[t + n]), c = edgy(in[t + 2 * n]); result += t
#define PUT(v) { *result = (v); result += n; }
// PTX with a, b and c as %1 to %3; and with their low halves as x, y and z, a and b as the double d, and a 16-bit result h.
#define PTX(text) { asm(text ";" : "=r"(r) : "r"(a), "r"(b), "r"(c)); PUT(r) }
#define NARROW(text) PTX("{ .reg .b16 x, y, z, h, u; .reg .b64 d; mov.b32 {x, u}, %1; mov.b32 {u, y}, %2; mov.b32 {z, u}, %3; mov.b64 d, {%2, %1};" text "; mov.b32 %0, {h, 0}; } mov.b32 %0, %0")
#define FROM(text) PTX("{ .reg .b16 x, u; .reg .b64 d; mov.b32 {u, x}, %1; mov.b64 d, {%2, %1};" text "; } mov.b32 %0, %0")
#define WIDE(text) FROM(text "; mov.b64 {%0, _}, d") FROM(text "; mov.b64 {_, %0}, d")

KERNEL bit_forms(const u32* in, u32* result) {
  OPERANDS;
  PTX("prmt.b32 %0, %1, %2, %3") PTX("prmt.b32.f4e %0, %1, %2, %3") PTX("prmt.b32.b4e %0, %1, %2, %3") PTX("prmt.b32.rc8 %0, %1, %2, %3")
  PTX("prmt.b32.ecl %0, %1, %2, %3") PTX("prmt.b32.ecr %0, %1, %2, %3") PTX("prmt.b32.rc16 %0, %1, %2, %3")
  PTX("bfind.s32 %0, %1") PTX("bfind.shiftamt.u32 %0, %1") PTX("bfind.shiftamt.s32 %0, %1") PTX("shl.b32 %0, %1, %2") PTX("shr.s32 %0, %1, %2")
  PTX("mul24.hi.s32 %0, %1, %2") PTX("mad.hi.s32 %0, %1, %2, %3") PTX("add.sat.s32 %0, %1, %2") PTX("dp2a.lo.s32.u32 %0, %1, %2, %3") PTX("dp2a.hi.u32.s32 %0, %1, %2, %3")
  PUT(__vsadu4(a, b)) PUT(__vsads2(a, b)) PUT(__vabsdiffs4(a, b)) PUT(__vaddss2(a, b)) PUT(__vsub2(a, b)) PUT(__vminu2(a, b)) PUT(__vmaxs4(a, b)) PUT(__usad(a, b, c))
  PUT(__vimax3_s32(a, b, c)) PUT(__vimin3_u16x2(a, b, c)) PUT(__viaddmax_s16x2_relu(a, b, c)) PUT(__viaddmin_u32(a, b, c)) PUT(__vimin_s32_relu(a, b))
  b &= 63, c &= 63;
  PTX("bmsk.clamp.b32 %0, %2, %3") PTX("bmsk.wrap.b32 %0, %2, %3") PTX("szext.clamp.s32 %0, %1, %2") PTX("szext.wrap.u32 %0, %1, %2")
  PTX("bfe.s32 %0, %1, %2, %3") PTX("bfi.b32 %0, %1, 0x5a5a5a5a, %2, %3") PTX("shf.l.clamp.b32 %0, %1, %3, %2")
}
KERNEL float_forms(const u32* in, u32* result) {
  OPERANDS;
  PTX("add.ftz.f32 %0, %1, %2") PTX("mul.ftz.f32 %0, %1, %2") PTX("fma.rz.ftz.f32 %0, %1, %2, %3") PTX("fma.rn.sat.f32 %0, %1, %2, %3") PTX("mul.rm.f32 %0, %1, %2")
  PTX("min.NaN.f32 %0, %1, %2") PTX("max.ftz.f32 %0, %1, %2") PTX("set.ltu.f32.f32 %0, %1, %2") PTX("set.ge.ftz.u32.f32 %0, %1, %2")
  PTX("cvt.rpi.ftz.f32.f32 %0, %1") PTX("cvt.rmi.ftz.s32.f32 %0, %1") PTX("cvt.rp.f32.s32 %0, %1") PTX("cvt.rz.relu.f16x2.f32 %0, %1, %2") PTX("cvt.rz.bf16x2.f32 %0, %1, %2")
  NARROW("cvt.rm.f16.f32 h, %1") NARROW("cvt.rz.f16.f32 h, %1") NARROW("cvt.rn.bf16.f32 h, %1") NARROW("cvt.rn.f16.s32 h, %1") NARROW("cvt.rp.bf16.u32 h, %1")
  NARROW("cvt.rni.s16.f32 h, %1") NARROW("cvt.rzi.u16.f16 h, x") NARROW("cvt.rmi.f16.f16 h, x") NARROW("cvt.rn.f16.f64 h, d")
  FROM("cvt.rni.s32.f16 %0, x") FROM("cvt.rz.f32.f64 %0, d") FROM("cvt.rp.f32.f64 %0, d") FROM("cvt.rmi.u32.f64 %0, d") FROM("cvt.rm.f32.u64 %0, d")
  WIDE("cvt.rzi.u64.f32 d, %1") WIDE("cvt.rni.s64.f64 d, d") WIDE("cvt.rp.f64.s64 d, d") WIDE("cvt.f64.f32 d, %1") WIDE("cvt.rpi.f64.f64 d, d") WIDE("fma.rz.f64 d, d, d, d")
}
KERNEL half_forms(const u32* in, u32* result) {
  OPERANDS;
  PTX("add.sat.f16x2 %0, %1, %2") PTX("sub.ftz.f16x2 %0, %1, %2") PTX("fma.rn.ftz.f16x2 %0, %1, %2, %3") PTX("min.NaN.f16x2 %0, %1, %2") PTX("abs.f16x2 %0, %1")
  PTX("set.neu.u32.f16x2 %0, %1, %2") PTX("add.bf16x2 %0, %1, %2") PTX("mul.bf16x2 %0, %1, %2") PTX("fma.rn.relu.bf16x2 %0, %1, %2, %3") PTX("min.bf16x2 %0, %1, %2")
  PTX("set.le.bf16x2.bf16x2 %0, %1, %2") NARROW("fma.rn.f16 h, x, y, z") NARROW("mul.bf16 h, x, y")
  PTX("{ .reg .pred p, q; setp.gt.f16x2 p|q, %1, %2; selp.b32 %0, 1, 0, p; @q add.u32 %0, %0, 2; } mov.b32 %0, %0")
}

// The factors are small whole numbers, so that every sum is exact.
__device__ __forceinline__ u32 halves(u32 v) { __half2 h = __floats2half2_rn(v % 7 - 3.f, v / 8 % 5 - 2.f); return *(u32*)&h; }
__device__ __forceinline__ u32 bfloats(u32 v) { __nv_bfloat162 h = __floats2bfloat162_rn(v % 7 - 3.f, v / 8 % 5 - 2.f); return *(u32*)&h; }
__device__ __forceinline__ u32 floats(u32 v) { return __float_as_uint(v % 7 - 3.f); }
__device__ __forceinline__ u32 same(u32 v) { return v; }
#define MMA(shape, make, start, operands) { u32 d[4] = {start(v[6]), start(v[7]), start(v[8]), start(v[9])}; \
  asm volatile("mma.sync.aligned." shape " " operands ";" : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]) \
               : "r"(make(v[0])), "r"(make(v[1])), "r"(make(v[2])), "r"(make(v[3])), "r"(make(v[4])), "r"(make(v[5]))); \
  for (u32 word : d) PUT(word) }
#define D4 "{%0,%1,%2,%3}"
#define A4B2 D4 ",{%4,%5,%6,%7},{%8,%9}," D4
#define A2B1 D4 ",{%4,%5},{%8}," D4
KERNEL matrix_forms(const u32* in, u32* result) {
  __shared__ __align__(16) u32 box[128];
  u32 t = threadIdx.x, n = 32, v[10], x[4];
  for (int i = 0; i < 10; i++) v[i] = in[32 * i + t];
  result += t;
  MMA("m16n8k8.row.col.f32.f16.f16.f32", halves, floats, A2B1) MMA("m16n8k16.row.col.f32.bf16.bf16.f32", bfloats, floats, A4B2)
  MMA("m16n8k16.row.col.f16.f16.f16.f16", halves, halves, "{%0,%1},{%4,%5,%6,%7},{%8,%9},{%0,%1}")
  MMA("m16n8k8.row.col.f32.tf32.tf32.f32", floats, floats, A4B2) MMA("m16n8k4.row.col.f32.tf32.tf32.f32", floats, floats, A2B1)
  MMA("m16n8k32.row.col.s32.s8.u8.s32", same, same, A4B2) MMA("m16n8k16.row.col.satfinite.s32.u8.s8.s32", same, same, A2B1)
  MMA("m8n8k16.row.col.s32.s8.s8.s32", same, same, "{%0,%1},{%4},{%8},{%0,%1}")
  double sum[2] = {v[2] / 3., v[3] / 7.};
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1},{%2},{%3},{%0,%1};" : "+d"(sum[0]), "+d"(sum[1]) : "d"(v[0] / 9e4), "d"(v[1] / 11e4));
  for (double s : sum) { PUT(__double2loint(s)) PUT(__double2hiint(s)) }
  asm volatile("movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;" : "=r"(x[0]) : "r"(v[0])); PUT(x[0])
  u32 row = __cvta_generic_to_shared(box + 4 * (t * 5 % 32));
  asm volatile("cp.async.ca.shared.global [%0], [%1], 16, %2; cp.async.wait_all;" ::"r"(row), "l"(in + 4 * t), "r"(t % 17) : "memory");
  __syncwarp();
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 " D4 ", [%4];" : "=r"(x[0]), "=r"(x[1]), "=r"(x[2]), "=r"(x[3]) : "r"(row) : "memory");
  for (u32 word : x) PUT(word)
#if __CUDA_ARCH__ >= 900
  asm volatile("stmatrix.sync.aligned.m8n8.x2.trans.shared.b16 [%0], {%1,%2};" ::"r"(row), "r"(v[0]), "r"(v[1]) : "memory");
  __syncwarp();
  for (int i = 0; i < 4; i++) PUT(box[32 * i + t])
#endif
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
// Each swizzle, with the operands as they are and transposed.
#define WGMMA(shape, tail) { u32 d[8]; for (int i = 0; i < 8; i++) d[i] = floats(in[t + i]); \
  asm volatile("wgmma.fence.sync.aligned; wgmma.mma_async.sync.aligned." shape " {%0,%1,%2,%3,%4,%5,%6,%7}, %8, %9, 1, " tail ";" \
               "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" \
               : "+r"(d[0]), "+r"(d[1]), "+r"(d[2]), "+r"(d[3]), "+r"(d[4]), "+r"(d[5]), "+r"(d[6]), "+r"(d[7]) : "l"(ofA), "l"(ofA + 0x202) : "memory"); \
  u32 mixed = 0; for (u32 word : d) mixed = mixed * 31 + (int)__uint_as_float(word); PUT(mixed) }
KERNEL warpgroup_forms(const u32* in, u32* result) {
  __shared__ __align__(1024) u32 box[8192];
  u32 t = threadIdx.x, n = 128;
  result += t;
  for (int type = 0; type < 3; type++) {
    __syncthreads();
    for (int i = t; i < 8192; i += 128) box[i] = type == 0 ? halves(in[i]) : type == 1 ? bfloats(in[i]) : floats(in[i]);
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
#pragma unroll 1
    for (u64 swizzle = 0; swizzle < 4; swizzle++) {
      u64 ofA = swizzle << 62 | 64ull << 32 | 128 << 16 | __cvta_generic_to_shared(box) >> 4;
      if (type == 0) { WGMMA("m64n16k16.f32.f16.f16", "1, 1, 0, 0") WGMMA("m64n16k16.f32.f16.f16", "-1, 1, 1, 0") }
      if (type == 1) WGMMA("m64n16k16.f32.bf16.bf16", "1, -1, 0, 1")
      if (type == 2) WGMMA("m64n16k8.f32.tf32.tf32", "1, 1")
    }
  }
}
#endif

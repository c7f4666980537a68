// Instruction mixes on one SM. solo_A is one dependent chain of A, so a single warp shows its latency.
// mix_A_B alternates four chains of each, so many warps show their rates and what the two have to share.
// Every kernel takes (zeros, cycles, rounds), and writes each warp's time for the second of two passes.
#include <cuda_fp16.h>
typedef unsigned u32;
typedef unsigned long long u64;
#define INLINE __device__ __forceinline__
#define TIMES(n, ...) _Pragma("unroll") for (int i = 0; i < n; i++) { __VA_ARGS__; }
#define TIMED(...)                                                       \
  u32 start = 0, stop = 0;                                               \
  _Pragma("unroll 1") for (int pass = 0; pass < 2; pass++) {             \
    __syncthreads();                                                     \
    start = clock();                                                     \
    _Pragma("unroll 1") for (int r = 0; r < rounds; r++) { __VA_ARGS__ } \
    stop = clock();                                                      \
  }                                                                      \
  if (threadIdx.x % 32 == 0) cycles[threadIdx.x / 32] = stop - start
#define KERNEL(name, threads) extern "C" __global__ void __launch_bounds__(threads) name(u32* zeros, u32* cycles, int rounds)

__shared__ __align__(1024) u32 box[8192];
__constant__ u32 table[64];
INLINE u32 shared_at(int word) { return __cvta_generic_to_shared(box + word); }
INLINE u32 lane() { return threadIdx.x % 32; }

// Each step takes the two before it, which keeps the compiler from folding the chain.
#define ARITHMETIC(name, T, R, text)                                                              \
  struct name {                                                                                   \
    T p, q, y;                                                                                    \
    INLINE void start(u32* zeros, int i) { T* in = (T*)zeros + lane() + 64 * i; p = in[0], q = in[32], y = ((T*)zeros)[lane() + 256]; } \
    INLINE void step() { T n; asm volatile(text : "=" R(n) : R(p), R(q), R(y)); q = p, p = n; }   \
    INLINE u32 result() { return (u32)p ^ (u32)((u64)p >> 32) ^ (u32)q; }                         \
  };
#define WORD(name, text) ARITHMETIC(name, u32, "r", text)
#define PAIR(name, text) ARITHMETIC(name, u64, "l", text)
WORD(ffma, "fma.rn.f32 %0, %1, %2, %3;")
WORD(fadd, "add.f32 %0, %1, 0f3f000000;")
WORD(fmnmx, "{ .reg .f32 n; neg.f32 n, %1; max.f32 %0, n, %2; }")
WORD(fsel, "{ .reg .pred p; setp.lt.f32 p, %1, %3; selp.b32 %0, %2, %3, p; }")
WORD(imad, "mad.lo.u32 %0, %1, %2, %3;")
WORD(imad_hi, "mad.hi.u32 %0, %1, %2, %3;")
WORD(idp, "dp4a.u32.u32 %0, %1, %2, %3;")
WORD(lop3, "lop3.b32 %0, %1, %2, %3, 0x6a;")
WORD(shf, "shf.l.wrap.b32 %0, %1, %1, 7;")
WORD(prmt, "prmt.b32 %0, %1, %2, 0x6341;")
WORD(viadd, "{ .reg .b32 t; add.u32 t, %1, 77; shf.l.wrap.b32 %0, t, t, 7; }")
WORD(vimnmx, "{ .reg .b32 t; min.s32 t, %1, %3; max.u32 %0, t, %2; }")
WORD(i2fp, "cvt.rn.f32.s32 %0, %1;")
WORD(f2i, "cvt.rzi.s32.f32 %0, %1;")
WORD(f2fp, "cvt.rn.f16x2.f32 %0, %1, %2;")
WORD(h2f, "{ .reg .f16 l, h; mov.b32 {l, h}, %1; cvt.f32.f16 %0, h; }")
WORD(hfma2, "fma.rn.f16x2 %0, %1, %2, %3;")
WORD(hmnmx2, "{ .reg .b32 n; neg.f16x2 n, %1; max.f16x2 %0, n, %2; }")
WORD(mufu, "ex2.approx.ftz.f32 %0, %1;")
WORD(flo, "bfind.u32 %0, %1;")
WORD(f2f64, "{ .reg .f64 d; cvt.f64.f32 d, %1; add.f64 d, d, 0d3fe0000000000001; cvt.rn.f32.f64 %0, d; }")
WORD(shfl, "shfl.sync.bfly.b32 %0, %1, 1, 31, -1;")
WORD(redux, "redux.sync.add.u32 %0, %1, -1;")
WORD(ldc, "{ .reg .b64 a; mov.u64 a, table; .reg .b64 o; cvt.u64.u32 o, %1; add.u64 a, a, o; ld.const.u32 %0, [a]; }")
WORD(ballot, "{ .reg .pred p; setp.ne.u32 p, %1, %3; vote.sync.ballot.b32 %0, p, -1; }")
WORD(any, "{ .reg .pred p; setp.ne.u32 p, %1, %3; vote.sync.any.pred p, p, -1; selp.b32 %0, %2, %3, p; }")
WORD(match_all, "match.all.sync.b32 %0, %1, -1;")
WORD(match64, "{ .reg .b64 v; mov.b64 v, {%1, %3}; match.any.sync.b64 %0, v, -1; }")
WORD(shfl_lane, "shfl.sync.idx.b32 %0, %2, %1, 31, -1;")
WORD(movm, "movmatrix.sync.aligned.m8n8.trans.b16 %0, %1;")
WORD(brev, "{ .reg .b32 t; xor.b32 t, %1, %2; brev.b32 %0, t; }")
WORD(frnd, "{ .reg .f32 t; add.f32 t, %1, %3; cvt.rmi.f32.f32 %0, t; }")
WORD(f2h, "{ .reg .b16 h; cvt.rz.f16.f32 h, %1; mov.b32 %0, {h, h}; }")
WORD(i2f, "cvt.rp.f32.u32 %0, %1;")
WORD(byte2f, "cvt.rn.f32.s8 %0, %1;")
WORD(ex2_halves, "ex2.approx.f16x2 %0, %1;")
WORD(divide, "{ .reg .f32 t; add.f32 t, %1, 0f3f800000; div.rn.f32 %0, 0f40000000, t; }")
WORD(hset2, "set.lt.f16x2.f16x2 %0, %1, %2;")
WORD(bfma2, "fma.rn.bf16x2 %0, %1, %2, %3;")
WORD(sad, "sad.u32 %0, %1, %2, %3;")
WORD(sad4, "vabsdiff4.u32.u32.u32.add %0, %1, %2, %3;")
WORD(iabs, "{ .reg .b32 t; mad.lo.s32 t, %1, %2, %3; abs.s32 %0, t; }")
WORD(add_min, "{ .reg .b32 t; add.s32 t, %1, %3; min.s32 %0, t, %2; }")
WORD(s2r, "{ .reg .b32 t; mov.u32 t, %%warpid; lop3.b32 %0, t, %1, %2, 0x6a; }")
WORD(cs2r, "{ .reg .b32 t; mov.u32 t, %%clock; lop3.b32 %0, t, %1, %2, 0x6a; }")
WORD(bar, "{ bar.sync 0; lop3.b32 %0, %1, %2, %3, 0x6a; }")
WORD(bar_count, "{ .reg .pred p; setp.ne.u32 p, %1, %3; bar.red.popc.u32 %0, 0, p; }")
WORD(fence_block, "{ membar.cta; lop3.b32 %0, %1, %2, %3, 0x6a; }")
WORD(fence_gpu, "{ membar.gl; lop3.b32 %0, %1, %2, %3, 0x6a; }")
PAIR(i2d, "{ .reg .b32 l, h; mov.b64 {l, h}, %1; cvt.rn.f64.s32 %0, h; }")
PAIR(l2f, "{ .reg .f32 f; cvt.rn.f32.s64 f, %1; mov.b64 %0, {f, f}; }")
PAIR(drcp, "rcp.approx.ftz.f64 %0, %1;")
PAIR(wide, "{ .reg .b32 l, h; mov.b64 {l, h}, %1; mad.wide.s32 %0, h, 12, %2; }")
PAIR(wide_only, "{ .reg .b32 l, h; mov.b64 {l, h}, %1; mul.wide.u32 %0, h, l; }")
PAIR(add64, "add.u64 %0, %1, %2;")
PAIR(dfma, "fma.rn.f64 %0, %1, %2, %3;")
PAIR(dadd, "add.f64 %0, %1, 0d3fe0000000000000;")
PAIR(dsetp, "{ .reg .pred p; setp.lt.f64 p, %1, %3; selp.b64 %0, %2, %3, p; }")
PAIR(d2l, "cvt.rzi.s64.f64 %0, %1;")

// The first word of each element holds the low half of its own address, so a load gives the next address as it is.
#define ACCESS(name, space, offset, text)                                                            \
  struct name {                                                                                      \
    u32 at, high, v[3], to;                                                                          \
    INLINE void start(u32* zeros, int i) {                                                           \
      u32 l = lane(), word = 1024 + (offset), *p = space + word; \
      at = space == box ? shared_at(word) : (u32)(u64)p, high = (u64)p >> 32, to = shared_at(4096 + (offset) % 2048); \
      *(uint4*)(box + 4096 + 4 * l) = {};                                                            \
      *p = at, v[0] = zeros[l], v[1] = zeros[l + 32], v[2] = zeros[l + 64];                          \
    }                                                                                                \
    INLINE void step() { asm volatile("{ .reg .b64 g; mov.b64 g, {%0, %4}; " text " }" : "+r"(at), "+r"(v[0]), "+r"(v[1]), "+r"(v[2]) : "r"(high), "r"(to) : "memory"); } \
    INLINE u32 result() { return at >> 31 >> high & v[0] & v[1] & v[2]; }                            \
  };
ACCESS(lds, box, l, "ld.volatile.shared.u32 %0, [%0];")
ACCESS(lds64, box, 2 * l, "ld.volatile.shared.v2.u32 {%0, %1}, [%0];")
ACCESS(lds128, box, 4 * l, "ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%0];")
ACCESS(lds128_rows, box, l / 16 * 16, "ld.volatile.shared.v4.u32 {%0, %1, %2, %3}, [%0];")
ACCESS(lds_conflict, box, 4 * l, "ld.volatile.shared.u32 %0, [%0];")
ACCESS(sts, box, l, "st.volatile.shared.u32 [%0], %0;")
ACCESS(sts64, box, 2 * l, "st.volatile.shared.v2.u32 [%5], {%1, %2};")
ACCESS(sts128, box, 4 * l, "st.volatile.shared.v4.u32 [%5], {%0, %1, %2, %3};")
ACCESS(atoms, box, l, "atom.shared.or.b32 %0, [%0], %1;")
ACCESS(atoms_same, box, 0, "atom.shared.or.b32 %0, [%0], %1;")
ACCESS(atoms_pairs, box, l / 2, "atom.shared.add.u32 %0, [%0], %1;")
ACCESS(atoms_conflict, box, 4 * l, "atom.shared.or.b32 %0, [%0], %1;")
ACCESS(atoms_cas, box, l, "atom.shared.cas.b32 %0, [%0], %1, %2;")
ACCESS(atoms_cas_same, box, 0, "atom.shared.cas.b32 %0, [%0], %1, %2;")
ACCESS(atoms_cas64, box, 2 * l, ".reg .b64 t, u; mov.b64 t, {%1, %2}; mov.b64 u, {%2, %3}; atom.shared.cas.b64 t, [%0], t, u; mov.b64 {%0, _}, t;")
ACCESS(atoms_float, box, l, "red.shared.add.f32 [%5], %1;")
ACCESS(atoms_count, box, l / 4, "red.shared.add.u32 [%5], 1;")
ACCESS(lds8, box, l / 4, "ld.volatile.shared.u8 %1, [%5]; add.u32 %2, %2, %1;")
ACCESS(sts8, box, l, "st.volatile.shared.u8 [%5], %1;")
ACCESS(stsm, box, 4 * l, "stmatrix.sync.aligned.m8n8.x4.shared.b16 [%5], {%0, %1, %2, %3};")
ACCESS(ld_shared, box, l, "ld.volatile.u32 %0, [g];")
ACCESS(st_shared, box, l, "st.volatile.u32 [g], %0;")
ACCESS(ld_global, zeros, l, "ld.ca.u32 %0, [g];")
ACCESS(ldg64, zeros, 2 * l, "ld.global.ca.v2.u32 {%0, %1}, [g]; or.b32 %0, %0, %1;")
ACCESS(ldg128, zeros, 4 * l, "ld.global.ca.v4.u32 {%0, %1, %2, %3}, [g]; lop3.b32 %0, %0, %2, %3, 0xfe;")
ACCESS(ldg128_same, zeros, 0, "ld.global.ca.v4.u32 {%0, %1, %2, %3}, [g]; lop3.b32 %0, %0, %2, %3, 0xfe;")
ACCESS(ldg128_spread, zeros, 8 * l, "ld.global.ca.v4.u32 {%0, %1, %2, %3}, [g]; lop3.b32 %0, %0, %2, %3, 0xfe;")
ACCESS(stg8, zeros, l, "st.volatile.global.u8 [g], %1;")
ACCESS(stg128, zeros, 4 * l, "st.volatile.global.v4.u32 [g], {%0, %1, %2, %3};")
ACCESS(stg_lines, zeros, l * 33, "st.volatile.global.u32 [g], %1;")
ACCESS(ldsm, box, 4 * l, ".reg .b32 t, u; lop3.b32 t, %1, %0, %5, 0xea; ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%1, %2, %3, u}, [t];")
ACCESS(ldg, zeros, l, "ld.global.ca.u32 %0, [g];")
ACCESS(ldg_same, zeros, 0, "ld.global.ca.u32 %0, [g];")
ACCESS(ldg_askew, zeros, l + 1, "ld.global.ca.u32 %0, [g];")
ACCESS(ldg_rows, zeros, l / 16 * 512, "ld.global.ca.u32 %0, [g];")
ACCESS(ldg_tile, zeros, l / 16 * 512 + l % 16, "ld.global.ca.u32 %0, [g];")
ACCESS(ldg_lines, zeros, l * 33, "ld.global.ca.u32 %0, [g];")
ACCESS(ldg_column, zeros, l * 32, "ld.global.ca.u32 %0, [g];")
ACCESS(ldg_l2, zeros, l, "ld.global.cg.u32 %0, [g];")
ACCESS(stg, zeros, l, "st.volatile.global.u32 [g], %1;")
ACCESS(copy4, zeros, l, "cp.async.ca.shared.global [%5], [g], 4;")
ACCESS(copy16, zeros, 4 * l, "cp.async.ca.shared.global [%5], [g], 16;")
ACCESS(copy16_l2, zeros, 4 * l, "cp.async.cg.shared.global [%5], [g], 16;")

// A load with the multiplication that compiled code has before it.
struct indexed {
  int* base, at;
  INLINE void start(u32* zeros, int i) { base = (int*)zeros, at = 2048 + lane() + 32 * i, base[at] = at; }
  INLINE void step() { at = __ldca(base + at); }
  INLINE u32 result() { return at; }
};

// A chain through an array in local memory, at one depth for all lanes or at several.
template <int DEPTHS> struct in_local {
  u32 at, own[32];
  INLINE void start(u32* zeros, int) { at = zeros[lane()] + lane() % DEPTHS; TIMES(32, own[i] = i + zeros[i]) }
  INLINE void step() { at = own[at]; }
  INLINE u32 result() { return at; }
};
struct ldl : in_local<1> {};
struct ldl_2 : in_local<2> {};
struct ldl_4 : in_local<4> {};
struct ldl_8 : in_local<8> {};
struct ldl_16 : in_local<16> {};
struct ldl_32 : in_local<32> {};

#define PRODUCT(name, text)                                                                              \
  struct name {                                                                                          \
    u32 c[4], a[4], b[2];                                                                                \
    INLINE void start(u32* zeros, int n) { TIMES(4, c[i] = zeros[lane() + 32 * (4 * n + i)], a[i] = zeros[lane() + 512 + i], b[i / 2] = zeros[lane() + 600 + i]) } \
    INLINE void step() {                                                                                 \
      asm volatile("mma.sync.aligned." text : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3]) : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[0]), "r"(b[1])); \
    }                                                                                                    \
    INLINE u32 result() { return c[0] ^ c[1] ^ c[2] ^ c[3]; }                                            \
  };
PRODUCT(hmma, "m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};")
PRODUCT(hmma_k8, "m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%5}, {%8}, {%0,%1,%2,%3};")
PRODUCT(hmma_f16, "m16n8k16.row.col.f16.f16.f16.f16 {%0,%1}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1};")
PRODUCT(hmma_tf32, "m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};")
PRODUCT(imma, "m16n8k32.row.col.s32.s8.s8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};")

#define SOLO(A)                                \
  KERNEL(solo_##A, 512) {                      \
    struct A a;                                       \
    a.start(zeros, 0);                         \
    TIMED(TIMES(32, a.step()));                \
    cycles[32 + threadIdx.x] = a.result();     \
  }
// N steps of A for each one of B.
#define MIX_OF(name, N, A, B)                                                       \
  KERNEL(name, 512) {                                                               \
    struct A a[4];                                                                         \
    struct B b[4];                                                                         \
    TIMES(4, a[i].start(zeros, i), b[i].start(zeros + 8192, i));                    \
    TIMED(TIMES(24 * N, a[i % 4].step(); if (i % N == 0) b[i / N % 4].step()));     \
    TIMES(4, cycles[32 + threadIdx.x] ^= a[i].result() + b[i].result());            \
  }
#define MIX(A, B) MIX_OF(mix_##A##_##B, 1, A, B)
#define MIX4(A, B) MIX_OF(mix4_##A##_##B, 4, A, B)
#define ALONE(A) SOLO(A) MIX(A, A)
#define BESIDE(A) ALONE(A) MIX(ffma, A) MIX(lop3, A) MIX4(fadd, A)

ALONE(ffma) ALONE(lop3) ALONE(fadd) ALONE(shf) MIX(ffma, lop3) MIX(fadd, shf) MIX4(fadd, shf) MIX4(ffma, lop3)
BESIDE(imad) BESIDE(wide) BESIDE(wide_only) BESIDE(imad_hi) BESIDE(hfma2) BESIDE(dfma) BESIDE(mufu) BESIDE(hmma)
BESIDE(indexed) BESIDE(lds) BESIDE(lds128) BESIDE(sts) BESIDE(ldg) BESIDE(shfl) BESIDE(h2f) BESIDE(f2fp) BESIDE(i2fp)
ALONE(fmnmx) ALONE(fsel) ALONE(idp) ALONE(prmt) ALONE(viadd) ALONE(vimnmx) ALONE(f2i) ALONE(hmnmx2) ALONE(flo) ALONE(f2f64)
ALONE(redux) ALONE(ldc) ALONE(add64) ALONE(dadd) ALONE(dsetp) ALONE(d2l)
ALONE(lds64) ALONE(lds128_rows) ALONE(lds_conflict) ALONE(sts64) ALONE(sts128) ALONE(atoms) ALONE(ldsm)
ALONE(ldg_same) ALONE(ldg_askew) ALONE(ldg_rows) ALONE(ldg_tile) ALONE(ldg_lines) ALONE(ldg_column) ALONE(ldg_l2) ALONE(stg)
ALONE(copy4) ALONE(copy16) ALONE(copy16_l2)
ALONE(hmma_k8) ALONE(hmma_f16) ALONE(hmma_tf32) ALONE(imma)
ALONE(ballot) ALONE(any) ALONE(match_all) ALONE(match64) ALONE(shfl_lane) ALONE(movm) ALONE(brev) ALONE(frnd) ALONE(f2h) ALONE(i2f) ALONE(byte2f)
ALONE(ex2_halves) ALONE(divide) ALONE(hset2) ALONE(bfma2) ALONE(sad) ALONE(sad4) ALONE(iabs) ALONE(add_min) ALONE(i2d) ALONE(l2f) ALONE(drcp)
ALONE(s2r) ALONE(cs2r) ALONE(bar) ALONE(bar_count) ALONE(fence_block) ALONE(fence_gpu) MIX(sts, fence_block) MIX(stg, fence_block) MIX(stg, fence_gpu)
ALONE(atoms_same) ALONE(atoms_pairs) ALONE(atoms_conflict) ALONE(atoms_cas) ALONE(atoms_cas_same) ALONE(atoms_cas64) SOLO(atoms_float) ALONE(atoms_count)
ALONE(lds8) ALONE(sts8) ALONE(stsm) ALONE(ld_shared) ALONE(st_shared) ALONE(ld_global)
ALONE(ldl) ALONE(ldl_2) ALONE(ldl_4) ALONE(ldl_8) ALONE(ldl_16) ALONE(ldl_32)
ALONE(ldg64) ALONE(ldg128) ALONE(ldg128_same) ALONE(ldg128_spread) ALONE(stg8) ALONE(stg128) ALONE(stg_lines)
MIX(shf, wide) MIX(imad, wide) MIX(imad, viadd) MIX(imad, hfma2) MIX(imad, h2f) MIX(dfma, hfma2) MIX(dfma, hmma) MIX(dfma, imad)
MIX(lds, sts) MIX(lds, ldg) MIX(lds, shfl) MIX(lds, mufu) MIX(lds, ldc) MIX(lds128, ldg) MIX(lds128, stg) MIX(lds128, ldg_l2) MIX(lds128, mufu)
MIX(lds128, ldc) MIX(lds128, dfma) MIX(lds128, copy16_l2) MIX(ldg, wide) MIX(ldg_column, mufu) MIX(ldg_column, lds) MIX(hmma, lds128)

// Loops that outgrow the instruction caches; with a jump over the second half of every 16 instructions, or without.
#define BODY(n)                                                                  \
  KERNEL(body_##n, 512) {                                                        \
    struct fadd a[4];                                                                   \
    TIMES(4, a[i].start(zeros, i));                                              \
    rounds /= 4;                                                                 \
    TIMED(TIMES(n, a[i % 4].step()));                                            \
    TIMES(4, cycles[32 + threadIdx.x] ^= a[i].result());                         \
  }
BODY(128) BODY(256) BODY(384) BODY(512) BODY(768) BODY(1536) BODY(2304) BODY(6144) BODY(12288)
#define JUMPS(n)                                                                                    \
  KERNEL(jumps_##n, 512) {                                                                          \
    struct fadd a;                                                                                         \
    a.start(zeros, 0);                                                                              \
    rounds /= 4;                                                                                    \
    TIMED(TIMES(n, a.step(); if (r == a.y + 1000 + i) { TIMES(14, asm volatile("st.volatile.shared.u32 [%0], %0;" ::"r"(a.p))) })); \
    cycles[32 + threadIdx.x] = a.result();                                                          \
  }
JUMPS(8) JUMPS(64) JUMPS(256)

// N warpgroup products of 64 x COLUMNS x 16 to each wait, with both factors in shared memory or the first in registers.
#define EIGHT(c, i) "+f"(c[i]), "+f"(c[i + 1]), "+f"(c[i + 2]), "+f"(c[i + 3]), "+f"(c[i + 4]), "+f"(c[i + 5]), "+f"(c[i + 6]), "+f"(c[i + 7])
#define FIRST_32 "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31"
#define NEXT_32 "%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63"
#define ALL_32(c) EIGHT(c, 0), EIGHT(c, 8), EIGHT(c, 16), EIGHT(c, 24)
#define WGMMA(n) "wgmma.mma_async.sync.aligned.m64n" #n "k16.f32.f16.f16 "
INLINE void shared_64(float* c, u64 d, u32) { asm volatile(WGMMA(64) "{" FIRST_32 "}, %32, %32, 1, 1, 1, 0, 0;" : ALL_32(c) : "l"(d)); }
INLINE void registers_64(float* c, u64 d, u32 a) { asm volatile(WGMMA(64) "{" FIRST_32 "}, {%33,%33,%33,%33}, %32, 1, 1, 1, 0;" : ALL_32(c) : "l"(d), "r"(a)); }
INLINE void shared_128(float* c, u64 d, u32) { asm volatile(WGMMA(128) "{" FIRST_32 "," NEXT_32 "}, %64, %64, 1, 1, 1, 0, 0;" : ALL_32(c), ALL_32((c + 32)) : "l"(d)); }
#define PIN(c) TIMES(64, asm volatile("" : "+f"(c[i])::"memory"))
#define WARPGROUP(name, product, N, B, M)                                                      \
  KERNEL(name, 512) {                                                                          \
    float c[64];                                                                               \
    TIMES(64, c[i] = __uint_as_float(zeros[lane() + i]));                                      \
    struct B b[4];                                                                                    \
    TIMES(4, b[i].start(zeros, i));                                                            \
    u64 d = shared_at(0) >> 4 | 64ull << 32 | 1ull << 62;                                      \
    u32 a = zeros[lane()];                                                                     \
    TIMED(PIN(c); asm volatile("wgmma.fence.sync.aligned;"); TIMES(N, product(c, d, a)); asm volatile("wgmma.commit_group.sync.aligned;"); \
          TIMES(M, b[i % 4].step()); asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory"); PIN(c);); \
    TIMES(64, a ^= __float_as_uint(c[i]) + b[i % 4].result());                                 \
    cycles[32 + threadIdx.x] = a;                                                              \
  }
WARPGROUP(wgmma_64_once, shared_64, 1, ffma, 0) WARPGROUP(wgmma_64, shared_64, 8, ffma, 0) WARPGROUP(wgmma_64_registers, registers_64, 8, ffma, 0)
WARPGROUP(wgmma_128_once, shared_128, 1, ffma, 0) WARPGROUP(wgmma_128, shared_128, 4, ffma, 0)
WARPGROUP(wgmma_128_ffma, shared_128, 4, ffma, 192) WARPGROUP(wgmma_128_shf, shared_128, 4, shf, 96) WARPGROUP(wgmma_128_lds, shared_128, 4, lds, 48)

"""Untuned kernels, compiled by Triton 3.6. That needs no GPU: python unseen_triton.py FOLDER [ARCH] writes a cubin for each."""
import pathlib
import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget


@triton.jit
def dropout(x, out, seed, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.where(tl.rand(seed, i) > 0.25, tl.load(x + i) / 0.75, 0.0))


@triton.jit
def cross_entropy(logits, loss, best, n, BLOCK: tl.constexpr):
    i = tl.arange(0, BLOCK)
    row = tl.load(logits + tl.program_id(0) * n + i, i < n, -float("inf")).to(tl.float32)
    top, place = tl.max(row, 0, return_indices=True)
    tl.store(loss + tl.program_id(0), top + tl.log(tl.sum(tl.exp(row - top), 0)))
    tl.store(best + tl.program_id(0), place)


@triton.jit
def scan_sort(x, out, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.cumsum(tl.sort(tl.load(x + i)), 0))


@triton.jit
def histogram(x, bins, BLOCK: tl.constexpr):
    counts = tl.histogram(tl.load(x + tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)), 64)
    tl.atomic_add(bins + tl.arange(0, 64), counts)


@triton.jit
def transpose(x, out, n, TILE: tl.constexpr):
    rows, columns = tl.program_id(0) * TILE + tl.arange(0, TILE), tl.program_id(1) * TILE + tl.arange(0, TILE)
    tl.store(out + columns[:, None] * n + rows, tl.trans(tl.load(x + rows[:, None] * n + columns)))


@triton.jit
def column_sums(x, out, n, TILE: tl.constexpr):
    rows, columns = tl.program_id(0) * TILE + tl.arange(0, TILE), tl.program_id(1) * TILE + tl.arange(0, TILE)
    tl.atomic_add(out + columns, tl.sum(tl.load(x + rows[:, None] * n + columns), 0), sem="relaxed")


@triton.jit
def add_rows(x, out, n, TILE: tl.constexpr):
    rows, columns = tl.program_id(0) * TILE + tl.arange(0, TILE), tl.program_id(1) * TILE + tl.arange(0, TILE)
    tl.atomic_add(out + rows[:, None] % TILE * n + columns, tl.load(x + rows[:, None] * n + columns), sem="relaxed")


@triton.jit
def to_fp8(x, out, back, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    small = tl.load(x + i).to(out.dtype.element_ty)
    tl.store(out + i, small)
    tl.store(back + i, small.to(tl.float16))


@triton.jit
def product(a, b, c, n, k, TILE: tl.constexpr, STEP: tl.constexpr):
    rows, columns = tl.program_id(1) * TILE + tl.arange(0, TILE), tl.program_id(0) * TILE + tl.arange(0, TILE)
    inner = tl.arange(0, STEP)
    total = tl.zeros((TILE, TILE), c.dtype.element_ty)
    for k0 in range(0, k, STEP):
        left, right = tl.load(a + rows[:, None] * k + k0 + inner), tl.load(b + columns * k + k0 + inner[:, None])
        total = tl.dot(left, right, total, out_dtype=c.dtype.element_ty)
    tl.store(c + rows[:, None] * n + columns, total)


# name: function, argument types, constants, warps
KERNELS = {
    "dropout": (dropout, "*fp32 *fp32 i32", [1024], 4),
    "cross_entropy": (cross_entropy, "*fp16 *fp32 *i32 i32", [4096], 8),
    "scan_sort": (scan_sort, "*i32 *i32", [512], 4),
    "histogram": (histogram, "*i32 *i32", [2048], 4),
    "transpose": (transpose, "*fp16 *fp16 i32", [64], 4),
    "column_sums": (column_sums, "*fp32 *fp32 i32", [64], 4),
    "add_rows": (add_rows, "*fp32 *fp32 i32", [32], 4),
    "add_half_rows": (add_rows, "*fp16 *fp16 i32", [32], 4),
    "to_e4m3": (to_fp8, "*fp32 *fp8e4nv *fp16", [1024], 4),
    "to_e5m2": (to_fp8, "*fp16 *fp8e5 *fp16", [1024], 4),
    "product_tf32": (product, "*fp32 *fp32 *fp32 i32 i32", [64, 32], 4),
    "product_small": (product, "*fp16 *fp16 *fp32 i32 i32", [32, 32], 2),
    "product_bf16": (product, "*bf16 *bf16 *fp32 i32 i32", [128, 32], 4),
    "product_int8": (product, "*i8 *i8 *i32 i32 i32", [128, 64], 8),
    "product_fp8": (product, "*fp8e4nv *fp8e4nv *fp32 i32 i32", [64, 128], 4),
}

if __name__ == "__main__":
    folder, arch = pathlib.Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 90
    for name, (function, types, constants, warps) in KERNELS.items():
        types = types.split()
        source = triton.compiler.ASTSource(
            function, dict(zip(function.arg_names, types + ["constexpr"] * len(constants))),
            dict(zip(function.arg_names[len(types):], constants)), {(i,): [["tt.divisibility", 16]] for i in range(len(types))})
        kernel = triton.compile(source, GPUTarget("cuda", arch, 32), {"num_warps": warps})
        (folder / f"triton_{name}.cubin").write_bytes(kernel.asm["cubin"])
        print(name, "shared_bytes", kernel.metadata.shared)

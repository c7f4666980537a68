#!/usr/bin/env python3
"""Runs the probes on the GPU of this machine. Needs numpy.

usage: measure.py mixes CUBIN > FILE.tsv       the slowest warp's cycles for each kernel and block size
       measure.py timelines CUBIN FILE.npz     the log of each launch below; for cold caches run it under
                                               ncu --cache-control all --clock-control none --metrics gpc__cycles_elapsed.max
"""
import ctypes
import re
import subprocess
import sys

import numpy as np

ROUNDS = 16

# kernel, blocks, threads, n, mode
TIMELINES = [(f"progress_{body}", 132 * blocks, threads, n, 0) for body, n in [("alu", 4), ("fma", 8), ("ilp", 8), ("mufu", 4), ("shared", 1)]
             for blocks, threads in [(1, 1024), (2, 1024), (8, 256), (24, 256), (16, 128), (32, 32)]]
TIMELINES += [("progress_alu", blocks, threads, 4, 0) for blocks, threads in [(40, 256), (200, 64), (528, 96), (528, 512)]]
TIMELINES += [(f"queue_{op}", 1, threads, 0, 0) for op in ("lds", "sts") for threads in (32, 128, 256)]
TIMELINES += [(f"queue_{op}", 1, threads, n, mode) for op in ("ldg", "stg") for threads in (32, 128, 1024) for n, mode in [(32, 0), (1, 3), (8, 3), (32, 3)]]
TIMELINES += [("cold_code", blocks, threads, 0, mode) for blocks, threads in [(1, 32), (132, 32), (132, 256)] for mode in (0, 1)]
TIMELINES += [("cold_constants", blocks, 32, n, 0) for blocks in (1, 132) for n in (4, 16, 64, 320)]
TIMELINES += [(f"stream_{size}", blocks, threads, n, mode) for size, blocks, threads, n in
              [(4, 132, 32, 32), (4, 132, 512, 32), (4, 132, 1024, 32), (4, 264, 1024, 32), (16, 132, 256, 32), (16, 132, 512, 32), (16, 132, 1024, 32), (16, 264, 1024, 32)]
              for mode in (0, 1, 2)]
TIMELINES += [("walk", 1, 1, n, span) for n, span in [(8, 1024), (32, 1024), (1056, 1024), (1056, 512), (1 << 16, 1024), (1 << 19, 256)]]
TIMELINES += [("shared_reads", 132, 1024, 16, mode) for mode in (1, 2, 4, 8, 16, 33, 132)]
TIMELINES += [("shared_reads", 132, 1024, 16, -other) for other in (1, 3, 17, *range(65, 132, 2))]
TIMELINES += [("shared_reads", 132, 1024, 16, 1000 + pairs) for pairs in (1, 2, 3, 4, 6)]


def call(name, *args):
    if status := getattr(cuda, name)(*args):
        raise RuntimeError(f"{name}: CUDA error {status}")


def zeros(words):
    pointer = ctypes.c_uint64()
    call("cuMemAlloc_v2", ctypes.byref(pointer), ctypes.c_size_t(4 * words))
    call("cuMemsetD32_v2", pointer, 0, ctypes.c_size_t(words))
    return pointer


def launch(kernel, blocks, threads, data_words, log_words, *numbers):
    function, data, log, result = ctypes.c_void_p(), zeros(data_words), zeros(log_words), np.empty(log_words, np.uint32)
    call("cuModuleGetFunction", ctypes.byref(function), module, kernel.encode())
    args = [data, log, *map(ctypes.c_int, numbers)]
    call("cuLaunchKernel", function, blocks, 1, 1, threads, 1, 1, 0, None, (ctypes.c_void_p * len(args))(*map(ctypes.addressof, args)), None)
    call("cuMemcpyDtoH_v2", ctypes.c_void_p(result.ctypes.data), log, ctypes.c_size_t(result.nbytes))
    call("cuMemFree_v2", data)
    call("cuMemFree_v2", log)
    return result


def mixes(cubin):
    print("kernel\tthreads\tcycles")
    for kernel in sorted(re.findall(r"Function (\w+):", subprocess.check_output(["cuobjdump", "-res-usage", cubin], text=True))):
        for threads in {"solo": [32], "mix": [32, 512], "mix4": [512], "wgmma": [128, 256, 512]}.get(kernel.split("_")[0], [32, 128, 512]):
            print(kernel, threads, int(np.median([launch(kernel, 1, threads, 16384, 1024, ROUNDS)[:threads // 32].max() for _ in range(3)])), sep="\t")


def timelines(out):
    logs = {"-".join(map(str, (k, blocks, threads, n, mode))): launch(k, blocks, threads, 1 << 27, max(2 * blocks * threads, 256 * blocks, 2048), n, mode)
            for k, blocks, threads, n, mode in TIMELINES}
    np.savez_compressed(out, **{name: log.reshape(-1, 64)[::11] if name.startswith("stream") else log for name, log in logs.items()})


if __name__ == "__main__":
    cuda, context, module = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
    call("cuInit", 0)
    call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
    call("cuCtxSetCurrent", context)
    call("cuModuleLoad", ctypes.byref(module), sys.argv[2].encode())
    mixes(sys.argv[2]) if sys.argv[1] == "mixes" else timelines(sys.argv[3])

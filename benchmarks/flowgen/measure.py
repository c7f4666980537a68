#!/usr/bin/env python3
"""Compiles flowgen's output for the GPU of this machine, runs every kernel, and keeps the listing and the logs.

usage: measure.py OUT SALTS FILE.cu...     writes OUT/FILE.sass.gz and OUT/FILE.json.gz
"""
import ctypes
import gzip
import json
import pathlib
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

LOG_WORDS, REPEATS = 2048, 3
cuda = ctypes.CDLL("libcuda.so.1")


def call(name, *args):
    if status := getattr(cuda, name)(*args):
        raise RuntimeError(f"{name}: CUDA error {status}")


def build(source):
    cubin = source.with_suffix(".cubin")
    subprocess.run(["nvcc", "-w", "-arch=native", "-cubin", source, "-o", cubin], check=True)
    text = subprocess.run(["nvdisasm", "-hex", cubin], check=True, capture_output=True, text=True).stdout
    text = "".join(s for s in re.split(r"(?m)^(?=//-{10,})", text) if not re.match(r"//-+ \.(debug|note)", s))
    (out / f"{source.stem}.sass.gz").write_bytes(gzip.compress(re.sub(r"[ \t]+", " ", text).encode(), mtime=0))
    return cubin


def launch(function, salt):
    """Returns the 32 results, followed by the log's (tag, mask) pairs."""
    words = np.zeros(32 + LOG_WORDS, np.uint32)
    call("cuMemsetD32_v2", memory, 0, ctypes.c_size_t(words.size))
    args = [memory, ctypes.c_uint64(memory.value + 128), ctypes.c_uint32(salt)]
    call("cuLaunchKernel", function, 1, 1, 1, 32, 1, 1, 0, None, (ctypes.c_void_p * 3)(*map(ctypes.addressof, args)), None)
    call("cuMemcpyDtoH_v2", ctypes.c_void_p(words.ctypes.data), memory, ctypes.c_size_t(words.nbytes))
    return np.trim_zeros(words, "b").tolist()


out, salts, sources = pathlib.Path(sys.argv[1]), int(sys.argv[2]), list(map(pathlib.Path, sys.argv[3:]))
out.mkdir(parents=True, exist_ok=True)
context, memory, module, function = ctypes.c_void_p(), ctypes.c_uint64(), ctypes.c_void_p(), ctypes.c_void_p()
call("cuInit", 0)
call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
call("cuCtxSetCurrent", context)
call("cuMemAlloc_v2", ctypes.byref(memory), ctypes.c_size_t(4 * (32 + LOG_WORDS)))
for source, cubin in zip(sources, ThreadPoolExecutor().map(build, sources)):
    call("cuModuleLoad", ctypes.byref(module), str(cubin).encode())
    records = []
    for name in re.findall(r"__global__ void (\w+)", source.read_text()):
        call("cuModuleGetFunction", ctypes.byref(function), module, name.encode())
        for salt in range(0, 32 * salts, 32):
            runs = [launch(function, salt) for _ in range(REPEATS)]
            records.append({"kernel": name, "salt": salt, "stable": all(r == runs[0] for r in runs), "words": runs[-1]})
    (out / f"{source.stem}.json.gz").write_bytes(gzip.compress(json.dumps(records).encode(), mtime=0))
    print(source.stem, len(records), "runs,", sum(not r["stable"] for r in records), "unstable")

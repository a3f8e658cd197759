"""The disk's side of the file benchmark.

  file_disk.py make PATH ROWS COLUMNS      random complex64 values, with the header that numpy.save writes
  file_disk.py evict PATH                  drops a file from the page cache
  file_disk.py read PATH METHOD            plain read: direct or cached
  file_disk.py copy PATH TARGET METHOD     plain read and write, synced: direct or cached
  file_disk.py check PATH RESULT AXIS      the error of two of the result's lines against SciPy
"""
import json
import mmap
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

BLOCK = 4096
REQUEST = 8 << 20
THREADS = 4


def aligned_buffer():
    buffer = mmap.mmap(-1, REQUEST, mmap.MAP_PRIVATE)
    buffer.madvise(mmap.MADV_HUGEPAGE)
    return memoryview(buffer)


def in_threads(size, request):
    """Calls request(buffer, position) for each request's worth of a file, in order, with several in flight."""
    positions = iter(range(0, size, REQUEST))

    def serve(_):
        buffer = aligned_buffer()
        for position in positions:
            request(buffer, position)

    with ThreadPoolExecutor(THREADS) as pool:
        list(pool.map(serve, range(THREADS)))


def make(path, rows, columns):
    shape = (int(rows), int(columns))
    with open(path, "wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<c8", "fortran_order": False, "shape": shape})
    header = open(path, "rb").read()
    size = len(header) + 8 * shape[0] * shape[1]
    target = os.open(path, os.O_WRONLY | os.O_DIRECT)

    def request(buffer, position):
        values = np.frombuffer(buffer, np.float32)
        np.random.default_rng(position).random(dtype=np.float32, out=values)
        values -= 0.5
        if position == 0:
            buffer[: len(header)] = header
        os.pwrite(target, buffer, position)

    in_threads(size, request)
    os.ftruncate(target, size)
    os.fsync(target)


def evict(path):
    os.sync()
    os.posix_fadvise(os.open(path, os.O_RDONLY), 0, 0, os.POSIX_FADV_DONTNEED)


def read(path, method):
    started = time.perf_counter()
    source = os.open(path, os.O_RDONLY | (os.O_DIRECT if method == "direct" else 0))
    in_threads(os.path.getsize(path), lambda buffer, position: os.preadv(source, [buffer], position))
    return time.perf_counter() - started


def copy(path, target_path, method):
    flag = os.O_DIRECT if method == "direct" else 0
    started = time.perf_counter()
    size = os.path.getsize(path)
    source = os.open(path, os.O_RDONLY | flag)
    target = os.open(target_path, os.O_WRONLY | os.O_CREAT | flag)
    os.ftruncate(target, size)

    def request(buffer, position):
        count = os.preadv(source, [buffer], position)
        os.pwrite(target, buffer[: -(-count // BLOCK) * BLOCK], position)

    in_threads(size, request)
    os.ftruncate(target, size)
    os.fsync(target)
    return time.perf_counter() - started


def line_of(path, axis, index):
    array = np.load(path, mmap_mode="r")
    file = os.open(path, os.O_RDONLY)
    os.posix_fadvise(file, 0, 0, os.POSIX_FADV_RANDOM)
    rows, columns = array.shape
    if axis == 1:
        return np.array(array[index])
    places = (array.offset + 8 * (row * columns + index % columns) for row in range(rows))
    return np.frombuffer(b"".join(os.pread(file, 8, place) for place in places), np.complex64)


def check(path, result, axis):
    import scipy.fft

    errors = []
    # A column takes a request for each value, so there one is enough.
    for index in (1, -1) if axis == "1" else (-1,):
        with ThreadPoolExecutor(2) as pool:
            given, actual = pool.map(lambda each: line_of(each, int(axis), index), (path, result))
        expected = scipy.fft.fft(given.astype(np.complex128))
        errors.append(np.linalg.norm(actual - expected) / np.linalg.norm(expected))
    return float(max(errors))


print(json.dumps({"make": make, "evict": evict, "read": read, "copy": copy, "check": check}[sys.argv[1]](*sys.argv[2:])))

"""The chunk loop that a CuPy user would write for a file larger than the card: memory maps in and out.

Usage: file_loop.py INPUT OUTPUT AXIS CHUNK_BYTES LIMIT_SECONDS cupy|scipy
"""
import json
import os
import sys
import threading
import time

import numpy as np

source, target, axis, chunk_bytes, limit, library = sys.argv[1:]
axis = int(axis)
if library == "cupy":
    import cupy

    def transform(chunk):
        return cupy.fft.fft(cupy.asarray(chunk), axis=axis).get()
else:
    import scipy.fft

    def transform(chunk):
        return scipy.fft.fft(chunk, axis=axis)

transform(np.zeros((4, 4), np.complex64))
started = time.perf_counter()
# The timer and the loop may end together, and only one may speak.
reporting = threading.Lock()


def report(finished):
    reporting.acquire()
    print(json.dumps({"seconds": time.perf_counter() - started, "finished": finished}), flush=True)
    os._exit(0)


threading.Timer(float(limit), report, [False]).start()
try:
    values = np.load(source, mmap_mode="r")
    result = np.lib.format.open_memmap(target, "w+", values.dtype, values.shape)
    step = max(1, int(chunk_bytes) // (values.shape[axis] * values.itemsize))
    for first in range(0, values.shape[1 - axis], step):
        part = np.s_[first : first + step] if axis == 1 else np.s_[:, first : first + step]
        result[part] = transform(values[part])
    result.flush()
except Exception as error:
    print(error, file=sys.stderr)
    os._exit(1)
report(True)

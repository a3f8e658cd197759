"""usage: fft.py CuPy|PyTorch LENGTH..."""
import json
import sys
import time

from libraries import median_seconds, open_library, reference_input

library = open_library(sys.argv[1])
host = reference_input()
library.fft.ifft(library.fft.fft(library.upload(host[0, :1])))
library.synchronize()

before = library.free_bytes()
array = library.upload(host)
array = library.fft.fft(array)
array = library.fft.ifft(array)
library.synchronize()
held = before - library.free_bytes()
del array

seconds = {}
for length in map(int, sys.argv[2:]):
    # An array of its own, since a reshaped view is slower in CuPy.
    array = library.random((host.size // length, length))
    seconds[length] = median_seconds(library, 21, lambda: library.fft.ifft(library.fft.fft(array)))

started = time.perf_counter()
for _ in range(100_000):
    library.empty(2**20)
allocation = (time.perf_counter() - started) / 100_000

print(json.dumps({"version": library.version, "held": held, "seconds": seconds, "allocation": allocation}))

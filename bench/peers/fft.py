"""usage: fft.py CuPy|PyTorch WORKLOADS_JSON"""
import json
import sys
import time

from libraries import median_seconds, open_library

library = open_library(sys.argv[1])
fft = library.fft


def steps(workload):
    kind, along = workload["kind"], library.along(workload.get("axis", -1))
    if kind == "filter":
        response = library.random((workload["shape"][-1] // 2 + 1,), "float32")
        return [fft.rfft, lambda spectrum: spectrum * response, fft.irfft]
    if kind.endswith("n"):
        along = library.over(workload.get("axes"))
    there, back = getattr(fft, kind), getattr(fft, "i" + kind)
    return [lambda array: there(array, **along), lambda array: back(array, **along)]


def measure(workload):
    calls = steps(workload)

    def run(array):
        for call in calls:
            array = call(array)
        return array

    # An array of its own, since a reshaped view is slower in CuPy.
    array = library.random(tuple(workload["shape"]), workload["dtype"])
    seconds = median_seconds(library, 15, lambda: run(array))

    # Memory as a user who keeps only the latest array sees it, with the kernels already loaded.
    del array
    library.drop_caches()
    before = library.free_bytes()
    array = library.random(tuple(workload["shape"]), workload["dtype"])
    library.drop_caches()
    for call in calls:
        array = call(array)
    library.synchronize()
    return {"seconds": seconds, "held": before - library.free_bytes()}


results = [measure(workload) for workload in json.loads(sys.argv[2])]

started = time.perf_counter()
for _ in range(100_000):
    library.empty(2**20)
allocation = (time.perf_counter() - started) / 100_000

print(json.dumps({"version": library.version, "results": results, "allocation": allocation}))

"""usage: fft_errors.py FOLDER WORKLOADS_JSON. Our error and cuFFT's on the same input, against extended precision."""
import json
import sys

import cupy
import numpy as np
import scipy.fft


def errors(index, workload):
    values = np.load(f"{sys.argv[1]}/{index}-input.npy")
    name = "rfft" if workload["kind"] == "filter" else workload["kind"]
    along = {"axes": workload.get("axes")} if name.endswith("n") else {"axis": workload.get("axis", -1)}

    def transform(fft, array):
        spectrum = getattr(fft, name)(array, **along)
        return fft.irfft(spectrum) if workload["kind"] == "filter" else spectrum

    expected = transform(scipy.fft, values.astype(np.result_type(values.dtype, np.longdouble)))
    results = [np.load(f"{sys.argv[1]}/{index}-result.npy"), transform(cupy.fft, cupy.asarray(values)).get()]
    return [float(np.linalg.norm(result - expected) / np.linalg.norm(expected)) for result in results]


print(json.dumps([errors(*each) for each in enumerate(json.loads(sys.argv[2]))]))

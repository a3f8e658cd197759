"""usage: scipy_fft.py LENGTH..."""
import json
import sys
import time

import numpy as np
import scipy.fft

values = np.random.default_rng(0).random(tuple(map(int, sys.argv[1:])), np.float32)
samples = []
for _ in range(9):
    started = time.perf_counter()
    scipy.fft.ifft(scipy.fft.fft(values, workers=1), workers=1, overwrite_x=True)
    samples.append(time.perf_counter() - started)
print(json.dumps(float(np.median(samples[2:]))))

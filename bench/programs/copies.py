"""Seconds for 1.05 GB of ordinary memory each way, as people write it: each download makes a new array."""
import json
import sys
import time

import numpy as np
from measured import samples

if sys.argv[1] == 'pytorch':
    import torch

    source = torch.from_numpy(samples())
    up, down, wait = source.cuda, torch.Tensor.cpu, torch.cuda.synchronize
else:
    import cupy

    source = samples()
    up, down, wait = lambda: cupy.asarray(source), cupy.asnumpy, cupy.cuda.Device().synchronize


def timed(action):
    started = time.perf_counter()
    result = action()
    wait()
    return result, time.perf_counter() - started


seconds = {'up': [], 'down': []}
for _ in range(6):
    on_card, up_seconds = timed(up)
    back, down_seconds = timed(lambda: down(on_card))
    seconds['up'].append(up_seconds)
    seconds['down'].append(down_seconds)
    del on_card
assert np.array_equal(np.asarray(back), np.asarray(source))
print(json.dumps({way: float(np.median(times[1:])) for way, times in seconds.items()}))

"""usage: transfer.py CuPy|PyTorch PIN_BYTES"""
import json
import sys
import time

import numpy as np
import psutil
from libraries import median_seconds, open_library, reference_input

library = open_library(sys.argv[1])
host = reference_input().ravel()
array = library.upload(host)
library.pinned(1)

resident = psutil.Process().memory_info().rss
started = time.perf_counter()
# Larger than any pinned block that the upload may have left in the library's pool.
large = library.pinned(int(sys.argv[2]) // 4)
figures = {"pin": time.perf_counter() - started, "pinBytes": psutil.Process().memory_info().rss - resident}

pinned, existing, shaped = large[: host.size], np.ones_like(host), host.reshape(-1, 2048)
for name, rounds, action in [
    ("pinnedUp", 7, lambda: library.upload_into(array, pinned)),
    ("pinnedDown", 7, lambda: library.download_into(pinned, array)),
    ("up", 3, lambda: library.upload(host)),
    ("upExisting", 3, lambda: library.upload_into(array, host)),
    ("down", 3, lambda: library.download_into(existing, array)),
    ("downNew", 3, lambda: library.download(array)),
    ("hostToHost", 3, lambda: library.download(library.fft.ifft(library.fft.fft(library.upload(shaped))))),
]:
    figures[name] = median_seconds(library, rounds, action, warm_up=1)
figures["up"] = min(figures["up"], figures.pop("upExisting"))
print(json.dumps(figures))

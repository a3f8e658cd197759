"""What every program here ends with: a checksum of its result, and what nvidia-smi says that it holds."""
import json
import os
import subprocess
import zlib

import numpy as np


def held():
    query = ['nvidia-smi', '--query-compute-apps=pid,used_memory', '--format=csv,noheader,nounits']
    rows = dict(map(int, row.split(',')) for row in subprocess.check_output(query, text=True).splitlines())
    return rows.get(os.getpid(), sum(rows.values())) << 20


def samples():
    return np.random.default_rng(1).random((2000, 64, 2048), dtype=np.float32)


def finish(result, **more):
    print(json.dumps({'checksum': zlib.crc32(np.ascontiguousarray(result).view(np.uint8)), 'held': held(), **more}))

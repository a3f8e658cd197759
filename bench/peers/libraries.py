"""CuPy and PyTorch behind the few calls that the benchmarks need, each used as its own documentation shows."""
import time

import numpy as np

REFERENCE_SHAPE = (2000, 64, 2048)


class CuPy:
    def __init__(self):
        import cupy

        self.cupy, self.fft, self.version = cupy, cupy.fft, cupy.__version__
        self.upload = cupy.asarray
        self.synchronize = cupy.cuda.runtime.deviceSynchronize

    def download(self, array):
        return array.get()

    def download_into(self, host, array):
        array.get(out=host)

    def upload_into(self, array, host):
        array.set(host)

    def pinned(self, count):
        import cupyx

        return cupyx.empty_pinned(count, np.float32)

    def empty(self, count):
        return self.cupy.empty(count, np.float32)

    def random(self, shape, dtype):
        return self.cupy.random.random(shape, np.float32).astype(dtype)

    def along(self, axis):
        return {"axis": axis}

    def over(self, axes):
        return {"axes": axes and tuple(axes)}

    def drop_caches(self):
        self.cupy.fft.config.get_plan_cache().clear()
        self.cupy.get_default_memory_pool().free_all_blocks()

    def free_bytes(self):
        return self.cupy.cuda.runtime.memGetInfo()[0]


class PyTorch:
    def __init__(self):
        import torch

        self.torch, self.fft, self.version = torch, torch.fft, torch.__version__
        self.synchronize = torch.cuda.synchronize

    def upload(self, host):
        return self.torch.as_tensor(host).cuda()

    def download(self, array):
        return array.cpu().numpy()

    def download_into(self, host, array):
        self.torch.as_tensor(host).copy_(array)

    def upload_into(self, array, host):
        array.copy_(self.torch.as_tensor(host))

    def pinned(self, count):
        return self.torch.empty(count, pin_memory=True)

    def empty(self, count):
        return self.torch.empty(count, device="cuda")

    def random(self, shape, dtype):
        return self.torch.rand(shape, dtype=getattr(self.torch, dtype), device="cuda")

    def along(self, axis):
        return {"dim": axis}

    over = along

    def drop_caches(self):
        self.torch.backends.cuda.cufft_plan_cache.clear()
        self.torch.cuda.empty_cache()

    def free_bytes(self):
        return self.torch.cuda.mem_get_info()[0]


def open_library(name):
    return {"CuPy": CuPy, "PyTorch": PyTorch}[name]()


def reference_input():
    return np.random.default_rng(0).random(REFERENCE_SHAPE, np.float32)


def median_seconds(library, rounds, action, warm_up=2):
    """Wall time from an idle device to an idle device."""
    samples = []
    for _ in range(rounds + warm_up):
        library.synchronize()
        started = time.perf_counter()
        result = action()
        library.synchronize()
        samples.append(time.perf_counter() - started)
        del result
    return float(np.median(samples[warm_up:]))

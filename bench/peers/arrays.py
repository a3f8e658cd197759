"""usage: arrays.py CuPy|PyTorch|JAX|NumPy|SciPy TRIALS_JSON"""
import json
import sys
import time

import numpy as np
from libraries import CuPy, PyTorch, median_seconds
from signal_jobs import signal_jobs


class Eager:
    """A library that runs each operation as it is called."""

    def prepare(self, job):
        return job

    def wait(self, result):
        self.synchronize()

    def cast(self, array, dtype):
        return array.astype(dtype)

    def peak(self, call, inputs):
        """What is freed on the way stays in the pool, so the end shows the peak."""
        self.drop_caches()
        before = self.free_bytes()
        self.wait(call(*inputs))
        return sum(array.nbytes for array in inputs) + before - self.free_bytes()


class CuPyArrays(Eager, CuPy):
    def __init__(self):
        super().__init__()
        self.maths = self.cupy

    def transposed(self, array):
        return self.cupy.ascontiguousarray(array.transpose(2, 1, 0))


class PyTorchArrays(Eager, PyTorch):
    def __init__(self):
        super().__init__()
        self.maths = self.torch

    def cast(self, array, dtype):
        return array.to(getattr(self.torch, dtype))

    def transposed(self, array):
        return array.permute(2, 1, 0).contiguous()


class Jax:
    def __init__(self):
        import jax

        self.jax, self.maths, self.version = jax, jax.numpy, jax.__version__
        self.prepare, self.wait = jax.jit, jax.block_until_ready
        self.seed = 0
        # This raises without a GPU, where JAX would go on with the CPU.
        jax.devices("gpu")

    def synchronize(self):
        """JAX waits for arrays, not for the device."""

    def random(self, shape, dtype):
        self.seed += 1
        return self.jax.random.uniform(self.jax.random.key(self.seed), shape, np.dtype(dtype))

    def cast(self, array, dtype):
        return array.astype(dtype)

    def transposed(self, array):
        return array.transpose(2, 1, 0)

    def peak(self, call, inputs):
        """JAX takes most of the card at its start, so this is what XLA sets aside for the compiled job."""
        plan = call.lower(*inputs).compile().memory_analysis()
        return plan.argument_size_in_bytes + plan.output_size_in_bytes + plan.temp_size_in_bytes


class NumPy(Eager):
    maths, version = np, np.__version__
    generator = np.random.default_rng(0)

    def synchronize(self):
        """Its calls return when they are done."""

    def random(self, shape, dtype):
        parts = 2 if dtype == "complex64" else 1
        return self.generator.random((*shape[:-1], parts * shape[-1]), np.float32).view(dtype)


class SciPy(NumPy):
    def __init__(self):
        import scipy.fft

        self.fft, self.version = scipy.fft, scipy.__version__


library = {"CuPy": CuPyArrays, "PyTorch": PyTorchArrays, "JAX": Jax, "NumPy": NumPy, "SciPy": SciPy}[sys.argv[1]]()
maths = library.maths

JOBS = {
    "add": lambda a, b: a + b,
    "mul": lambda a, b: a * b,
    "astype": lambda a: library.cast(a, "float32"),
    "exp": lambda a: maths.exp(a),
    "abs": lambda a: maths.abs(a),
    "sum": lambda a: a.sum(),
    "sum0": lambda a: a.sum(0),
    "sum1": lambda a: a.sum(1),
    "sum2": lambda a: a.sum(2),
    "chain": lambda a: maths.exp(-a * a / 2) * maths.sin(3 * a) + 1,
    "transpose": lambda a: library.transposed(a),
    "fft": lambda a: library.fft.fft(a, workers=-1),
    "rfft": lambda a: library.fft.rfft(a, workers=-1),
    **signal_jobs(sys.argv[1], library),
}


def random_input(shape, dtype):
    if dtype == "int16":
        return library.cast(random_input(shape, "float32") * 4096, dtype)
    return library.random(tuple(shape), dtype) - 0.25


def measure(trial):
    call = library.prepare(JOBS[trial["job"]["name"]])
    inputs = [random_input(**each) for each in trial["job"]["inputs"]]
    library.wait(inputs)

    def run(calls):
        for _ in range(calls - 1):
            call(*inputs)
        result = call(*inputs)
        library.wait(result)
        return result

    started = time.perf_counter()
    result_bytes = int(run(1).nbytes)
    first_seconds = time.perf_counter() - started
    seconds = median_seconds(library, trial["rounds"], lambda: run(trial["calls"])) / trial["calls"]
    peak = attempt(trial, lambda: int(library.peak(call, inputs))) if trial.get("measuresPeak") else None
    return {"seconds": seconds, "firstSeconds": first_seconds, "resultBytes": result_bytes, "peak": peak}


def attempt(trial, action):
    """One figure that fails leaves the others."""
    try:
        return action()
    except Exception as error:
        print(f"{sys.argv[1]} failed in {trial['job']['title']}: {error!r}", file=sys.stderr)
        return None


results = [attempt(trial, lambda: measure(trial)) for trial in json.loads(sys.argv[2])]
print(json.dumps({"version": library.version, "results": results}))

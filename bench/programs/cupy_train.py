"""CuPy has no cuDNN, and does not capture cuBLAS, so the graph holds the update alone."""
import cupy
import numpy as np
from measured import finish

random = np.random.default_rng(1)
inputs, targets = (cupy.asarray(random.random(shape, dtype=np.float32)) for shape in [(8192, 4096), (8192, 64)])
weights, gradient = cupy.zeros((4096, 64), 'float32'), cupy.zeros((4096, 64), 'float32')
update = cupy.ElementwiseKernel('T gradient', 'T weight', 'weight -= 1e-7f * gradient', 'update')
update(gradient, weights)
cupy.cuda.Device().synchronize()
with cupy.cuda.Stream(non_blocking=True) as stream:
    stream.begin_capture()
    update(gradient, weights)
    graph = stream.end_capture()
    for _ in range(20):
        cupy.matmul(inputs.T, inputs @ weights - targets, out=gradient)
        graph.launch()
    finish(weights.get())

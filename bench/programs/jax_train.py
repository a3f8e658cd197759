"""XLA makes CUDA graphs of a compiled step by itself."""
import jax
import jax.numpy as jnp
import numpy as np
from measured import finish

random = np.random.default_rng(1)
shapes = [(256, 3, 64, 64), (256, 10), (32, 3, 3, 3), (32 * 64 * 64, 10)]
images, targets, *weights = (jnp.asarray(random.standard_normal(shape, dtype=np.float32) / 100) for shape in shapes)


def loss(weights, images):
    features = jax.nn.relu(jax.lax.conv(images, weights[0], (1, 1), 'SAME'))
    return jnp.mean((features.reshape(256, -1) @ weights[1] - targets) ** 2)


@jax.jit
def step(weights, images):
    return [weight - 0.1 * gradient for weight, gradient in zip(weights, jax.grad(loss)(weights, images))]


for _ in range(20):
    weights = step(weights, images)
finish(np.asarray(weights[1]))

import jax.numpy as jnp
import numpy as np
from measured import finish, samples

a = jnp.asarray(samples())
a = jnp.fft.fft(a)
a = jnp.fft.ifft(a)
finish(np.asarray(a))

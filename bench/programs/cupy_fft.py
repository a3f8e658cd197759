import cupy
from measured import finish, samples

a = cupy.asarray(samples())
a = cupy.fft.fft(a)
a = cupy.fft.ifft(a)
# A length with a large prime factor, whose plan has a work area.
b = cupy.fft.fft(cupy.ones((64, 100003), 'complex64'))
finish(a.get())

"""The jobs of bench/signal-jobs.ts: by CuPy's own signal functions, and written out for PyTorch and JAX."""
import functools

import numpy as np

LENGTH, STEP = 1024, 512
HANN = np.sin(np.pi * np.arange(LENGTH) / LENGTH) ** 2
DENSITY_WEIGHTS = np.r_[1, np.full(LENGTH // 2 - 1, 2), 1] / np.sum(HANN**2)


def signal_jobs(name, library):
    maths = library.maths

    @functools.cache
    def tables():
        """Made once, outside the timing. JAX takes NumPy's arrays as constants."""
        upload = library.upload if name == "PyTorch" else np.asarray
        return [upload(table.astype(np.float32)) for table in (HANN, DENSITY_WEIGHTS)]

    def power(values):
        return values.real**2 + values.imag**2 if name == "JAX" else maths.abs(values) ** 2

    def oct_image(raw, background, window):
        return 20 * maths.log10(maths.abs(maths.fft.rfft((library.cast(raw, "float32") - background) * window)))

    def as_complex(floats):
        if name == "JAX":
            return library.jax.lax.complex(floats[..., 0::2], floats[..., 1::2])
        return floats.view(maths.complex64)

    def range_doppler(pairs, range_window, doppler_window):
        ranges = maths.fft.fft(as_complex(library.cast(pairs, "float32")) * range_window)
        # The third argument is the axis in all three libraries, under two names.
        return 10 * maths.log10(power(maths.fft.fft(ranges * doppler_window, None, 1)).mean(0))

    def segment_powers(a):
        if name == "PyTorch":
            frames = a.unfold(-1, LENGTH, STEP)
        else:
            halves = a.reshape(a.shape[0], -1, STEP)
            frames = maths.concatenate([halves[:, :-1], halves[:, 1:]], -1)
        return power(maths.fft.rfft(frames * tables()[0]))

    def fir(a, taps):
        """By one transform of a fast length, as SciPy's fftconvolve does it."""
        from scipy.fft import next_fast_len

        full = a.shape[-1] + taps.shape[-1] - 1
        n = next_fast_len(full, real=True)
        return maths.fft.irfft(maths.fft.rfft(a, n) * maths.fft.rfft(taps, n), n)[:, :full]

    def cupy_signal():
        import cupyx.scipy.signal

        return cupyx.scipy.signal

    jobs = {"oct": oct_image, "rangeDoppler": range_doppler}
    if name == "CuPy":
        segments = {"window": "hann", "nperseg": LENGTH, "noverlap": LENGTH - STEP, "detrend": False}
        return jobs | {
            "welch": lambda a: cupy_signal().welch(a, **segments)[1],
            "spectrogram": lambda a: cupy_signal().spectrogram(a, **segments)[2],
            "fir": lambda a, taps: cupy_signal().oaconvolve(a, taps, axes=-1),
        }
    return jobs | {
        "welch": lambda a: segment_powers(a).mean(1) * tables()[1],
        # The times are left before the frequencies, as they lie in memory in SciPy's result and ours.
        "spectrogram": lambda a: segment_powers(a) * tables()[1],
        "fir": fir,
    }

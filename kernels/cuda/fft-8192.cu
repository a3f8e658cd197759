#include "fused-fft.cuh"

FUSED_FFT(8192)

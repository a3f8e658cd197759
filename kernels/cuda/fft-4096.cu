#include "fused-fft.cuh"

FUSED_FFT(4096)

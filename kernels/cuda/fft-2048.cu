#include "fused-fft.cuh"

FUSED_FFT(2048)

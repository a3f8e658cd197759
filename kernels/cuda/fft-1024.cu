#include "fused-fft.cuh"

FUSED_FFT(1024)

#include "fft-rows.cuh"

ROWS_KERNEL(single, 8192)

#include "fft-rows.cuh"

ROWS_KERNEL(double, 4096)

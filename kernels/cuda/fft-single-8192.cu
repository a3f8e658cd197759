#include "fft-rows.cuh"
#include "fft-long-columns.cuh"

ROWS_KERNEL(single, 8192)
LONG_COLUMNS_KERNEL(single, 8192)

#include "fft-rows.cuh"
#include "fft-chain.cuh"
#include "fft-columns.cuh"

ROWS_KERNEL(double, 256)
CHAIN_KERNEL(double, 256)
COLUMNS_KERNEL(double, 256)

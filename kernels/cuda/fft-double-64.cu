#include "fft-rows.cuh"
#include "fft-chain.cuh"
#include "fft-columns.cuh"

ROWS_KERNEL(double, 64)
CHAIN_KERNEL(double, 64)
COLUMNS_KERNEL(double, 64)

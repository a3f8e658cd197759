#include "fft-rows.cuh"
#include "fft-chain.cuh"
#include "fft-columns.cuh"

ROWS_KERNEL(double, 2048)
CHAIN_KERNEL(double, 2048)
COLUMNS_KERNEL(double, 2048)

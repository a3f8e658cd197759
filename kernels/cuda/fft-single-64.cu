#include "fft-rows.cuh"
#include "fft-chain.cuh"
#include "fft-columns.cuh"

ROWS_KERNEL(single, 64)
CHAIN_KERNEL(single, 64)
COLUMNS_KERNEL(single, 64)

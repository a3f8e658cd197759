#include "fft-rows.cuh"
#include "fft-chain.cuh"
#include "fft-columns.cuh"

ROWS_KERNEL(single, 16)
CHAIN_KERNEL(single, 16)
COLUMNS_KERNEL(single, 16)

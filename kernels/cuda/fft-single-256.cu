#include "fft-rows.cuh"
#include "fft-chain.cuh"
#include "fft-columns.cuh"

ROWS_KERNEL(single, 256)
CHAIN_KERNEL(single, 256)
COLUMNS_KERNEL(single, 256)

#include "fft-rows.cuh"
#include "fft-chain.cuh"
#include "fft-long-columns.cuh"

ROWS_KERNEL(single, 4096)
CHAIN_KERNEL(single, 4096)
LONG_COLUMNS_KERNEL(single, 4096)

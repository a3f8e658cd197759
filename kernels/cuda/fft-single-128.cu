#include "fft-rows.cuh"
#include "fft-chain.cuh"
#include "fft-columns.cuh"

ROWS_KERNEL(single, 128)
CHAIN_KERNEL(single, 128)
COLUMNS_KERNEL(single, 128)

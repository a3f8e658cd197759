#include "fft-rows.cuh"
#include "fft-chain.cuh"
#include "fft-columns.cuh"

ROWS_KERNEL(single, 512)
CHAIN_KERNEL(single, 512)
COLUMNS_KERNEL(single, 512)

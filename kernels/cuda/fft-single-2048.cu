#include "fft-rows.cuh"
#include "fft-chain.cuh"
#include "fft-columns.cuh"

ROWS_KERNEL(single, 2048)
CHAIN_KERNEL(single, 2048)
COLUMNS_KERNEL(single, 2048)

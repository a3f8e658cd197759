#include "fft-rows.cuh"
#include "fft-chain.cuh"
#include "fft-columns.cuh"

ROWS_KERNEL(single, 1024)
CHAIN_KERNEL(single, 1024)
COLUMNS_KERNEL(single, 1024)

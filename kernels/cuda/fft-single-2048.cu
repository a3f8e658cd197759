#include "fft-rows.cuh"
#include "fft-chain.cuh"
#include "fft-columns.cuh"
#include "fft-long-columns.cuh"

ROWS_KERNEL(single, 2048)
CHAIN_KERNEL(single, 2048)
COLUMNS_KERNEL(single, 2048)
LONG_COLUMNS_KERNEL(single, 2048)

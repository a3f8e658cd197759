#include "fft-rows.cuh"
#include "fft-chain.cuh"

ROWS_KERNEL(single, 4096)
CHAIN_KERNEL(single, 4096)

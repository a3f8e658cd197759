#include "fft-rows.cuh"
#include "fft-chain.cuh"
#include "fft-columns.cuh"

ROWS_KERNEL(double, 1024)
CHAIN_KERNEL(double, 1024)
COLUMNS_KERNEL(double, 1024)

// Kernels that test the emulator: one right, and one with a choice of faults.

struct Probe {
  int* data;
  long long choice;
};

// Each value becomes the sum of those up to it in its block of 128.
extern "C" __global__ void __launch_bounds__(128) running_sums(Probe probe) {
  __shared__ int totals[4];
  int* mine = probe.data + blockIdx.x * 128 + threadIdx.x;
  int sum = *mine;
  for (int step = 1; step < 32; step *= 2) {
    const int below = __shfl_up_sync(~0u, sum, step);
    if (threadIdx.x % 32 >= step) sum += below;
  }
  if (threadIdx.x % 32 == 31) totals[threadIdx.x / 32] = sum;
  if (probe.choice == 0) __syncthreads();
  for (int warp = 0; warp < threadIdx.x / 32; warp++) sum += totals[warp];
  *mine = sum;
}

extern "C" __global__ void votes(Probe probe) {
  if (threadIdx.x >= 8) return;
  const unsigned half = threadIdx.x < 4 ? 0x0f : 0xf0;
  probe.data[threadIdx.x] = __ballot_sync(half, threadIdx.x % 3 == 0);
  probe.data[8 + threadIdx.x] = __match_any_sync(~0u, threadIdx.x / 3);
  probe.data[16 + threadIdx.x] = __shfl_xor_sync(half, threadIdx.x, 1) + 10 * __shfl_down_sync(0xff, threadIdx.x, 1, 4);
}

extern "C" __global__ void faults(Probe probe) {
  __shared__ int few[16];
  if (probe.choice == 0) probe.data[threadIdx.x + 1] = 1;
  if (probe.choice == 1) *(uint4*)probe.data = *(uint4*)(probe.data + 5);
  if (probe.choice == 2) probe.data[0] = few[threadIdx.x];
  if (probe.choice == 3 && threadIdx.x < 16) __syncwarp();
  __syncthreads();
}

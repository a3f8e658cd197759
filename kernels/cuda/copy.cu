// A copy by the multiprocessors instead of a copy engine, between any two addresses that the GPU can reach.

constexpr int THREADS = 256;
constexpr int IN_FLIGHT = 4;

struct CopyJob {
  char* target;
  const char* source;
  long long bytes;
};

// Whole words from where the target is aligned to one, and single bytes at both ends.
template <typename Word>
__device__ __forceinline__ void copy_as(const CopyJob& job) {
  constexpr long long SIZE = sizeof(Word);
  const long long to_aligned = (SIZE - (unsigned long long)job.target % SIZE) % SIZE;
  const long long head = to_aligned < job.bytes ? to_aligned : job.bytes;
  const long long words = (job.bytes - head) / SIZE;
  const long long tail = head + words * SIZE;
  Word* target = (Word*)(job.target + head);
  const Word* source = (const Word*)(job.source + head);

  const long long sweep = (long long)gridDim.x * (THREADS * IN_FLIGHT);
  for (long long start = (long long)blockIdx.x * (THREADS * IN_FLIGHT) + threadIdx.x; start < words; start += sweep) {
    Word values[IN_FLIGHT];
#pragma unroll
    for (int i = 0; i < IN_FLIGHT; i++) {
      if (start + i * THREADS < words) values[i] = source[start + i * THREADS];
    }
#pragma unroll
    for (int i = 0; i < IN_FLIGHT; i++) {
      if (start + i * THREADS < words) target[start + i * THREADS] = values[i];
    }
  }
  if (blockIdx.x != 0) return;
  if (threadIdx.x < head) job.target[threadIdx.x] = job.source[threadIdx.x];
  if (tail + threadIdx.x < job.bytes) job.target[tail + threadIdx.x] = job.source[tail + threadIdx.x];
}

extern "C" __global__ void __launch_bounds__(THREADS) copy_bytes(CopyJob job) {
  const unsigned long long skew = (unsigned long long)job.target - (unsigned long long)job.source;
  if (skew % 16 == 0) copy_as<uint4>(job);
  else if (skew % 4 == 0) copy_as<unsigned>(job);
  else copy_as<char>(job);
}

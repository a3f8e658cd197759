// Times plain calls of the runtime. `launches` prints the seconds of one; else each word is a size to copy each way.
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <vector>

__global__ void tiny(int *counter) { ++*counter; }

template <class Action>
static double median_seconds(int rounds, Action action) {
  std::vector<double> seconds;
  for (int round = -1; round < rounds; round++) {
    auto start = std::chrono::steady_clock::now();
    action();
    if (cudaDeviceSynchronize()) abort();
    if (round >= 0) seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }
  std::sort(seconds.begin(), seconds.end());
  return seconds[seconds.size() / 2];
}

static void launches() {
  // Few enough that the queue never fills, so it is the host's time that shows.
  const int LAUNCHES = 500;
  int *counter;
  if (cudaMalloc(&counter, sizeof(int))) abort();
  cpu_set_t core;
  CPU_ZERO(&core);
  CPU_SET(sched_getcpu(), &core);
  sched_setaffinity(0, sizeof core, &core);
  double seconds = median_seconds(61, [&] {
    for (int launch = 0; launch < LAUNCHES; launch++) tiny<<<1, 1>>>(counter);
  });
  printf("%g\n", seconds / LAUNCHES);
}

/** The largest size comes first. */
static void copies(char **sizes) {
  size_t most = atol(sizes[0]);
  char *source = (char *)malloc(most), *target = (char *)malloc(most), *on_card;
  if (cudaMalloc(&on_card, most)) abort();
  for (size_t word = 0; word < most / 8; word++) ((size_t *)source)[word] = word * 0x9e3779b97f4a7c15;
  for (const char *separator = "["; *sizes; sizes++, separator = ",") {
    size_t bytes = atol(*sizes);
    int rounds = std::clamp<size_t>((256 << 20) / bytes, 3, 201) | 1;
    memset(target, 0, bytes);
    double up = median_seconds(rounds, [&] { cudaMemcpy(on_card, source, bytes, cudaMemcpyHostToDevice); });
    double down = median_seconds(rounds, [&] { cudaMemcpy(target, on_card, bytes, cudaMemcpyDeviceToHost); });
    if (memcmp(source, target, bytes) != 0) abort();
    printf("%s{\"up\": %g, \"down\": %g}", separator, up, down);
  }
  puts("]");
}

int main(int, char **words) { strcmp(words[1], "launches") == 0 ? launches() : copies(words + 1); }

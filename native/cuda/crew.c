// The threads that copy host memory. One caller at a time posts to them.
#include "watch.h"

enum { FEWEST_CORES = 4, MOST_THREADS = 12, MOST_TASKS = 256 };
/** Waking a thread takes about as long as a task does, so one that has just had work looks for more this long. */
enum { EAGERNESS = 100 * MICROSECOND };

static struct task {
  void *to;
  const void *from;
  size_t bytes;
  _Atomic int *left;
} tasks[MOST_TASKS];
static _Alignas(64) _Atomic unsigned posted, claimed, sleepers;

#ifdef TUNE
#include <immintrin.h>
EXPORT int tune_stream = 0;
__attribute__((target("avx2"))) static void stream_copy(char *to, const char *from, size_t bytes) {
  size_t lead = MIN(-(uintptr_t)to % 64, bytes);
  memcpy(to, from, lead);
  to += lead, from += lead, bytes -= lead;
  for (; bytes >= 64; bytes -= 64, to += 64, from += 64) {
    __m256i a = _mm256_loadu_si256((void *)from), b = _mm256_loadu_si256((void *)(from + 32));
    _mm256_stream_si256((void *)to, a);
    _mm256_stream_si256((void *)(to + 32), b);
  }
  memcpy(to, from, bytes);
  _mm_sfence();
}
#define memcpy(a, b, c) (tune_stream ? stream_copy(a, b, c) : (void)memcpy(a, b, c))
#endif

void relax(void) {
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

static void *work(void *unused) {
  for (int64_t worked_at = 0;;) {
    unsigned next = claimed;
    if (next != posted) {
      if (!atomic_compare_exchange_weak(&claimed, &next, next + 1)) continue;
      struct task task = tasks[next % MOST_TASKS];
      memcpy(task.to, task.from, task.bytes);
      --*task.left;
      worked_at = now();
    } else if (now() - worked_at < EAGERNESS) {
      relax();
    } else {
      sleepers++;
      await_change(&posted, next, 0);
      sleepers--;
    }
  }
  return unused;
}

bool start_crew(void) {
  static int threads = -1;
  if (threads >= 0) return threads;
  int cores = usable_cores(), wanted = settings.copy_threads;
  // The caller's thread is busy with the card.
  if (wanted < 0) wanted = cores < FEWEST_CORES ? 0 : MIN(cores - 1, MOST_THREADS);
  for (threads = 0; threads < MIN(wanted, 64) && start_thread(work);) threads++;
  if (!wanted) note("Copies were left to the driver: carrying them takes %d cores, and the program has %d.", FEWEST_CORES, cores);
  else if (!threads) note("Copies were left to the driver, as no thread could be started to carry them.");
  // Later copies need not even ask.
  if (!threads) settings.copy_threads = 0;
  return threads;
}

// The ring has fewer pieces under way than there are tasks.
void post_copy(void *to, const void *from, size_t bytes, _Atomic int *left) {
  ++*left;
  tasks[posted % MOST_TASKS] = (struct task){to, from, bytes, left};
  posted++;
  if (sleepers) wake(&posted, 1);
}

// The threads that copy host memory. One caller at a time posts to them.
#include "watch.h"

enum { FEWEST_CORES = 4, MOST_THREADS = 12, MOST_TASKS = 256 };
/** Waking a thread takes about as long as a task does, so one that has just had work looks for more this long. */
enum { EAGERNESS = 100 * MICROSECOND };

static struct task {
  void *to;
  const void *from;
  size_t bytes;
  bool past_caches;
  _Atomic int *left;
} tasks[MOST_TASKS];
static _Alignas(64) _Atomic unsigned posted, claimed, sleepers;

#ifdef __x86_64__
#include <emmintrin.h>

void relax(void) { _mm_pause(); }

static void copy_past_caches(char *to, const char *from, size_t bytes) {
  size_t done = MIN(-(uintptr_t)to % 64, bytes);
  memcpy(to, from, done);
  for (; done + 64 <= bytes; done += 64) {
    for (int part = 0; part < 4; part++) _mm_stream_si128((__m128i *)(to + done) + part, _mm_loadu_si128((const __m128i *)(from + done) + part));
  }
  memcpy(to + done, from + done, bytes - done);
  _mm_sfence();
}
#else
void relax(void) {}
#define copy_past_caches memcpy
#endif

static void *work(void *unused) {
  for (int64_t worked_at = 0;;) {
    unsigned next = claimed;
    if (next != posted) {
      if (!atomic_compare_exchange_weak(&claimed, &next, next + 1)) continue;
      struct task task = tasks[next % MOST_TASKS];
      if (task.past_caches) copy_past_caches(task.to, task.from, task.bytes);
      else memcpy(task.to, task.from, task.bytes);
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
void post_copy(void *to, const void *from, size_t bytes, bool past_caches, _Atomic int *left) {
  ++*left;
  tasks[posted % MOST_TASKS] = (struct task){to, from, bytes, past_caches, left};
  posted++;
  if (sleepers) wake(&posted, 1);
}

#include "../system.h"

#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

_Static_assert(sizeof(pthread_mutex_t) <= sizeof(struct lock), "a lock holds a mutex");

void acquire(struct lock *lock) { pthread_mutex_lock((pthread_mutex_t *)lock); }

bool try_acquire(struct lock *lock) { return pthread_mutex_trylock((pthread_mutex_t *)lock) == 0; }

void release(struct lock *lock) { pthread_mutex_unlock((pthread_mutex_t *)lock); }

static int64_t read_clock(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return (int64_t)time.tv_sec * SECOND + time.tv_nsec;
}

int64_t monotonic_time(void) { return read_clock(CLOCK_MONOTONIC); }

int64_t calendar_time(void) { return read_clock(CLOCK_REALTIME); }

void await_change(_Atomic unsigned *word, unsigned seen, int64_t patience) {
  struct timespec limit = {patience / SECOND, patience % SECOND};
  syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, seen, patience ? &limit : NULL);
}

void wake(_Atomic unsigned *word, int threads) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, threads); }

bool start_thread(void *(*run)(void *)) {
  sigset_t blocked, before;
  sigfillset(&blocked);
  // A fault in the program's own memory goes to its handler, as it would in the driver's copy.
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  pthread_t thread;
  bool started = pthread_create(&thread, NULL, run, NULL) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (started) pthread_detach(thread);
  return started;
}

unsigned thread_id(void) {
  static THREAD_LOCAL unsigned id;
  return id ? id : (id = syscall(SYS_gettid));
}

unsigned usable_cores(void) {
  unsigned long allowed[64] = {0};
  unsigned cores = 0;
  syscall(SYS_sched_getaffinity, 0, sizeof allowed, allowed);
  for (size_t word = 0; word < COUNT(allowed); word++) cores += __builtin_popcountl(allowed[word]);
  char text[64], *period;
  read_file("/sys/fs/cgroup/cpu.max", text, sizeof text);
  long quota = strtol(text, &period, 10);
  long share = quota > 0 ? quota / strtol(period, NULL, 10) : cores;
  return share < cores ? share : cores;
}
